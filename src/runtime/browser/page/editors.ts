import type { Tree } from './tree.ts';

export type Editors = ReturnType<typeof createEditors>;

/** Recognises code editors, and reads the text that code editors and rich editors draw. */
export function createEditors(tree: Tree) {
  /** For Monaco, CodeMirror 5, CodeMirror 6 and Ace: the outer box, what takes the keys, and the lines. */
  const MAKES = [
    { box: 'monaco-editor', input: '.native-edit-context, textarea.inputarea', line: '.view-lines > .view-line' },
    { box: 'CodeMirror', input: 'textarea, .CodeMirror-code[contenteditable]', line: 'pre.CodeMirror-line' },
    { box: 'cm-editor', input: '.cm-content', line: '.cm-content > .cm-line' },
    { box: 'ace_editor', input: 'textarea.ace_text-input', line: '.ace_text-layer .ace_line' },
  ];
  const BOXES = MAKES.map(({ box }) => `.${box}`).join(', ');
  const DECORATIONS =
    '.cm-placeholder, .cm-widgetBuffer, .CodeMirror-widget, [class*=ghost-text], [data-slate-placeholder]';
  const MORE_LINES = '⟦more lines: scroll the editor⟧';
  const MAX_DEPTH = 100;

  function makeOf(element: Element) {
    return element.localName === 'div' ? MAKES.find(({ box }) => element.classList.contains(box)) : undefined;
  }

  /** An editor may hold another, as Monaco does when it peeks at a definition. */
  function partsOf(box: Element, selector: string): HTMLElement[] {
    return [...box.querySelectorAll<HTMLElement>(selector)].filter((part) => part.closest(BOXES) === box);
  }

  function keyTakerOf(box: Element): HTMLElement | undefined {
    const make = makeOf(box);
    return make && partsOf(box, make.input)[0];
  }

  /** Returns the editor whose keys or text this element holds. Its other fields, such as a search box, give none. */
  function codeEditorAround(element: Element): Element | undefined {
    const box = tree.closest(element, (each) => keyTakerOf(each) !== undefined);
    return box && (element === keyTakerOf(box) || !element.matches('input, textarea, select, button'))
      ? box
      : undefined;
  }

  function plain(text: string): string {
    return text.replace(/[\u200b\ufeff]/g, '').replaceAll('\u00a0', ' ');
  }

  function textOfLine(node: Node): string {
    if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
    if (node.matches(DECORATIONS)) return '';
    return node.getAttribute('cm-text') ?? [...node.childNodes].map(textOfLine).join('');
  }

  /** Monaco draws each row of a wrapped line by itself, and only the first has a number in the margin. */
  function continuedRowsOf(box: Element): Set<string> {
    const rows = partsOf(box, '.margin-view-overlays > div');
    const isNumbered = (row: Element): boolean => Boolean(row.querySelector('.line-numbers')?.textContent);
    return new Set(rows.some(isNumbered) ? rows.filter((row) => !isNumbered(row)).map(({ style }) => style.top) : []);
  }

  function drawnLinesOf(box: Element): { line: HTMLElement; rect: DOMRect }[] {
    return partsOf(box, makeOf(box)?.line ?? '')
      .filter((line) => !line.closest('.CodeMirror-measure'))
      .map((line) => ({ line, rect: line.getBoundingClientRect() }))
      .sort((one, other) => one.rect.top - other.rect.top);
  }

  /** Returns the lines that are drawn. Of a long document, an editor draws only those near the screen. */
  function codeOf(box: Element): string {
    const continued = continuedRowsOf(box);
    const rows = drawnLinesOf(box).map(({ line }, index) => {
      const text = plain(textOfLine(line));
      if (index === 0) return text;
      return continued.has(line.style.top) ? text.trimStart() : `\n${text}`;
    });
    return rows.join('');
  }

  function undrawnOf(box: Element): { isAbove: boolean; isBelow: boolean } {
    const lines = drawnLinesOf(box);
    const [first, last] = [lines[0]?.rect, lines.at(-1)?.rect];
    if (!first || !last) return { isAbove: false, isBelow: false };
    if (makeOf(box)?.box === 'cm-editor') {
      const tops = partsOf(box, '.cm-content > .cm-gap').map((gap) => gap.getBoundingClientRect().top);
      return { isAbove: tops.some((top) => top < first.top), isBelow: tops.some((top) => top > first.top) };
    }
    const [sheet = box] = partsOf(box, '.view-lines, .CodeMirror-sizer, .ace_scrollbar-v > div');
    const { top, bottom } = sheet.getBoundingClientRect();
    const reachesEdge = last.bottom >= box.getBoundingClientRect().bottom - last.height;
    return { isAbove: first.top - top >= first.height, isBelow: reachesEdge && bottom - last.bottom >= last.height };
  }

  /** Says where lines are missing, or a model would write back the part that it saw as if that were the whole. */
  function shownCodeOf(box: Element): string {
    const { isAbove, isBelow } = undrawnOf(box);
    return `${isAbove ? `${MORE_LINES}\n` : ''}${codeOf(box)}${isBelow ? `\n${MORE_LINES}` : ''}`;
  }

  /** Gives one line for each paragraph or line break. `innerText` would add blank lines that nobody typed. */
  function proseOf(editor: Element): string {
    const lines: string[] = [];
    let line = '';
    /** Collapsible white space is drawn only between two words of a line. */
    let gap = '';
    const endLine = (isForced: boolean): void => {
      if (isForced || line !== '') lines.push(line);
      [line, gap] = ['', ''];
    };
    const addText = (text: string, { whiteSpaceCollapse }: CSSStyleDeclaration): void => {
      const runs = whiteSpaceCollapse === 'collapse' ? [text] : text.split('\n');
      for (const [index, run] of runs.entries()) {
        if (index > 0) endLine(true);
        const isKept = /^(preserve|break-spaces)$/.test(whiteSpaceCollapse);
        for (const [at, word] of (isKept ? [run] : run.split(/[ \t\r\n]+/)).entries()) {
          if (at > 0 && line !== '') gap ||= ' ';
          if (word !== '') [line, gap] = [line + gap + word, ''];
        }
      }
    };
    const visit = (element: Element, depth: number): void => {
      const style = getComputedStyle(element);
      if (style.display === 'none' || element.matches(DECORATIONS)) return;
      if (element.localName === 'br') {
        endLine(true);
        return;
      }
      const isBlock = !/^(inline|contents|ruby|table-cell)/.test(style.display);
      if (isBlock) endLine(false);
      if (style.display === 'table-cell' && element.previousElementSibling) gap = '\t';
      if (depth === MAX_DEPTH) addText(element.textContent, style);
      for (const child of depth < MAX_DEPTH ? tree.childrenOf(element) : []) {
        if (child instanceof Text) addText(child.data, style);
        else if (child instanceof Element) visit(child, depth + 1);
      }
      if (isBlock) endLine(false);
    };
    visit(editor, 0);
    endLine(false);
    return plain(lines.join('\n'));
  }

  return {
    codeEditorAround,
    codeOf,
    shownCodeOf,
    proseOf,
    isCodeEditor: (element: Element): boolean => keyTakerOf(element) !== undefined,
    /** Returns the element that takes a code editor's keys, and has its name. Any other element takes its own. */
    inputOf: (element: Element): Element => keyTakerOf(element) ?? element,
  };
}
