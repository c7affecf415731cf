import type { DrawnRow, DrawnRows } from '../page/reading.ts';

type Cells = DrawnRow['cells'];

/** Places that are this close differ only by rounding. */
const SAME_PX = 2;

const rekey = (cells: Cells, keys: Map<string, number>): Cells =>
  Object.fromEntries([...keys].flatMap(([from, to]) => (cells[from] === undefined ? [] : [[to, cells[from]]])));

/**
 * Joins the readings of a grid that is scrolled sideways from its start. A column is known by its number or else its
 * place, and a row by its number or else by its order and the cells that two readings share.
 */
export class ColumnJoiner {
  /** Why the rest of the columns could not be joined. */
  doubt: string | undefined;
  hasGrown = false;
  readonly #first: DrawnRows;
  readonly #places = new Set<number>();
  /** The place of the furthest column that scrolls. */
  #reach = Number.NEGATIVE_INFINITY;
  #titles: Cells = {};
  #rows: DrawnRow[] | undefined;

  constructor(first: DrawnRows) {
    this.#first = first;
    this.add(first);
    this.hasGrown = false;
  }

  add(drawn: DrawnRows): void {
    const keys = this.#keysOf(drawn);
    const parts = keys && drawn.rows.map((row) => (row.isHeading ? row : { ...row, cells: rekey(row.cells, keys) }));
    const rows = parts && (this.#rows ? joinRows(this.#rows, parts) : parts);
    if (!keys || !rows) {
      this.doubt = 'the grid draws only those in view, and the others could not be matched to their rows';
      return;
    }
    if (drawn.columns?.hasGap) this.doubt = 'the grid did not draw those that were scrolled into view';
    for (const place of keys.values()) {
      this.hasGrown ||= !this.#places.has(place);
      this.#places.add(place);
    }
    for (const { place, isPinned } of Object.values(drawn.columns?.places ?? {}))
      if (!isPinned) this.#reach = Math.max(this.#reach, place);
    this.#titles = merge(this.#titles, rekey(drawn.titles, keys));
    this.#rows = rows;
  }

  /** Returns the rows that every reading had, with their columns numbered from the left. */
  joined(): DrawnRows {
    const places = [...this.#places].sort((one, other) => one - other);
    const keys = new Map(places.map((place, at) => [String(place), this.#first.columns?.isNumbered ? place : at]));
    const rows = this.#rows?.map((row) => (row.isHeading ? row : { ...row, cells: rekey(row.cells, keys) }));
    return rows ? { ...this.#first, titles: rekey(this.#titles, keys), rows } : this.#first;
  }

  /** Gives each drawn column a key that lasts. Returns undefined if the columns have moved, or some were skipped. */
  #keysOf({ columns, titles, rows }: DrawnRows): Map<string, number> | undefined {
    if (!columns) return undefined;
    if (columns.isNumbered) {
      const numbers = [titles, ...rows.map(({ cells }) => cells)].flatMap(Object.keys);
      return new Map(numbers.map((number) => [number, Number(number)]));
    }
    const keys = new Map<string, number>();
    let overlaps = this.#places.size === 0;
    for (const [column, { place, isPinned, isBlank }] of Object.entries(columns.places)) {
      const known = [...this.#places].find((each) => Math.abs(each - place) <= SAME_PX);
      overlaps ||= known !== undefined && !isPinned;
      if (known !== undefined || isPinned || place > this.#reach) keys.set(column, known ?? Math.round(place));
      else if (!isBlank) return undefined;
    }
    return overlaps ? keys : undefined;
  }
}

/** A blank cell may only be holding a place, so it gives way to text. */
function merge(known: Cells, more: Cells): Cells {
  return { ...more, ...Object.fromEntries(Object.entries(known).filter(([key, text]) => text || !more[key])) };
}

/** Leaves out the rows that only one side has, which are at the edge of the view. Returns undefined if they do not fit. */
function joinRows(known: DrawnRow[], parts: DrawnRow[]): DrawnRow[] | undefined {
  const hasIndexes = [...known, ...parts].every(({ index }) => index !== undefined);
  const byIndex = new Map(parts.map((part) => [part.index, part]));
  // Other columns may give the rows other heights, so only the first row that both have is found by its place.
  const twinOf = ({ top }: DrawnRow): number => parts.findIndex((part) => Math.abs(part.top - top) <= SAME_PX);
  const start = known.findIndex((row) => twinOf(row) >= 0);
  const shift = known[start] ? twinOf(known[start]) - start : Number.NaN;
  const rows: DrawnRow[] = [];
  for (const [at, row] of known.entries()) {
    const part = hasIndexes ? byIndex.get(row.index) : parts[at + shift];
    if (!part) continue;
    const differs = ([key, text]: [string, string]): boolean =>
      Boolean(text && row.cells[key] && text !== row.cells[key]);
    if (!hasIndexes && Object.entries(part.cells).some(differs)) return undefined;
    rows.push({ ...row, cells: merge(row.cells, part.cells) });
  }
  return rows.length > 0 ? rows : undefined;
}
