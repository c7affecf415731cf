import { withoutUser } from '../../guard/redact-addresses.ts';
import type { Screen } from '../../ports/picture.ts';
import type { ShownLine } from '../browser/observation/rows.ts';
import type { Box, PageElement, ScreenRegion } from '../browser/page/reading.ts';
import type { GuestNode } from './link/requests.ts';

const MAX_VALUE_CHARS = 1000;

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
const WORDS = /^(label|static|status bar)$/;
const INLINE = /^(static|label|link|image|icon|table cell|(column|row) header|superscript|subscript|content \w+)$/;
/** A native program nests its controls deeply, so only these roles start a new line in one. */
const NATIVE_BLOCKS = /^(frame|window|dialog|alert|file chooser|(menu|tool|status) bar|page tab list|table|list item)$/;

export interface WindowControl extends PageElement {
  bounds: Box;
  /** The part that is on the screen and inside the boxes that hold the control, any of which may clip it. */
  visible: Box | undefined;
  records: string[];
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

interface Branch extends GuestNode {
  children: Branch[];
}

interface Context {
  /** The part of the screen that the node's ancestors leave visible. */
  clip: Box | undefined;
  /** The part of the screen that shows the web page, if the node is in one. */
  page?: Box | undefined;
  /** Whether the node's text is already the name of a control. */
  isNamed?: boolean;
  documentId?: number;
  ancestors: Branch[];
}

export function viewOf(nodes: GuestNode[], screen: Screen): WindowView {
  const view: WindowView = { lines: [], controls: [], nodes, page: undefined };
  // Until a new page's first bytes come, only the browser's own button shows that it is on its way.
  const isFetching = nodes.some(({ states }) => states.includes('fetching'));
  let line: ShownLine | undefined;
  const add = (part: string | PageElement, region: ScreenRegion, isBoilerplate: boolean): void => {
    if (!line) {
      line = { parts: [], region, depth: 0, ...(isBoilerplate && { isBoilerplate }) };
      view.lines.push(line);
    }
    line.parts.push(part);
  };

  function visit(node: Branch, outer: Context): void {
    const context = contextOf(node, outer);
    const { page, isNamed } = context;
    const region = regionOf(boxOf(node), page);
    const role = isNamed && node.role === 'table cell' ? undefined : roleOf(node, page !== undefined);
    if (node.url !== undefined)
      view.page ??= { id: node.id, url: withoutUser(node.url), isLoading: isFetching || node.states.includes('busy') };
    const isBlock = page ? !INLINE.test(node.role) && (!role || role === 'heading') : NATIVE_BLOCKS.test(node.role);
    const isLong = role === 'terminal' || (role === 'textbox' && node.states.includes('multiline'));
    const isRow = role === 'cell' && line?.parts.some((part) => (part as WindowControl).bounds?.y !== node.box[1]);
    if (isBlock || isLong || isRow || role?.startsWith('menuitem')) line = undefined;

    if (role) {
      const control = controlOf(node, role, context);
      view.controls.push(control);
      add(control, region, !page && /^(menu|button)/.test(role));
      if (isLong && control.value === undefined) view.lines.push(...textLinesOf(node.text ?? '', region));
    } else if (!isNamed && node.name.trim() && (WORDS.test(node.role) || /^(dialog|alert)$/.test(node.role))) {
      if (node.role === 'static' || !node.children.some(({ role }) => role === 'static')) {
        add(page ? node.name : ` ${node.name} `, region, false);
      }
    } else if (page && line && /^(table cell|(column|row) header)$/.test(node.role)) add(' | ', region, false);

    if (isLong) line = undefined;
    const inner = {
      ...context,
      ancestors: [...context.ancestors, node],
      isNamed: role === 'tab' ? false : isNamed || role !== undefined,
    };
    if (role !== 'combobox') for (const child of node.children) visit(child, inner);
    if (isBlock) line = undefined;
  }

  for (const top of treeOf(nodes)) visit(top, { clip: { x: 0, y: 0, ...screen }, ancestors: [] });
  view.controls.sort((a, b) => Number(isInPage(b)) - Number(isInPage(a)));
  return view;
}

export function isInPage(control: WindowControl | undefined): boolean {
  return control?.documentId !== undefined;
}

function treeOf(nodes: GuestNode[]): Branch[] {
  const tops: Branch[] = [];
  const path: Branch[] = [];
  for (const node of nodes) {
    const branch = { ...node, children: [] };
    while ((path.at(-1)?.depth ?? -1) >= node.depth) path.pop();
    (path.at(-1)?.children ?? tops).push(branch);
    path.push(branch);
  }
  return tops;
}

function contextOf(node: Branch, outer: Context): Context {
  if (!/^(document web|scroll pane)$/.test(node.role)) return outer;
  const clip = overlap(outer.clip, boxOf(node));
  if (outer.page || node.role !== 'document web') return { ...outer, clip };
  return { ...outer, clip, page: clip ?? boxOf(node), documentId: node.id };
}

function roleOf({ role, name, states }: Branch, isInPage: boolean): string | undefined {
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

function controlOf(node: Branch, role: string, { clip, documentId, ancestors }: Context): WindowControl {
  const has = (state: string): boolean => node.states.includes(state);
  const options = role === 'combobox' ? descendantsOf(node).filter((each) => /^(menu|list) item$/.test(each.role)) : [];
  const states = [
    !has('sensitive') && 'disabled',
    node.role === 'password text' && 'password',
    /checkbox|radio|switch/.test(role)
      ? (['mixed', 'checked'].find(has) ?? 'unchecked')
      : (has('checked') || has('pressed')) && 'pressed',
    role === 'textbox' && !has('editable') && 'readonly',
    ...['selected', 'expanded', 'focused'].filter(has),
  ];
  const bounds = boxOf(node);
  const value = options.find((option) => option.states.includes('selected'))?.name ?? shownValueOf(node, role);
  return {
    id: node.id,
    role,
    name: node.name.trim() || (role === 'textbox' ? '' : wordsIn(node)),
    ...(value !== undefined && { value }),
    states: states.filter((state) => state !== false),
    ...(options.length > 0 && { options: options.map(({ name }) => name) }),
    ...(role === 'canvas' && { box: bounds }),
    bounds,
    ancestors: ancestors.map(({ id }) => id),
    records: [],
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
function shownValueOf(node: Branch, role: string): string | undefined {
  if (node.role === 'password text') return node.text ? '••••••••' : '';
  const isLong = node.states.includes('multiline') && (node.text?.length ?? 0) > MAX_VALUE_CHARS;
  // AT-SPI puts U+FFFC in a text where a child element stands.
  return role === 'terminal' || isLong ? undefined : node.text?.replaceAll('\uFFFC', '');
}

function textLinesOf(text: string, region: ScreenRegion): ShownLine[] {
  // The text stays one part, so that the scrubber finds a secret that spans several lines.
  return [{ parts: [text.trimEnd()], region, depth: 0, isVerbatim: true }];
}

function descendantsOf({ children }: Branch): Branch[] {
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

function wordsIn(node: Branch): string {
  return node.children.find(({ role }) => WORDS.test(role))?.name.trim() ?? '';
}

export function boxOf({ box: [x, y, width, height] }: Pick<GuestNode, 'box'>): Box {
  return { x, y, width, height };
}

export function overlap(a: Box | undefined, b: Box): Box | undefined {
  if (!a) return undefined;
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const width = Math.min(a.x + a.width, b.x + b.width) - x;
  const height = Math.min(a.y + a.height, b.y + b.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

function regionOf(box: Box, page: Box | undefined): ScreenRegion {
  if (!page || box.height <= 0) return 'screen';
  if (box.y + box.height <= page.y) return 'above';
  return box.y >= page.y + page.height ? 'below' : 'screen';
}
