import { withoutUser } from '../../guard/redact-addresses.ts';
import type { Screen } from '../../ports/picture.ts';
import type { ShownLine } from '../browser/observation/rows.ts';
import { CELL_EDGE } from '../browser/observation/wording.ts';
import type { Box, PageElement, ScreenRegion } from '../browser/page/reading.ts';
import type { GuestNode } from './link/requests.ts';
import { ITEMS, recordsOf } from './window-records.ts';
import { layOutRows, type Slot } from './window-tables.ts';
import { type Branch, boxOf, CELLS, descendantsOf, overlap, treeOf } from './window-tree.ts';

const MAX_VALUE_CHARS = 1000;
/** A text area narrower than this only passes keys on to a page's terminal or code editor. */
export const RELAY_PX = 20;
/** Two runs of text that lie closer than this are parts of one word. */
const WORD_GAP_PX = 2;

/** AT-SPI's roles, under the names that the browser tier uses. */
// biome-ignore format: the table has one row for each group
const CONTROLS = new Map(
  Object.entries({
    'push button': 'button', button: 'button', 'toggle button': 'button', 'push button menu': 'button',
    'check box': 'checkbox', 'radio button': 'radio', link: 'link', heading: 'heading', 'page tab': 'tab',
    entry: 'textbox', text: 'textbox', 'password text': 'textbox', 'spin button': 'spinbutton',
    'combo box': 'combobox', slider: 'slider', 'progress bar': 'progressbar', terminal: 'terminal',
    'menu item': 'menuitem', 'check menu item': 'menuitemcheckbox', 'radio menu item': 'menuitemradio',
    switch: 'switch', 'tree item': 'treeitem', canvas: 'canvas',
  }),
);
/** These roles are controls only in a native program's lists and menus. In a web page they are structure. */
const NATIVE_CONTROLS = new Map(
  Object.entries({ menu: 'menu', 'table cell': 'cell', 'table column header': 'columnheader', icon: 'option' }),
);
export const TAKES_TEXT = /^(textbox|combobox|spinbutton|terminal|canvas)$/;
const WORDS = /^(label|static|status bar)$/;
const DIALOGS = /^(dialog|alert)$/;
const INLINE = /^(static|label|link|image|icon|superscript|subscript|content \w+)$/;
/** A native program nests its controls deeply, so only these roles start a new line in one. */
const NATIVE_BLOCKS =
  /^(frame|window|dialog|alert|file chooser|(menu|tool|status) bar|page tab list|table( row)?|list item)$/;

export interface WindowControl extends PageElement {
  bounds: Box;
  /** The part that is on the screen and inside the boxes that hold the control, any of which may clip it. */
  visible: Box | undefined;
  readonly records: string[];
  /** Returns the innermost record that passes a test, without the work of spelling out the wider ones. */
  findRecord(test: (record: string) => boolean): string | undefined;
  isInItem: boolean;
  choices: { id: number; name: string }[];
  ancestors: number[];
  documentId: number | undefined;
}

/** The active window in reading order. Its text is not scrubbed yet. */
export interface WindowView {
  lines: ShownLine[];
  /** A page's controls come first, so that a target means the page's "Close" and not the browser's. */
  controls: WindowControl[];
  nodes: GuestNode[];
  page: { id: number; url: string; isLoading: boolean } | undefined;
}

interface Context {
  /** The part of the screen that the node's ancestors leave visible. */
  clip: Box | undefined;
  /** The part of the screen that shows the web page, if the node is in one. */
  page?: Box | undefined;
  /** Whether the node's text is already the name of a control. */
  isNamed?: boolean;
  documentId?: number;
  /** Whether the node is in a table's row, which is one line whatever its cells hold. */
  inRow?: boolean;
  ancestors: Branch[];
}

