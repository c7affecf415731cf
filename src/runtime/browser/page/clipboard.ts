import type { Tree } from './tree.ts';

/**
 * Performs a person's copy and paste. The page gets the events that it expects, but the browser's own clipboard is
 * never written, so an agent cannot paste the person's password afterwards.
 */
export function createClipboard(tree: Tree) {
  /** Returns whether the page left the event's default action to the browser. */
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
      // A selection that is too long to return is not deleted, because part of it would be lost.
      if (isOurs && isCut && text && text.length <= maxChars) document.execCommand('delete');
      return text.slice(0, maxChars);
    },
    /** Returns true if the page did not handle the paste, so the text still has to be inserted. */
    offerPaste(text: string): boolean {
      const data = new DataTransfer();
      data.setData('text/plain', text);
      return fire('paste', data);
    },
  };
}
