import type { Tree } from './tree.ts';

/**
 * A person's copy and paste. The page gets the events that it expects, but the browser's own clipboard is never
 * written, so the agent cannot paste a password after them.
 */
export function createClipboard(tree: Tree) {
  /** Says whether the page left the event to the browser. */
  function fire(type: string, clipboardData: DataTransfer): boolean {
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    return (tree.focused() ?? document.documentElement).dispatchEvent(event);
  }

  function selectedText(): string {
    const field = tree.focused();
    if (field instanceof HTMLInputElement && field.type === 'password') return '';
    const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
    if (isField && field.selectionStart !== null)
      return field.value.slice(field.selectionStart, field.selectionEnd ?? 0);
    return getSelection()?.toString() ?? '';
  }

  return {
    copy(isCut: boolean, maxChars: number): string {
      const data = new DataTransfer();
      const isOurs = fire(isCut ? 'cut' : 'copy', data);
      const text = isOurs ? selectedText() : data.getData('text/plain');
      // A cut that cannot be carried whole must not lose the rest.
      if (isOurs && isCut && text && text.length <= maxChars) document.execCommand('delete');
      return text.slice(0, maxChars);
    },
    /** True if the text still has to be inserted. */
    offerPaste(text: string): boolean {
      const data = new DataTransfer();
      data.setData('text/plain', text);
      return fire('paste', data);
    },
  };
}
