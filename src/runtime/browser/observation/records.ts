import type { PageElement, PageLine } from '../page/reading.ts';
import {
  type Box,
  CONTEXT_WORDS,
  isItem,
  MAX_FOUND_RECORD,
  type Outline,
  type Part,
  SMALL_BOX,
  type Words,
} from './outline.ts';

/** How many of a long list's items are compared, to find the words that set one apart. */
const PEER_WINDOW = 200;
const MAX_PANES = 2;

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

/** Tells which row, card, dialog or section of a document an element belongs to. */
export class Records {
  readonly outline: Outline;
  readonly #counts = new Map<Box, Map<string, number>>();
  readonly #openings = new Map<Box, Words[]>();

  constructor(outline: Outline) {
    this.outline = outline;
  }

  surroundingsOf(element: PageElement, isBoilerplate: boolean): Surroundings {
    const offset = this.outline.offsetOf(element);
    const path = this.outline.boxesAt(offset);
    const hasOtherWords = (box: Box): boolean => this.outline.wordsIn(box).some(({ from }) => from !== element);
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
        words: this.outline.wordsIn(item),
        distinct: this.#distinctIn(item),
        item: item.kind === 'item' ? 'marked' : 'repeated',
      };
    }
    // What the other panes of an app show says nothing about a control in this one.
    const pane = path.findIndex(({ kind }) => kind === 'pane');
    const wider = pane < 0 ? [...path, this.outline.root] : path.slice(0, pane + 1);
    const boxes = isBoilerplate ? wider.filter(({ start, end }) => end - start <= SMALL_BOX) : wider;
    const opening = boxes.map((box) => this.#openingOf(box)).find((words) => words.length > 0) ?? [];
    const heading = isBoilerplate ? undefined : this.outline.headingBefore(offset);
    const dialog = path.find((box) => this.outline.isDialog(box));
    const question = dialog ? this.#openingOf(dialog) : [];
    const above = heading ? this.outline.wordsOfPart(heading) : [];
    // A pane's buttons may come before its heading, but those of the page's own frame have none.
    const isOwnOpening = !heading && !isBoilerplate && opening !== this.#openings.get(this.outline.root);
    const below = isOwnOpening ? opening.filter(({ from }) => from?.role === 'heading').slice(0, 1) : [];
    return {
      words: [...above, ...question, ...opening],
      distinct: [],
      topic: [...above, ...below, ...question],
      ...(dialog && { dialogWords: this.outline.wordsIn(dialog) }),
      panes: isBoilerplate ? [] : this.#panesOf(offset, wider),
    };
  }

  #panesOf(offset: number, around: Box[]): Pane[] {
    const isOneThing = (box: Box): boolean =>
      box !== this.outline.root && (box.kind === 'pane' || box.end - box.start <= MAX_FOUND_RECORD);
    const hasWords = (box: Box): boolean => this.#openingOf(box).length > 0 || box.kind === 'section';
    return around
      .filter((box) => isOneThing(box) && hasWords(box))
      .slice(0, MAX_PANES)
      .map((box) => {
        // In a small box, the words after a control are more often its result than its subject.
        const isSubject = ({ at }: Words): boolean => at < offset || box.kind === 'pane';
        return { opening: this.#openingOf(box).filter(isSubject), words: this.outline.wordsIn(box) };
      });
  }

  /** Returns the nearest plain words on each side of an element, short of the elements that are `before` and `after` it. */
  wordsBeside(element: PageElement, before: PageElement | undefined, after: PageElement | undefined): Words[] {
    const offset = this.outline.offsetOf(element);
    const start = Math.max(offset - SMALL_BOX, (before && this.outline.offsetOf(before)) ?? 0);
    const end = Math.min(offset + SMALL_BOX, (after && this.outline.offsetOf(after)) ?? this.outline.root.end);
    const plainIn = (from: number, to: number): Words[] =>
      this.outline
        .wordsBetween(from, to)
        .filter((words) => !words.from || /^(link|heading|img)$/.test(words.from.role));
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
    const offset = this.outline.offsetOf(element);
    const boxes = this.outline.boxesAt(offset);
    const path = boxes.slice(0, boxes.findIndex((box) => this.outline.isDialog(box)) + 1 || undefined);
    const heading = this.outline.headingBefore(offset);
    const texts: string[] = [];
    const excluded = new Set<Box>();
    let isInItem = false;
    let headingText = heading && this.outline.wordsOfPart(heading)[0]?.text;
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
        box.kind === 'section' ||
        this.outline.wordsIn(box).some(({ from }) => from !== element && from?.role !== 'button');
      if (hasOtherWords && box.peers.length > 1) excluded.add(box.peers[0] as Box);
      isInItem ||= hasOtherWords && box.kind === 'item';
    }
    return headingText ? [...texts, headingText] : texts;
  }

  /** Returns the lines of the row or card that a line is in, or undefined if it is in none that has a control. */
  linesAround(line: PageLine): PageLine[] | undefined {
    const path = this.outline
      .boxesAt(this.outline.offsetOf(line))
      .filter(({ start, end }) => end - start <= MAX_FOUND_RECORD);
    const isControl = ({ content }: Part): boolean =>
      typeof content !== 'string' && !/^(heading|img)$/.test(content.role);
    const withControls = path.filter((box) => this.outline.partsIn(box.start, box.end).some(isControl));
    const small = withControls.filter(({ start, end }) => end - start <= SMALL_BOX);
    const marked = path.find(({ kind }) => kind === 'item');
    const record = marked ?? small.findLast(isItem) ?? withControls.find(isItem) ?? small[0];
    const parts = record ? this.outline.partsIn(record.start, record.end) : [];
    return record && this.outline.lines.slice(parts[0]?.line, (parts.at(-1)?.line ?? -1) + 1);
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
    return [...this.#rangesOutside(box, isLeftOut)].flatMap(([start, end]) => this.outline.wordsBetween(start, end));
  }

  /** Returns the first plain words and headings of a box, outside its rows and cards. */
  #openingOf(box: Box): Words[] {
    const known = this.#openings.get(box);
    if (known) return known;
    const opening: Words[] = [];
    for (const [start, end] of this.#rangesOutside(box, (inner) => isItem(inner) || inner.kind === 'pane')) {
      const words = this.outline.wordsBetween(start, Math.min(end, start + SMALL_BOX));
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
        for (const text of new Set(this.outline.wordsIn(peer).map(({ text }) => text)))
          counts.set(text, (counts.get(text) ?? 0) + 1);
      }
      this.#counts.set(first, counts);
    }
    return this.outline.wordsIn(box).filter(({ text }) => counts.get(text) === 1);
  }
}
