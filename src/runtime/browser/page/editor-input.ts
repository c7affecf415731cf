import type { Editors } from './editors.ts';
import type { Fields } from './fields.ts';
import type { Names } from './names.ts';
import type { InputAcceptance } from './reading.ts';
import type { Tree } from './tree.ts';

/**
 * Gives text to code editors and rich editors, and reads it back. Both go through clipboard events, which editors
 * answer from their own model, with no indenting or completing. The browser's clipboard is not touched.
 */
export function createEditorInput(tree: Tree, names: Names, fields: Fields, editors: Editors) {
  let earlier = { hosts: new Set<Element>(), content: '' };

  function richEditors(): Element[] {
    return [...tree.everyElement()].filter((each) => names.isEditor(each) && each.checkVisibility());
  }

  function noteEditors(id: number): void {
    const editor = tree.byId(id);
    earlier = { hosts: new Set(richEditors()), content: editor ? fields.contentOf(editor) : '' };
  }

  /** The field may also be a paragraph inside the editor that has the focus. */
  function holdsFocus(id: number): boolean {
    const [editor, focused] = [tree.byId(id), fields.focused()];
    if (!editor || !focused) return false;
    return focused === editor || (names.isEditor(focused) && tree.contains(focused, editor));
  }

  /** Returns whether the editor handled the event. */
  function fire(editor: Element, type: 'paste' | 'copy', clipboardData: DataTransfer): boolean {
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    return !editors.inputOf(editor).dispatchEvent(event);
  }

  function asParagraphs(text: string): string {
    const paragraphs = text.split('\n').map((line) => {
      const paragraph = document.createElement('p');
      paragraph.append(line || document.createElement('br'));
      if (/^\s|\s$|\s\s|\t/.test(line)) paragraph.style.whiteSpace = 'pre-wrap';
      return paragraph.outerHTML;
    });
    return paragraphs.join('');
  }

  /** Some editors read plain text as Markdown or drop its blank lines, and they leave paragraphs as they are. */
  function pasteInto(id: number, text: string, form: 'text' | 'paragraphs'): 'handled' | 'ignored' | 'unfocused' {
    const editor = tree.byId(id);
    if (!editor || !holdsFocus(id)) return 'unfocused';
    const data = new DataTransfer();
    data.setData('text/plain', text);
    if (form === 'paragraphs') data.setData('text/html', asParagraphs(text));
    return fire(editor, 'paste', data) ? 'handled' : 'ignored';
  }

  function verdictOn(held: string, wanted: string): InputAcceptance {
    if (held === earlier.content || held === '') return 'refused';
    return held.length < wanted.length ? 'part' : 'different';
  }

  /** Call this with everything selected. Lines that are not drawn can be read only by copying them. */
  function checkCode(id: number, text: string): InputAcceptance {
    const editor = tree.byId(id);
    if (!editor) return 'refused';
    const data = new DataTransfer();
    fire(editor, 'copy', data);
    const input = editors.inputOf(editor);
    // CodeMirror 5 leaves the copying to the browser, and puts the selection in its text area for that.
    const copied = data.getData('text/plain') || (input instanceof HTMLTextAreaElement ? input.value : '');
    const held = (copied || editors.codeOf(editor)).replace(/\r\n?/g, '\n');
    // With nothing to select, an editor copies the caret's line with a line break.
    return held === text || (text === '' && held === '\n') ? 'taken' : verdictOn(held, text);
  }

  /** The lines around the caret are drawn, so the end of what was added there must be among them. */
  function checkAddedCode(id: number, text: string): InputAcceptance {
    const editor = tree.byId(id);
    const held = editor ? editors.codeOf(editor) : '';
    const end = text.split('\n').slice(-2).join('\n');
    const squeezed = (each: string): string => each.replace(/\s+/g, '');
    const isThere = squeezed(held).includes(squeezed(end).slice(-200));
    return isThere && (held !== earlier.content || text === '') ? 'taken' : verdictOn(held, text);
  }

  /** A block editor such as Gutenberg makes each paragraph a field of its own. Returns those that hold the text. */
  function blocksOf(id: number): Element[] {
    const editor = tree.byId(id);
    const blocks = richEditors().filter((each) => each === editor || !earlier.hosts.has(each));
    return blocks.length === 0 && editor ? [editor] : blocks;
  }

  function checkProse(id: number, text: string, isWhole: boolean): InputAcceptance {
    const blocks = blocksOf(id);
    const held = blocks.map(fields.contentOf).join('\n').trimEnd();
    const wanted = text
      .replace(/[\u200b\ufeff]/g, '')
      .replaceAll('\u00a0', ' ')
      .trimEnd();
    // Between blocks, the gap stands for a blank line.
    const spellings = blocks.length > 1 ? [wanted, wanted.replaceAll('\n\n', '\n')] : [wanted];
    if (isWhole) return spellings.includes(held) ? 'taken' : verdictOn(held, wanted);
    const isThere = spellings.some((each) => held.includes(each.replace(/^\n+/, '')));
    return isThere && (held !== earlier.content || wanted === '') ? 'taken' : verdictOn(held, wanted);
  }

  return {
    noteEditors,
    holdsFocus,
    pasteInto,
    checkCode,
    checkAddedCode,
    checkProse,
    blockIdsOf: (id: number): number[] => blocksOf(id).map(tree.idOf),
    /** Editors choose their shortcuts by this, and it is not the server's system if the browser is remote. */
    selectAllChord: (): string => (/Mac/.test(navigator.platform) ? 'Meta+A' : 'Control+A'),
  };
}
