import type { Table } from '../../../protocol/observation.ts';
import { failure } from '../interruption.ts';
import { comparable } from '../observation/wording.ts';
import type { DrawnRow, DrawnRows } from '../page/reading.ts';

type Cells = DrawnRow['cells'];

/** The column that names each row's group sorts before a table's own. */
const GROUP_KEY = '-1';

const spell = ({ cells }: DrawnRow): string => JSON.stringify(cells);

function hasText({ cells }: DrawnRow): boolean {
  return Object.values(cells).some((text) => text !== '');
}

/** Counts the rows that hold data, unlike headings and blank placeholders. */
export function countData(rows: DrawnRow[]): number {
  return rows.filter((row) => !row.isHeading && hasText(row)).length;
}

export function areSameRows(one: DrawnRow[], other: DrawnRow[]): boolean {
  return one.length === other.length && one.every((row, at) => other[at] && spell(row) === spell(other[at]));
}

/** Joins the parts of rows that share an index, as a grid draws them beside each other or on scrolling sideways. */
export function joinByIndex(rows: DrawnRow[]): DrawnRow[] {
  if (rows.some(({ index }) => index === undefined)) return rows;
  const joined = new Map<number | undefined, DrawnRow>();
  for (const row of rows) joined.set(row.index, { ...row, cells: { ...joined.get(row.index)?.cells, ...row.cells } });
  return [...joined.values()].sort((one, other) => (one.index ?? 0) - (other.index ?? 0));
}

/**
 * Returns the rows of a window onto a list that come after those already `known`. Equal rows are real data, so the
 * overlap is found by place as well as by text. Returns undefined if rows may lie between the two.
 */
export function findNewRows(known: DrawnRow[], window: DrawnRow[]): DrawnRow[] | undefined {
  const [first, last] = [window[0], known.at(-1)];
  if (!first || !last) return window;
  if (first.index !== undefined && last.index !== undefined) {
    const lastIndex = last.index;
    return first.index > lastIndex + 1 ? undefined : window.filter(({ index = 0 }) => index > lastIndex);
  }
  const distance = (start: number): number => Math.abs((known[start]?.top ?? 0) - first.top);
  const wanted = spell(first);
  const starts = known.flatMap((row, at) => (known.length - at <= window.length && spell(row) === wanted ? at : []));
  const start = starts
    .sort((one, other) => distance(one) - distance(other))
    .find((at) => areSameRows(known.slice(at), window.slice(0, known.length - at)));
  if (start !== undefined) return window.slice(known.length - start);
  // A cell that changes by itself, such as a clock, leaves only the places to go by.
  return first.top > last.top + 1 ? undefined : window.filter(({ top }) => top > last.top + 1);
}

/** Gathers rows from many readings, and gives them steady columns. */
export class RowCollector {
  readonly #titles = new Map<string, string>();
  readonly #rows: Cells[] = [];
  #chars = 0;
  #group: string | undefined;

  get count(): number {
    return this.#rows.length;
  }

  get chars(): number {
    return this.#chars;
  }

  add({ titles }: Pick<DrawnRows, 'titles'>, rows: DrawnRow[]): void {
    for (const [key, title] of Object.entries(titles)) this.#titles.set(key, this.#titles.get(key) || title);
    for (const row of rows) {
      if (row.isHeading) {
        this.#group = row.cells[0];
        this.#titles.set(GROUP_KEY, 'Group');
        continue;
      }
      // On a page with few rows, an unmarked header cannot be told from them.
      const isHeader = Object.entries(row.cells).every(([key, text]) => text === this.#titles.get(key));
      if (isHeader && Object.keys(titles).length === 0) continue;
      const cells = this.#group ? { ...row.cells, [GROUP_KEY]: this.#group } : row.cells;
      for (const [key, text] of Object.entries(cells)) {
        if (!this.#titles.has(key)) this.#titles.set(key, key.startsWith('=') ? key.slice(1).trim() : '');
        this.#chars += text.length + 1;
      }
      if (hasText(row)) this.#rows.push(cells);
    }
  }

  /** Leaves out a column with no header that says the same in every row, such as one of "Edit" links. */
  #usefulKeys(): string[] {
    const keys = [...this.#titles.keys()];
    const isTable = keys.every((key) => /^-?\d+$/.test(key));
    const hasHeaders = isTable && keys.some((key) => key !== GROUP_KEY && this.#titles.get(key));
    const isIdle = (key: string): boolean =>
      !this.#titles.get(key) && this.#rows.every((row) => row[key] === this.#rows[0]?.[key]);
    const ordered = isTable ? keys.sort((one, other) => Number(one) - Number(other)) : keys;
    return hasHeaders && this.#rows.length > 1 ? ordered.filter((key) => !isIdle(key)) : ordered;
  }

  toTable(
    scrub: (text: string) => string,
    wanted: string[] | undefined,
    maxRows: number,
  ): Pick<Table, 'columns' | 'rows'> {
    const byTitle = new Map<string, string>();
    for (const [at, key] of this.#usefulKeys().entries()) {
      const title = scrub(this.#titles.get(key) ?? '') || `Column ${at + 1}`;
      let unique = title;
      for (let number = 2; byTitle.has(unique); number++) unique = `${title} ${number}`;
      byTitle.set(unique, key);
    }
    const titles = [...byTitle.keys()];
    const columns = wanted?.map((name) => {
      const title =
        titles.find((each) => each === name) ?? titles.find((each) => comparable(each) === comparable(name));
      if (title === undefined)
        throw failure(`The rows have no column "${name}". They have: ${titles.map((each) => `"${each}"`).join(', ')}.`);
      return title;
    });
    const chosen = columns ?? titles;
    const rows = this.#rows
      .slice(0, maxRows)
      .map((cells) => chosen.map((title) => scrub(cells[byTitle.get(title) ?? ''] ?? '').toWellFormed()));
    return { columns: chosen, rows };
  }
}