export function viewOf(nodes: GuestNode[], screen: Screen): WindowView {
  const view: WindowView = { lines: [], controls: [], nodes, page: undefined };
  // Until a new page's first bytes come, only the browser's own button shows that it is on its way.
  const isFetching = nodes.some(({ states }) => states.includes('fetching'));
  const tops = treeOf(nodes);
  const rows = layOutRows(tops);
  let line: ShownLine | undefined;
  /** The box of the text that was added last, while nothing else has followed it. */
  let lastWords: Box | undefined;

  function add(part: string | PageElement, region: ScreenRegion, isBoilerplate = false): void {
    if (!line) {
      line = { parts: [], region, depth: 0, ...(isBoilerplate && { isBoilerplate }) };
      view.lines.push(line);
    }
    const last = line.parts.at(-1);
    if (typeof part === 'string' && typeof last === 'string') line.parts[line.parts.length - 1] = last + part;
    else line.parts.push(part);
    lastWords = undefined;
  }

  function addWords(node: Branch, { page }: Context, region: ScreenRegion): void {
    const box = boxOf(node);
    const isJoined = page && lastWords?.y === box.y && Math.abs(box.x - lastWords.x - lastWords.width) <= WORD_GAP_PX;
    const needsSpace = !isJoined && /[^\s\p{Cc}]$/u.test(lastTextOf(line)) && /^\S/.test(node.name);
    add((needsSpace ? ' ' : '') + node.name.replaceAll(CELL_EDGE, ' '), region);
    lastWords = box;
  }

  function breakLine({ inRow }: Context): void {
    if (!inRow) line = undefined;
    else if (line && (typeof line.parts.at(-1) !== 'string' || /\P{Cc}$/u.test(lastTextOf(line))))
      add('\n', line.region);
  }

  function visitRow(slots: Slot[], context: Context, region: ScreenRegion): void {
    const isHeader = slots.every((slot) => slot?.cell.role.endsWith('column header'));
    // A table within a cell has no columns of its own: each of its rows is a line of that cell.
    if (!context.inRow) {
      line = { parts: [], region, depth: 0, row: isHeader ? 'header' : 'data' };
      view.lines.push(line);
    }
    for (const [column, slot] of slots.entries()) {
      if (column > 0) add(context.inRow ? ' | ' : CELL_EDGE, region);
      if (slot?.isCarried) add(slot.cell.name.replaceAll(CELL_EDGE, ' '), region);
      else if (slot) visit(slot.cell, { ...context, inRow: true });
    }
  }

  function visit(node: Branch, outer: Context): void {
    const context = contextOf(node, outer);
    const { page, isNamed, inRow } = context;
    const region = regionOf(boxOf(node), page);
    const role = isNamed && node.role === 'table cell' ? undefined : roleOf(node, page !== undefined);
    if (node.url !== undefined)
      view.page ??= { id: node.id, url: withoutUser(node.url), isLoading: isFetching || node.states.includes('busy') };
    const isInline = INLINE.test(node.role) || (inRow && CELLS.test(node.role));
    const isBlock = page ? !isInline && (!role || role === 'heading') : NATIVE_BLOCKS.test(node.role);
    const isLong = !inRow && (role === 'terminal' || (role === 'textbox' && node.states.includes('multiline')));
    if (isBlock || isLong || role?.startsWith('menuitem')) breakLine(context);

    if (role) {
      const control = controlOf(node, role, context);
      view.controls.push(control);
      add(control, region, !page && /^(menu|button)/.test(role));
      if (isLong && control.value === undefined) view.lines.push(...textLinesOf(textIn(node) ?? '', region));
    } else if (
      !isNamed &&
      (page ? node.name : node.name.trim()) &&
      (WORDS.test(node.role) || DIALOGS.test(node.role))
    ) {
      if (node.role === 'static' || !node.children.some(({ role }) => role === 'static'))
        addWords(node, context, region);
    }

    if (isLong) line = undefined;
    const inner = {
      ...context,
      ancestors: [...context.ancestors, node],
      isNamed: role === 'tab' ? false : isNamed || role !== undefined,
    };
    const slots = rows.get(node);
    if (slots) visitRow(slots, inner, region);
    else if (role !== 'combobox') for (const child of node.children) visit(child, inner);
    if (isBlock) breakLine(context);
  }

  for (const top of tops) visit(top, { clip: { x: 0, y: 0, ...screen }, ancestors: [] });
  view.controls.sort((a, b) => Number(isInPage(b)) - Number(isInPage(a)));
  return view;
}

export function isInPage(control: WindowControl | undefined): boolean {
  return control?.documentId !== undefined;
}

/** The end of a line's text, or nothing if the line ends in a control. */
function lastTextOf(line: ShownLine | undefined): string {
  const last = line?.parts.at(-1);
  return typeof last === 'string' ? last.slice(-2) : '';
}

function contextOf(node: Branch, outer: Context): Context {
  if (!/^(document web|scroll pane)$/.test(node.role)) return outer;
  const clip = overlap(outer.clip, boxOf(node));
  if (outer.page || node.role !== 'document web') return { ...outer, clip };
  return { ...outer, clip, page: clip ?? boxOf(node), documentId: node.id };
}

function roleOf({ role, name, states, box }: Branch, isInPage: boolean): string | undefined {
  // GTK lists the parts of a cell that it does not draw, with no width.
  if (!isInPage && role === 'table cell' && box[2] === 0) return undefined;
  const known = CONTROLS.get(role);
  // A menu item or a tab without a name is a separator, or the hidden tab of a window that has only one.
  if (known) return /^(tab|menuitem)$/.test(known) && !name ? undefined : known;
  if (!isInPage)
    return name && (role !== 'icon' || states.includes('focusable')) ? NATIVE_CONTROLS.get(role) : undefined;
  if (role === 'image') return name ? 'img' : undefined;
  if (!states.includes('focusable') || role === 'document web') return undefined;
  if (states.includes('editable')) return 'textbox';
  return role === 'list item' ? 'option' : undefined;
}

