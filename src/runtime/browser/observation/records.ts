import type { PageElement, PageLine, PageRecord } from '../page/reading.ts';
import { CELL_EDGE } from './wording.ts';

/** A larger box that is neither an item nor a section is part of the page's frame, and says little about a control. */
const SMALL_BOX = 500;
const MAX_FOUND_RECORD = 1500;
/** How many of a long list's items are compared, to find the words that set one apart. */
const PEER_WINDOW = 200;
const CONTEXT_WORDS = 3;
const MAX_PANES = 2;
const MAX_HEADINGS_BACK = 50;
/** How many rows on each side of a twin are its surroundings. */
const TWIN_ROWS = 2;
const TITLE_ROLES = /^(heading|dialog|alertdialog)$/;
const WORDLESS_ROLES = /^(iframe|scrollable|canvas)$/;

interface Box {
  start: number;
  end: number;
  kind: PageRecord[2];
  parent?: Box;
  children: Box[];
  /** The siblings that are made like this one, itself included. */
  peers: Box[];
  place: number;
}

interface Part {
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

export interface Pane {
  /** Its first plain words. */
  opening: Words[];
  words: Words[];
}

/** What tells an element from others with its role and name. */
export interface Surroundings {
  /** The words of its row or card. Outside any, those that head its part of the page. */
  words: Words[];
  /** Those of the words that no neighbouring row or card has. */
  distinct: Words[];
  /** `marked` is a row or list item by its markup, and `repeated` a box that has siblings like it. */
  item?: 'marked' | 'repeated';
  /** Outside any row or card, what its part of the page is about: the heading, and a dialog's first words. */
  topic?: Words[];
  /** All the words of its dialog, among which the topic may have moved down. */
  dialogWords?: Words[];
  /** Outside any row or card, the boxes around it, which may be about a record that no heading names. */
  panes?: Pane[];
}

const isItem = ({ kind, peers }: Box): boolean => kind === 'item' || (kind !== 'section' && peers.length > 1);

const holdsItems = ({ children }: Box): boolean => children.some((child) => child.kind === 'item' || holdsItems(child));

/** Returns the index of the last entry whose key is at most `value`, or -1. */
function lastAtMost<T>(sorted: T[], keyOf: (each: T) => number, value: number): number {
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

/** The rows, cards, dialogs and sections of one document. All the words that it gives are scrubbed. */
export class Records {
  readonly #lines: PageLine[];
  readonly #scrub: (text: string) => string;
  readonly #root: Box;
  readonly #parts: Part[] = [];
  readonly #offsets = new Map<PageElement | PageLine, number>();
  readonly #headings: Part[] = [];
  readonly #words = new Map<Box, Words[]>();
  readonly #counts = new Map<Box, Map<string, number>>();
  readonly #openings = new Map<Box, Words[]>();

  constructor(lines: PageLine[], records: PageRecord[], scrub: (text: string) => string) {
    this.#lines = lines;
    this.#scrub = scrub;
    let offset = 0;
    for (const [index, line] of lines.entries()) {
      this.#offsets.set(line, offset);
      for (const content of line.parts) {
        const part = { offset, content, line: index };
        this.#parts.push(part);
        if (typeof content !== 'string') this.#offsets.set(content, offset);
        if (typeof content !== 'string' && content.role === 'heading') this.#headings.push(part);
        offset += typeof content === 'string' ? content.length : 1;
      }
    }
    this.#root = buildTree(records, offset);
  }

  surroundingsOf(element: PageElement, isBoilerplate: boolean): Surroundings {
    const offset = this.#offsets.get(element) ?? 0;
    const path = this.#boxesAt(offset);
    const hasOtherWords = (box: Box): boolean => this.#wordsIn(box).some(({ from }) => from !== element);
    // Only the items that are not a mere frame for a few buttons stand for a record.
    const items = path.filter(
      (box) => isItem(box) && box.end - box.start <= MAX_FOUND_RECORD * 4 && hasOtherWords(box),
    );
    const item = items.find(
      (box) =>
        box.kind === 'item' || this.#distinctIn(box).some(({ from }) => from?.role !== 'button' && from !== element),
    );
    if (item) {
      return {
        words: this.#wordsIn(item),
        distinct: this.#distinctIn(item),
        item: item.kind === 'item' ? 'marked' : 'repeated',
      };
    }
    // What the other panes of an app show says nothing about a control in this one.
    const pane = path.findIndex(({ kind }) => kind === 'pane');
    const wider = pane < 0 ? [...path, this.#root] : path.slice(0, pane + 1);
    const boxes = isBoilerplate ? wider.filter(({ start, end }) => end - start <= SMALL_BOX) : wider;
    const opening = boxes.map((box) => this.#openingOf(box)).find((words) => words.length > 0) ?? [];
    const heading = isBoilerplate ? undefined : this.#headingBefore(offset);
    const dialog = path.find((box) => this.#isDialog(box));
    const question = dialog ? this.#openingOf(dialog) : [];
    const above = heading ? this.#wordsOfPart(heading) : [];
    // A pane's buttons may come before its heading, but those of the page's own frame have none.
    const isOwnOpening = !heading && !isBoilerplate && opening !== this.#openings.get(this.#root);
    const below = isOwnOpening ? opening.filter(({ from }) => from?.role === 'heading').slice(0, 1) : [];
    return {
      words: [...above, ...question, ...opening],
      distinct: [],
      topic: [...above, ...below, ...question],
      ...(dialog && { dialogWords: this.#wordsIn(dialog) }),
      panes: isBoilerplate ? [] : this.#panesOf(offset, wider),
    };
  }

  #panesOf(offset: number, around: Box[]): Pane[] {
    const isOneThing = (box: Box): boolean =>
      box !== this.#root && (box.kind === 'pane' || box.end - box.start <= MAX_FOUND_RECORD);
    const hasWords = (box: Box): boolean => this.#openingOf(box).length > 0 || box.kind === 'section';
    return around
      .filter((box) => isOneThing(box) && hasWords(box))
      .slice(0, MAX_PANES)
      .map((box) => {
        // In a small box, the words after a control are more often its result than its subject.
        const isSubject = ({ at }: Words): boolean => at < offset || box.kind === 'pane';
        return { opening: this.#openingOf(box).filter(isSubject), words: this.#wordsIn(box) };
      });
  }

  /** Returns the nearest plain words on each side of an element, short of the elements that are `before` and `after` it. */
  wordsBeside(element: PageElement, before: PageElement | undefined, after: PageElement | undefined): Words[] {
    const offset = this.#offsets.get(element) ?? 0;
    const start = Math.max(offset - SMALL_BOX, (before && this.#offsets.get(before)) ?? 0);
    const end = Math.min(offset + SMALL_BOX, (after && this.#offsets.get(after)) ?? this.#root.end);
    const plainIn = (from: number, to: number): Words[] =>
      this.#wordsBetween(from, to).filter((words) => !words.from || /^(link|heading|img)$/.test(words.from.role));
    // The words before the first of a series, and after the last, run on into the rest of the page.
    return [
      ...plainIn(start, offset).slice(before ? -CONTEXT_WORDS : -1),
      ...plainIn(offset + 1, end).slice(0, after ? CONTEXT_WORDS : 1),
    ];
  }

  /**
   * Returns the texts of the records that hold an element, innermost first. A text leaves out the other rows, cards and
   * sections beside the element's own, so that "Ann" does not reach the button in Bob's row through their table.
   */
  textsAround(element: PageElement | PageLine): string[] {
    const offset = this.#offsets.get(element) ?? 0;
    const boxes = this.#boxesAt(offset);
    const path = boxes.slice(0, boxes.findIndex((box) => this.#isDialog(box)) + 1 || undefined);
    const heading = this.#headingBefore(offset);
    const texts: string[] = [];
    const excluded = new Set<Box>();
    let isInItem = false;
    let headingText = heading && this.#wordsOfPart(heading)[0]?.text;
    for (const box of path) {
      if (headingText && heading && heading.offset >= box.start) {
        texts.push(headingText);
        headingText = undefined;
      }
      if (box.kind === 'pane' && !isItem(box))
        texts.push(
          ...this.#openingOf(box)
            .slice(0, 1)
            .map(({ text }) => text),
        );
      const isLeftOut = (other: Box): boolean => excluded.has(other.peers[0] as Box) || (isInItem && isItem(other));
      if (box.kind === 'section' || isItem(box) || box.end - box.start <= SMALL_BOX) {
        const words = this.#wordsOutside(box, (other) => isLeftOut(other) && !path.includes(other));
        texts.push(words.map(({ text }) => text).join('\n'));
      }
      const hasOtherWords =
        box.kind === 'section' || this.#wordsIn(box).some(({ from }) => from !== element && from?.role !== 'button');
      if (hasOtherWords && box.peers.length > 1) excluded.add(box.peers[0] as Box);
      isInItem ||= hasOtherWords && box.kind === 'item';
    }
    return headingText ? [...texts, headingText] : texts;
  }

  /** Returns the lines of the row or card that a line is in, or undefined if it is in none that has a control. */
  linesAround(line: PageLine): PageLine[] | undefined {
    const path = this.#boxesAt(this.#offsets.get(line) ?? 0).filter(
      ({ start, end }) => end - start <= MAX_FOUND_RECORD,
    );
    const isControl = ({ content }: Part): boolean =>
      typeof content !== 'string' && !/^(heading|img)$/.test(content.role);
    const withControls = path.filter((box) => this.#partsIn(box.start, box.end).some(isControl));
    const small = withControls.filter(({ start, end }) => end - start <= SMALL_BOX);
    const marked = path.find(({ kind }) => kind === 'item');
    const record = marked ?? small.findLast(isItem) ?? withControls.find(isItem) ?? small[0];
    const parts = record ? this.#partsIn(record.start, record.end) : [];
    return record && this.#lines.slice(parts[0]?.line, (parts.at(-1)?.line ?? -1) + 1);
  }

  isInDialog(element: PageElement): boolean {
    return this.#boxesOf(element).some((box) => this.#isDialog(box));
  }

  /** Returns the words of the smallest box in which plain words come before the element, if it is no form. */
  wordsOfLoneCard(element: PageElement): Words[] {
    const offset = this.#offsets.get(element) ?? 0;
    const isSubject = ({ at, from }: Words): boolean => at < offset && (!from || /^(heading|link)$/.test(from.role));
    const card = this.#boxesOf(element).find((box) => this.#wordsIn(box).some(isSubject));
    const words = card && card.end - card.start <= SMALL_BOX ? this.#wordsIn(card) : [];
    return words.some(({ from }) => from?.role === 'textbox') ? [] : words;
  }

  /** Returns the title of the nearest fieldset, section or dialog around an element that has one. */
  sectionTitleOf(element: PageElement): string | undefined {
    const sections = this.#boxesOf(element).filter(({ kind }) => kind === 'section');
    return sections.flatMap((box) => this.#titleOf(box, element) ?? [])[0]?.text;
  }

  /** Returns the titles of the parts of the page that hold an element, the nearest first. */
  titlesOf(element: PageElement): string[] {
    const offset = this.#offsets.get(element) ?? 0;
    // The nearest heading may be a banner's, so the last that is in no box of its own counts too.
    const earlier = this.#headings
      .slice(0, lastAtMost(this.#headings, (each) => each.offset, offset) + 1)
      .slice(-MAX_HEADINGS_BACK);
    const open = earlier.findLast((each) => this.#boxesAt(each.offset).every(({ end }) => end > offset));
    const headings = [this.#headingBefore(offset), this.isInDialog(element) ? undefined : open];
    const titles = [
      ...this.#boxesOf(element).flatMap((box) => this.#titleOf(box, element) ?? []),
      ...headings.flatMap((heading) => (heading && heading.content !== element ? this.#wordsOfPart(heading) : [])),
    ];
    return [...new Set(titles.sort((one, other) => other.at - one.at).map(({ text }) => text))];
  }

  /** Returns every text that could be a title, which is each run of words that is no control's. */
  allTitles(): string[] {
    const isTitle = ({ from }: Words): boolean => !from || TITLE_ROLES.test(from.role);
    return this.#wordsBetween(0, this.#root.end).flatMap((words) => (isTitle(words) ? [words.text] : []));
  }

  /** A box's title is its first words, unless they label a field or belong to another row or section in it. */
  #titleOf(box: Box, element: PageElement): Words | undefined {
    const words = this.#wordsBetween(box.start, Math.min(box.end, box.start + SMALL_BOX));
    const [first] = words;
    if (!first || first.from === element || first.at >= (this.#offsets.get(element) ?? 0)) return undefined;
    const offset = this.#offsets.get(element) ?? 0;
    const isInOther = this.#boxesAt(first.at).some(
      (other) =>
        other.end <= offset &&
        (other.kind === 'section' || (isItem(other) && other.end - other.start > first.text.length + 2)),
    );
    const isTitle = first.from ? TITLE_ROLES.test(first.from.role) : box.kind === 'section' || isItem(box);
    const isLabel = words.some(
      ({ from }) =>
        from &&
        from !== first.from &&
        !TITLE_ROLES.test(from.role) &&
        from.name.startsWith(first.text.replace(/[\s:*]+$/, '')),
    );
    return isTitle && !isInOther && !isLabel && /\p{L}/u.test(first.text) ? first : undefined;
  }

  /** Returns the cells of an element's table row, each with the words of its column's header. */
  cellsBeside(element: PageElement): { headers: string[]; texts: string[] }[] {
    const offset = this.#offsets.get(element) ?? 0;
    let index = this.#partsIn(offset, offset + 1)[0]?.line ?? -1;
    const row = this.#lines[index];
    if (row?.row !== 'data') return [];
    // A row of one cell, such as a footer, may stand between the header and the rest.
    const isTableLine = (at: number): boolean =>
      this.#lines[at]?.row === 'data' || (at > 0 && !this.#lines[at]?.row && this.#lines[at - 1]?.row !== undefined);
    while (isTableLine(index)) index--;
    const header = this.#lines[index];
    const [cells, headers] = [this.#cellsOf(row), header?.row === 'header' ? this.#cellsOf(header) : []];
    return cells.map((texts, column) => ({
      texts,
      headers: (headers.length === cells.length && headers[column]) || [],
    }));
  }

  #cellsOf({ parts }: PageLine): string[][] {
    const cells: string[][] = [[]];
    for (const part of parts) {
      for (const [index, content] of (typeof part === 'string' ? part.split(CELL_EDGE) : [part]).entries()) {
        if (index > 0) cells.push([]);
        cells.at(-1)?.push(...this.#wordsOfPart({ offset: 0, content, line: 0 }).map(({ text }) => text));
      }
    }
    return cells;
  }

  /**
   * Returns the words before and after the largest box that holds this twin and no other. For a row, those are the rows
   * beside it.
   */
  wordsAroundTwin(element: PageElement, twins: PageElement[]): [before: string[], after: string[]] {
    const offset = this.#offsets.get(element) ?? 0;
    const others = twins.filter((twin) => twin !== element).map((twin) => this.#offsets.get(twin) ?? 0);
    const own = this.#boxesOf(element).findLast(({ start, end }) => !others.some((at) => at >= start && at < end));
    const plain = (words: Words[]): string[] =>
      words.filter(({ from }) => !from || /^(link|heading)$/.test(from.role)).map(({ text }) => text);
    if (own && isItem(own) && own.peers.length > 1 && !holdsItems(own)) {
      const rows = (from: number, to: number): string[] =>
        own.peers.slice(Math.max(0, from), to).map((peer) => plain(this.#wordsIn(peer)).join(' ') || '-');
      return [rows(own.place - TWIN_ROWS, own.place), rows(own.place + 1, own.place + 1 + TWIN_ROWS)];
    }
    const { start = offset, end = offset + 1 } = own ?? {};
    return [
      plain(this.#wordsBetween(Math.max(0, start - SMALL_BOX), start)).slice(-CONTEXT_WORDS),
      plain(this.#wordsBetween(end, Math.min(this.#root.end, end + SMALL_BOX))).slice(0, CONTEXT_WORDS),
    ];
  }

  /** Whether the nearest repeated box around an element has rows of its own, as each copy of a form does. */
  holdsRows(element: PageElement): boolean {
    const box = this.#boxesOf(element).findLast(isItem);
    return box !== undefined && holdsItems(box);
  }

  #boxesOf(element: PageElement): Box[] {
    return this.#boxesAt(this.#offsets.get(element) ?? 0);
  }

  #boxesAt(offset: number): Box[] {
    const path: Box[] = [];
    for (let box: Box | undefined = this.#root; box; ) {
      const child: Box | undefined = box.children[lastAtMost(box.children, ({ start }) => start, offset)];
      box = child && offset < child.end ? child : undefined;
      if (box) path.unshift(box);
    }
    return path;
  }

  /** The heading of another card or section does not head this one. */
  #headingBefore(offset: number): Part | undefined {
    const last = lastAtMost(this.#headings, (each) => each.offset, offset);
    const isOwn = ({ offset: at }: Part): boolean =>
      this.#boxesAt(at).every((box) => box.end > offset || (box.kind === 'box' && !isItem(box)));
    const heading = this.#headings.slice(Math.max(0, last - MAX_HEADINGS_BACK), last + 1).findLast(isOwn);
    const dialog = heading && this.#boxesAt(offset).find((box) => this.#isDialog(box));
    return dialog && dialog.start > heading.offset ? undefined : heading;
  }

  /** A dialog stands apart, whatever part of the page its markup is in. */
  #isDialog({ start }: Box): boolean {
    const content = this.#partsIn(start, start + 1)[0]?.content;
    return typeof content === 'object' && content.role.endsWith('dialog');
  }

  #partsIn(start: number, end: number): Part[] {
    const at = (offset: number): number => lastAtMost(this.#parts, (part) => part.offset, offset);
    return start < end ? this.#parts.slice(Math.max(0, at(start)), at(end - 1) + 1) : [];
  }

  #wordsOfPart({ offset, content }: Part, start = 0, end = Number.POSITIVE_INFINITY): Words[] {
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

  #wordsBetween(start: number, end: number): Words[] {
    return this.#partsIn(start, end).flatMap((part) => this.#wordsOfPart(part, start, end));
  }

  #wordsIn(box: Box): Words[] {
    const words =
      this.#words.get(box) ?? this.#wordsBetween(box.start, Math.min(box.end, box.start + MAX_FOUND_RECORD * 4));
    this.#words.set(box, words);
    return words;
  }

  *#rangesOutside(box: Box, isLeftOut: (inner: Box) => boolean): Generator<[number, number]> {
    let from = box.start;
    for (const child of box.children) {
      if (child.start > from) yield [from, child.start];
      if (!isLeftOut(child)) yield* this.#rangesOutside(child, isLeftOut);
      from = child.end;
    }
    if (box.end > from) yield [from, box.end];
  }

  #wordsOutside(box: Box, isLeftOut: (inner: Box) => boolean): Words[] {
    return [...this.#rangesOutside(box, isLeftOut)].flatMap(([start, end]) => this.#wordsBetween(start, end));
  }

  /** Returns the first plain words and headings of a box, outside its rows and cards. */
  #openingOf(box: Box): Words[] {
    const known = this.#openings.get(box);
    if (known) return known;
    const opening: Words[] = [];
    for (const [start, end] of this.#rangesOutside(box, (inner) => isItem(inner) || inner.kind === 'pane')) {
      const words = this.#wordsBetween(start, Math.min(end, start + SMALL_BOX));
      opening.push(...words.filter(({ from }) => !from || /^(heading|dialog|alertdialog)$/.test(from.role)));
      if (opening.length >= CONTEXT_WORDS) break;
    }
    this.#openings.set(box, opening.slice(0, CONTEXT_WORDS));
    return opening.slice(0, CONTEXT_WORDS);
  }

  #distinctIn(box: Box): Words[] {
    const from = box.place - (box.place % PEER_WINDOW);
    const first = box.peers[from] as Box;
    let counts = this.#counts.get(first);
    if (!counts) {
      counts = new Map();
      for (const peer of box.peers.slice(from, from + PEER_WINDOW)) {
        for (const text of new Set(this.#wordsIn(peer).map(({ text }) => text)))
          counts.set(text, (counts.get(text) ?? 0) + 1);
      }
      this.#counts.set(first, counts);
    }
    return this.#wordsIn(box).filter(({ text }) => counts.get(text) === 1);
  }
}
