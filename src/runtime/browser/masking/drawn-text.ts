import type { Protocol } from 'devtools-protocol';
import { type Box, boxOf, grown, moved } from './box.ts';
import { DRAWN_ATTRIBUTES } from './dom-changes.ts';

export type Snapshot = Protocol.DOMSnapshot.CaptureSnapshotResponse;

const EDGES = ['left', 'top', 'right', 'bottom'];
/** The styles that a snapshot must be asked for, in the order in which they are read here. */
export const STYLES = [
  '-webkit-text-security',
  ...EDGES.flatMap((edge) => [`border-${edge}-width`, `padding-${edge}`]),
];

const TEXT_NODE = 3;
const DRAWS_NO_VALUE = /^(checkbox|radio|range|color|hidden)$/i;
/** Slanted and accented letters reach a little beyond their line. */
const OVERHANG = 0.12;

/** A field, or the part of a text that stands on one line. Its box is relative to the document's window. */
export interface Piece {
  text: string;
  box: Box;
  isField?: boolean;
}

export interface FrameElement {
  backendNodeId: number;
  box: Box;
  content: Box;
  /** The index of the frame's document in the same snapshot. A frame in another process has none. */
  documentIndex: number | undefined;
}

export interface DrawnDocument {
  window: Box;
  pieces: Piece[];
  frames: FrameElement[];
  /** The boxes of those `secretFields` that show their content. */
  secretFields: Box[];
}

/** Lists the text that one document of a snapshot draws, in reading order. */
export function drawnIn({ documents, strings }: Snapshot, index: number, secretFields: Set<number>): DrawnDocument {
  const {
    nodes,
    layout,
    textBoxes,
    scrollOffsetX = 0,
    scrollOffsetY = 0,
  } = documents[index] as Snapshot['documents'][0];
  const string = (at: number | undefined): string => strings[at ?? -1] ?? '';
  const inWindow = (bounds: number[] = []): Box => moved(boxOf(bounds), -scrollOffsetX, -scrollOffsetY);
  const values = new Map([...rare(nodes.inputValue), ...rare(nodes.textValue)]);
  const contentDocuments = new Map(rare(nodes.contentDocumentIndex));
  const selected = new Set(nodes.optionSelected?.index);
  const layoutsOf = indexesByValue(layout.nodeIndex);
  const linesOf = indexesByValue(textBoxes.layoutIndex);
  const nameOf = (node: number): string => string(nodes.nodeName?.[node]).toUpperCase();
  const drawn: DrawnDocument = {
    window: boxOf([0, 0, ...(layout.bounds[0] ?? []).slice(2)]),
    pieces: [],
    frames: [],
    secretFields: [],
  };

  function addText(text: string, at: number): void {
    const startOf = (line: number | undefined): number | undefined => textBoxes.start[line ?? -1];
    const lines = (linesOf.get(at) ?? []).toSorted((a, b) => (startOf(a) ?? 0) - (startOf(b) ?? 0));
    const add = (part: string, bounds: number[] = []): void => {
      drawn.pieces.push({ text: part, box: grown(inWindow(bounds), 1 + Math.min(bounds[3] ?? 0, 100) * OVERHANG) });
    };
    if (lines.length === 0) add(text, layout.bounds[at]);
    for (const [order, line] of lines.entries()) {
      add(text.slice(order === 0 ? 0 : startOf(line), startOf(lines[order + 1])), textBoxes.bounds[line]);
    }
  }

  /** The browser draws an option's text itself: in the option's row if the list is open, and else in the list's box. */
  function addOption(text: string, option: number): void {
    let holder = option;
    while (holder >= 0 && !layoutsOf.has(holder) && selected.has(option)) holder = nodes.parentIndex?.[holder] ?? -1;
    const at = layoutsOf.get(holder)?.[0];
    if (at !== undefined && /^(OPTION|SELECT)$/.test(nameOf(holder))) {
      drawn.pieces.push({ text, box: inWindow(layout.bounds[at]), isField: true });
    }
  }

  function addElement(node: number, at: number): void {
    const box = inWindow(layout.bounds[at]);
    const backendNodeId = nodes.backendNodeId?.[node] ?? 0;
    const [security = '', ...lengths] = (layout.styles[at] ?? []).map(string);
    const attributes = new Map<string, string>();
    const list = nodes.attributes?.[node] ?? [];
    for (let each = 0; each < list.length; each += 2) attributes.set(string(list[each]), string(list[each + 1]));
    for (const name of DRAWN_ATTRIBUTES) {
      if (attributes.has(name)) drawn.pieces.push({ text: attributes.get(name) ?? '', box, isField: true });
    }
    const value = string(values.get(node));
    const isDotted = /^(disc|circle|square)$/.test(security);
    const showsValue = value !== '' && !isDotted && !DRAWS_NO_VALUE.test(attributes.get('type') ?? '');
    if (showsValue) drawn.pieces.push({ text: value, box, isField: true });
    const isMarked = secretFields.has(backendNodeId);
    const isPassword = /(current|new)-password/.test(attributes.get('autocomplete') ?? '');
    if (showsValue ? isMarked || isPassword : isMarked && !/^(INPUT|TEXTAREA)$/.test(nameOf(node))) {
      drawn.secretFields.push(box);
    }
    if (!/^(IFRAME|FRAME|OBJECT|EMBED|FENCEDFRAME)$/.test(nameOf(node))) return;
    const inset = (edge: number): number =>
      (Number.parseFloat(lengths[edge * 2] ?? '') || 0) + (Number.parseFloat(lengths[edge * 2 + 1] ?? '') || 0);
    const content = {
      left: box.left + inset(0),
      top: box.top + inset(1),
      right: box.right - inset(2),
      bottom: box.bottom - inset(3),
    };
    drawn.frames.push({ backendNodeId, box, content, documentIndex: contentDocuments.get(node) });
  }

  for (const [node, type] of (nodes.nodeType ?? []).entries()) {
    const parent = nodes.parentIndex?.[node] ?? -1;
    const layouts = layoutsOf.get(node) ?? [];
    const own = type === TEXT_NODE ? string(nodes.nodeValue?.[node]) : '';
    if (own && layouts.length === 0 && nameOf(parent) === 'OPTION') addOption(own, parent);
    if (type !== TEXT_NODE && layouts[0] !== undefined) addElement(node, layouts[0]);
    for (const at of layouts) {
      // A style may change the case of a node's text, or draw its first letter apart, as a node of its own.
      const shown = string(layout.text[at]);
      const text = own && !own.endsWith(shown) ? own : shown;
      if (text) addText(text, at);
    }
  }
  return drawn;
}

function rare(data: { index: number[]; value: number[] } | undefined): [number, number][] {
  return data?.index.map((node, at) => [node, data.value[at] ?? -1]) ?? [];
}

function indexesByValue(values: number[]): Map<number, number[]> {
  const indexes = new Map<number, number[]>();
  for (const [index, value] of values.entries()) {
    if (!indexes.get(value)?.push(index)) indexes.set(value, [index]);
  }
  return indexes;
}