function controlOf(node: Branch, role: string, { clip, documentId, ancestors, inRow }: Context): WindowControl {
  const has = (state: string): boolean => node.states.includes(state);
  const date = ancestors.find((each) => each.role === 'date editor');
  const options = role === 'combobox' ? descendantsOf(node).filter((each) => /^(menu|list) item$/.test(each.role)) : [];
  const states = [
    !has('sensitive') && 'disabled',
    node.role === 'password text' && 'password',
    /checkbox|radio|switch/.test(role)
      ? (['mixed', 'checked'].find(has) ?? 'unchecked')
      : (has('checked') || has('pressed')) && 'pressed',
    role === 'textbox' && !has('editable') && 'readonly',
    has('invalid') && 'invalid',
    ...['selected', 'expanded', 'focused'].filter(has),
  ];
  const bounds = boxOf(node);
  const value =
    options.find((option) => option.states.includes('selected'))?.name ??
    shownValueOf(node, role, inRow ?? false, date !== undefined);
  return {
    id: node.id,
    role,
    name: node.name.trim() || (role === 'textbox' ? '' : wordsIn(node)),
    // Chromium names a file field after its label and what it holds, as in "Photo: No file chosen".
    ...(has('file') && { lead: node.name.slice(0, node.name.lastIndexOf(': ')) }),
    ...(value !== undefined && { value }),
    states: states.filter((state) => state !== false),
    ...(options.length > 0 && { options: options.map(({ name }) => name) }),
    ...(role === 'canvas' && { box: bounds }),
    bounds,
    ancestors: ancestors.map(({ id }) => id),
    // Few actions ask for these, and working them out for every control would be slow.
    get records() {
      return [...new Set(recordsOf(node, ancestors))].filter(Boolean);
    },
    findRecord(test) {
      for (const record of recordsOf(node, ancestors)) if (test(record)) return record;
      return undefined;
    },
    isInItem: ancestors.some(({ role }) => role !== 'page tab' && ITEMS.test(role)),
    documentId,
    visible: has('showing') ? innermostPart(overlap(clip, bounds), ancestors) : undefined,
    choices: options.map(({ id, name }) => ({ id, name })),
  };
}

/** The tree does not say which boxes clip. One that lies wholly apart from the control cannot, as the control is showing. */
function innermostPart(box: Box | undefined, ancestors: Branch[]): Box | undefined {
  return ancestors.reduceRight((part, ancestor) => overlap(part, boxOf(ancestor)) ?? part, box);
}

/** A terminal's text, and a long text in an editor, are shown as lines after the control instead of as its value. */
function shownValueOf(node: Branch, role: string, inRow: boolean, isInDate: boolean): string | undefined {
  if (node.role === 'password text') return node.text ? '••••••••' : '';
  // Chromium gives 0 for a part of a date that is empty, and two digits for any that is not.
  if (role === 'spinbutton' && node.text === '0' && isInDate) return '';
  const [text, isMultiline] = [textIn(node), node.states.includes('multiline')];
  if (role === 'terminal' || (!inRow && isMultiline && (text?.length ?? 0) > MAX_VALUE_CHARS)) return undefined;
  return isMultiline && !text && node.box[2] < RELAY_PX && role === 'textbox' ? '⟦only a screenshot shows it⟧' : text;
}

/** AT-SPI puts U+FFFC in a text where a child element stands, such as a paragraph of a rich editor. */
function textIn(node: Branch): string | undefined {
  if (!node.text || !/[\uFFFC\uFEFF]/.test(node.text)) return node.text;
  const runsIn = ({ role, name, children }: Branch): string => {
    if (role === 'static' && name) return name;
    const inner = children.map(runsIn).join('');
    return INLINE.test(role) || inner.endsWith('\n') ? inner : `${inner}\n`;
  };
  // An empty editor shows a prompt, which cannot be edited.
  const hasText = descendantsOf(node).some(
    ({ name, states }) => /[^\s\uFEFF]/.test(name) && states.includes('editable'),
  );
  if (hasText) return runsIn(node).replaceAll('\uFEFF', '').trimEnd();
  return node.states.includes('editable') && node.children.length > 0 ? '' : node.text.replace(/[\uFFFC\uFEFF]/g, '');
}

function textLinesOf(text: string, region: ScreenRegion): ShownLine[] {
  // The text stays one part, so that the scrubber finds a secret that spans several lines.
  return [{ parts: [text.trimEnd()], region, depth: 0, isVerbatim: true }];
}

function wordsIn(node: Branch): string {
  return node.children.find(({ role }) => WORDS.test(role))?.name.trim() ?? '';
}

function regionOf(box: Box, page: Box | undefined): ScreenRegion {
  if (!page || box.height <= 0) return 'screen';
  if (box.y + box.height <= page.y) return 'above';
  return box.y >= page.y + page.height ? 'below' : 'screen';
}
