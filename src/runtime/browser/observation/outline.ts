import type { PageElement, PageLine, PageRecord } from '../page/reading.ts';

/** A larger box that is neither an item nor a section is part of the page's frame, and says little about a control. */
export const SMALL_BOX = 500;
export const MAX_FOUND_RECORD = 1500;
export const CONTEXT_WORDS = 3;
export const MAX_HEADINGS_BACK = 50;
const WORDLESS_ROLES = /^(iframe|scrollable|canvas)$/;

export interface Box {
  start: number;
  end: number;
  kind: PageRecord[2];
  parent?: Box;
  children: Box[];
  /** The siblings that are made like this one, itself included. */
  peers: Box[];
  place: number;
}

export interface Part {
  offset: number;
  content: string | PageElement;
  line: number;
}

/** One run of a record's words: a cell, a line, or the name or value of the element that it comes `from`. */
export interface Words {
  text: string;
  /** Where it begins, in the reading's count. */
  at: number;
  from?: PageElement;
}

export const isItem = ({ kind, peers }: Box): boolean => kind === 'item' || (kind !== 'section' && peers.length > 1);

/** Returns the index of the last entry whose key is at most `value`, or -1. */
export function lastAtMost<T>(sorted: T[], keyOf: (each: T) => number, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyOf(sorted[middle] as T) <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function buildTree(records: PageRecord[], end: number): Box {
  const groups = new Map<number, Box[]>();
  const open: Box[] = [];
  const adopt = (box: Box): Box => {
    const first = open.findLastIndex((inner) => inner.start < box.start) + 1;
    box.children = open.splice(first);
    for (const child of box.children) child.parent = box;
    return box;
  };
  for (const [start, end, kind, group] of records) {
    const peers = groups.get(group) ?? [];
    const box = adopt({ start, end, kind, children: [], peers, place: peers.length });
    groups.set(group, peers);
    peers.push(box);
    open.push(box);
  }
  return adopt({ start: 0, end, kind: 'box', children: [], peers: [], place: 0 });
}

/** One document as nested boxes, and the words in each. All the words that it gives are scrubbed. */
export class Outline {
  readonly lines: PageLine[];
  readonly #scrub: (text: string) => string;
  readonly root: Box;
  readonly #parts: Part[] = [];
  readonly #offsets = new Map<PageElement | PageLine, number>();
  readonly headings: Part[] = [];
  readonly #words = new Map<Box, Words[]>();

  constructor(lines: PageLine[], records: PageRecord[], scrub: (text: string) => string) {
    this.lines = lines;
    this.#scrub = scrub;
    let offset = 0;
    for (const [index, line] of lines.entries()) {
      this.#offsets.set(line, offset);
      for (const content of line.parts) {
        const part = { offset, content, line: index };
        this.#parts.push(part);
        if (typeof content !== 'string') this.#offsets.set(content, offset);
        if (typeof content !== 'string' && content.role === 'heading') this.headings.push(part);
        offset += typeof content === 'string' ? content.length : 1;
      }
    }
    this.root = buildTree(records, offset);
  }

  offsetOf(thing: PageElement | PageLine): number {
    return this.#offsets.get(thing) ?? 0;
  }

  boxesOf(element: PageElement): Box[] {
    return this.boxesAt(this.offsetOf(element));
  }

  boxesAt(offset: number): Box[] {
    const path: Box[] = [];
    for (let box: Box | undefined = this.root; box; ) {
      const child: Box | undefined = box.children[lastAtMost(box.children, ({ start }) => start, offset)];
      box = child && offset < child.end ? child : undefined;
      if (box) path.unshift(box);
    }
    return path;
  }

  /** The heading of another card or section does not head this one. */
  headingBefore(offset: number): Part | undefined {
    const last = lastAtMost(this.headings, (each) => each.offset, offset);
    const isOwn = ({ offset: at }: Part): boolean =>
      this.boxesAt(at).every((box) => box.end > offset || (box.kind === 'box' && !isItem(box)));
    const heading = this.headings.slice(Math.max(0, last - MAX_HEADINGS_BACK), last + 1).findLast(isOwn);
    const dialog = heading && this.boxesAt(offset).find((box) => this.isDialog(box));
    return dialog && dialog.start > heading.offset ? undefined : heading;
  }

  /** A dialog stands apart, whatever part of the page its markup is in. */
  isDialog({ start }: Box): boolean {
    const content = this.partsIn(start, start + 1)[0]?.content;
    return typeof content === 'object' && content.role.endsWith('dialog');
  }

  partsIn(start: number, end: number): Part[] {
    const at = (offset: number): number => lastAtMost(this.#parts, (part) => part.offset, offset);
    return start < end ? this.#parts.slice(Math.max(0, at(start)), at(end - 1) + 1) : [];
  }

  wordsOfPart({ offset, content }: Part, start = 0, end = Number.POSITIVE_INFINITY): Words[] {
    if (typeof content !== 'string') {
      const { role, name, value, states, isNameGuessed, isDetail } = content;
      if (WORDLESS_ROLES.test(role) || isDetail || states?.includes('group')) return [];
      const texts = [isNameGuessed ? '' : name, value ?? ''].filter((text) => text !== '');
      return texts.map((text) => ({ text: this.#scrub(text), at: offset, from: content }));
    }
    // Half of a secret would not be recognised, so a text that holds one is not cut.
    const scrubbed = this.#scrub(content);
    const text = scrubbed === content ? content.slice(Math.max(0, start - offset), end - offset) : scrubbed;
    const runs = text.split(/\p{Cc}| · /u).map((run) => run.trim());
    return runs.filter((run) => /[\p{L}\p{N}]/u.test(run)).map((run) => ({ text: run, at: Math.max(offset, start) }));
  }

  wordsBetween(start: number, end: number): Words[] {
    return this.partsIn(start, end).flatMap((part) => this.wordsOfPart(part, start, end));
  }

  wordsIn(box: Box): Words[] {
    const words =
      this.#words.get(box) ?? this.wordsBetween(box.start, Math.min(box.end, box.start + MAX_FOUND_RECORD * 4));
    this.#words.set(box, words);
    return words;
  }
}
