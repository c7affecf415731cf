import type { PageElement, PageLine } from '../page/reading.ts';
import {
  type Box,
  CONTEXT_WORDS,
  isItem,
  lastAtMost,
  MAX_HEADINGS_BACK,
  type Outline,
  SMALL_BOX,
  type Words,
} from './outline.ts';
import { CELL_EDGE } from './wording.ts';

/** How many rows on each side of a twin are its surroundings. */
const TWIN_ROWS = 2;
const TITLE_ROLES = /^(heading|dialog|alertdialog)$/;

const holdsItems = ({ children }: Box): boolean => children.some((child) => child.kind === 'item' || holdsItems(child));

/** The titles, cells and neighbours by which an anchor finds its element again. */
export class Landmarks {
  readonly #outline: Outline;

  constructor(outline: Outline) {
    this.#outline = outline;
  }

  isInDialog(element: PageElement): boolean {
    return this.#outline.boxesOf(element).some((box) => this.#outline.isDialog(box));
  }

  /** Returns the words of the smallest box in which plain words come before the element, if it is no form. */
  wordsOfLoneCard(element: PageElement): Words[] {
    const offset = this.#outline.offsetOf(element);
    const isSubject = ({ at, from }: Words): boolean => at < offset && (!from || /^(heading|link)$/.test(from.role));
    const card = this.#outline.boxesOf(element).find((box) => this.#outline.wordsIn(box).some(isSubject));
    const words = card && card.end - card.start <= SMALL_BOX ? this.#outline.wordsIn(card) : [];
    return words.some(({ from }) => from?.role === 'textbox') ? [] : words;
  }

  /** Returns the title of the nearest fieldset, section or dialog around an element that has one. */
  sectionTitleOf(element: PageElement): string | undefined {
    const sections = this.#outline.boxesOf(element).filter(({ kind }) => kind === 'section');
    return sections.flatMap((box) => this.#titleOf(box, element) ?? [])[0]?.text;
  }

  /** Returns the titles of the parts of the page that hold an element, the nearest first. */
  titlesOf(element: PageElement): string[] {
    const offset = this.#outline.offsetOf(element);
    // The nearest heading may be a banner's, so the last that is in no box of its own counts too.
    const earlier = this.#outline.headings
      .slice(0, lastAtMost(this.#outline.headings, (each) => each.offset, offset) + 1)
      .slice(-MAX_HEADINGS_BACK);
    const open = earlier.findLast((each) => this.#outline.boxesAt(each.offset).every(({ end }) => end > offset));
    const headings = [this.#outline.headingBefore(offset), this.isInDialog(element) ? undefined : open];
    const titles = [
      ...this.#outline.boxesOf(element).flatMap((box) => this.#titleOf(box, element) ?? []),
      ...headings.flatMap((heading) =>
        heading && heading.content !== element ? this.#outline.wordsOfPart(heading) : [],
      ),
    ];
    return [...new Set(titles.sort((one, other) => other.at - one.at).map(({ text }) => text))];
  }

  /** Returns every text that could be a title, which is each run of words that is no control's. */
  allTitles(): string[] {
    const isTitle = ({ from }: Words): boolean => !from || TITLE_ROLES.test(from.role);
    return this.#outline
      .wordsBetween(0, this.#outline.root.end)
      .flatMap((words) => (isTitle(words) ? [words.text] : []));
  }

  /** A box's title is its first words, unless they label a field or belong to another row or section in it. */
  #titleOf(box: Box, element: PageElement): Words | undefined {
    const words = this.#outline.wordsBetween(box.start, Math.min(box.end, box.start + SMALL_BOX));
    const [first] = words;
    if (!first || first.from === element || first.at >= this.#outline.offsetOf(element)) return undefined;
    const offset = this.#outline.offsetOf(element);
    const isInOther = this.#outline
      .boxesAt(first.at)
      .some(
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
    const offset = this.#outline.offsetOf(element);
    let index = this.#outline.partsIn(offset, offset + 1)[0]?.line ?? -1;
    const row = this.#outline.lines[index];
    if (row?.row !== 'data') return [];
    // A row of one cell, such as a footer, may stand between the header and the rest.
    const isTableLine = (at: number): boolean =>
      this.#outline.lines[at]?.row === 'data' ||
      (at > 0 && !this.#outline.lines[at]?.row && this.#outline.lines[at - 1]?.row !== undefined);
    while (isTableLine(index)) index--;
    const header = this.#outline.lines[index];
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
        cells.at(-1)?.push(...this.#outline.wordsOfPart({ offset: 0, content, line: 0 }).map(({ text }) => text));
      }
    }
    return cells;
  }

  /**
   * Returns the words before and after the largest box that holds this twin and no other. For a row, those are the rows
   * beside it.
   */
  wordsAroundTwin(element: PageElement, twins: PageElement[]): [before: string[], after: string[]] {
    const offset = this.#outline.offsetOf(element);
    const others = twins.filter((twin) => twin !== element).map((twin) => this.#outline.offsetOf(twin));
    const own = this.#outline
      .boxesOf(element)
      .findLast(({ start, end }) => !others.some((at) => at >= start && at < end));
    const plain = (words: Words[]): string[] =>
      words.filter(({ from }) => !from || /^(link|heading)$/.test(from.role)).map(({ text }) => text);
    if (own && isItem(own) && own.peers.length > 1 && !holdsItems(own)) {
      const rows = (from: number, to: number): string[] =>
        own.peers.slice(Math.max(0, from), to).map((peer) => plain(this.#outline.wordsIn(peer)).join(' ') || '-');
      return [rows(own.place - TWIN_ROWS, own.place), rows(own.place + 1, own.place + 1 + TWIN_ROWS)];
    }
    const { start = offset, end = offset + 1 } = own ?? {};
    return [
      plain(this.#outline.wordsBetween(Math.max(0, start - SMALL_BOX), start)).slice(-CONTEXT_WORDS),
      plain(this.#outline.wordsBetween(end, Math.min(this.#outline.root.end, end + SMALL_BOX))).slice(0, CONTEXT_WORDS),
    ];
  }

  /** Whether the nearest repeated box around an element has rows of its own, as each copy of a form does. */
  holdsRows(element: PageElement): boolean {
    const box = this.#outline.boxesOf(element).findLast(isItem);
    return box !== undefined && holdsItems(box);
  }
}
