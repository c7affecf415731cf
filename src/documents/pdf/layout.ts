import { formatRow } from '../../base/table-row.ts';
import { areApart, columnOf, findColumns, groupIntoTables, rowsOf } from './columns.ts';
import type { Line, Piece } from './lines.ts';

/** These distances between the middles of two lines are in line heights. */
const PARAGRAPH_GAP = 1.7;
const TABLE_GAP = 3.2;
const MAX_LINES_BETWEEN_ROWS = 4;
const MAX_INDENT = 400;
const PROSE = { lines: 6, chars: 25, fill: 0.8 };

/** Text that is ready, or a block of rows that waits for the rest of its table. */
type Part = string | Line[];

/**
 * Writes each page, from its lines in each direction. Lines whose cells stand under each other become a table, so an
 * empty cell keeps its place.
 */
export function layOut(pages: Line[][][]): string[] {
  const parts = pages.map((directions) =>
    directions.filter(({ length }) => length > 0).flatMap((lines, at) => [...(at > 0 ? [''] : []), ...partsOf(lines)]),
  );
  const margins = new Map(
    pages.flat().flatMap((lines) => {
      const margin = marginOf(lines);
      return lines.map((line) => [line, margin] as const);
    }),
  );
  const written = new Map<Line, string | undefined>();
  for (const blocks of groupIntoTables(parts.map((page) => page.filter((part) => typeof part !== 'string')))) {
    const lines = blocks.flat();
    const margin = lines.reduce((least, line) => Math.min(least, margins.get(line) ?? least), marginOf(lines));
    const texts =
      gridOf(lines)?.map((row) => formatRow(row.map((cell) => cell?.text ?? ''))) ?? writeSpaced(lines, margin);
    for (const [at, line] of lines.entries()) written.set(line, texts[at]);
  }
  return parts.map((page) =>
    page.flatMap((part) => (typeof part === 'string' ? part : part.map((line) => written.get(line)))).join('\n'),
  );
}

function marginOf(lines: Line[]): number {
  return lines.reduce((least, { cells }) => Math.min(least, cells[0]?.left ?? least), Number.POSITIVE_INFINITY);
}

function partsOf(lines: Line[]): Part[] {
  const margin = marginOf(lines);
  const parts: Part[][] = [];
  for (let start = 0; start < lines.length; ) {
    const block = lines.slice(start, endOfBlock(lines, start));
    if (gapBefore(lines, start) > PARAGRAPH_GAP) parts.push(['']);
    parts.push(partsOfBlock(block, margin));
    start += block.length;
  }
  return parts.flat();
}

function gapBefore(lines: Line[], index: number): number {
  const [above, line] = [lines[index - 1], lines[index]];
  return above && line ? (line.middle - above.middle) / Math.max(line.height, above.height) : 0;
}

/** A block is one line of plain text, or a run of lines with several cells and the wrapped lines among them. */
function endOfBlock(lines: Line[], start: number): number {
  const isRow = (index: number): boolean => (lines[index]?.cells.length ?? 0) > 1;
  let last = start;
  for (let next = start + 1; isRow(start) && next < lines.length; next++) {
    if (next - last > MAX_LINES_BETWEEN_ROWS + 1 || gapBefore(lines, next) > TABLE_GAP) break;
    if (isRow(next)) last = next;
  }
  return last + 1;
}

function partsOfBlock(block: Line[], margin: number): Part[] {
  if (rowsOf(block).length === 0) return writeSpaced(block, margin);
  const grid = gridOf(block);
  if (!grid) return splitAtGaps(block, margin);
  const stacks = (grid[0] ?? []).map((_, index) => grid.flatMap((row) => row[index] ?? []));
  return stacks.every(isProse) ? stacks.flatMap((stack) => [...stack.map(({ text }) => text), '']) : [block];
}

/** Returns each line's cells by column, or undefined where the columns are unclear. */
function gridOf(block: Line[]): (Piece | undefined)[][] | undefined {
  const rows = rowsOf(block);
  const columns = findColumns(rows.flat());
  // Unless one line has a cell in every column, a heading and its figures might be taken for two columns.
  if (!areApart(columns, rows) || !rows.some(({ length }) => length === columns.length)) return undefined;
  return block.map(({ cells }) => {
    const byColumn = new Map(cells.map((cell) => [columnOf(columns, cell), cell]));
    return columns.map((_, index) => byColumn.get(index));
  });
}

/** A block with no clear columns may be several tables, with a wider gap between them than between their rows. */
function splitAtGaps(block: Line[], margin: number): Part[] {
  const gaps = block.map((_, index) => gapBefore(block, index));
  const usual = gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 0;
  const starts = gaps.flatMap((gap, index) =>
    index === 0 || gap > Math.max(PARAGRAPH_GAP, usual * 1.4) ? [index] : [],
  );
  if (starts.length === 1) return [block];
  return starts.flatMap((start, at) => [
    ...(at > 0 ? [''] : []),
    ...partsOfBlock(block.slice(start, starts[at + 1]), margin),
  ]);
}

/** Most lines of an article's column fill it and go on from the line before, unlike those of a table's column. */
function isProse(stack: Piece[]): boolean {
  const widest = stack.reduce((most, { left, right }) => Math.max(most, right - left), 0);
  const full = stack.filter(
    ({ text, left, right }) => text.length >= PROSE.chars && right - left > widest * PROSE.fill,
  );
  const runningOn = stack.filter(({ text }) => /^\p{Ll}/u.test(text));
  return stack.length >= PROSE.lines && full.length > stack.length * 0.6 && runningOn.length > stack.length * 0.3;
}

/** Places cells with spaces, so that whatever is left of a cell on the page is also left of it in the text. */
function writeSpaced(block: Line[], margin: number): string[] {
  const cells = block.flatMap((line) => line.cells).sort((a, b) => a.left - b.left);
  const byRight = cells.toSorted((a, b) => a.right - b.right);
  const charWidth = Math.max(1, (cells[0]?.height ?? 0) / 2);
  const places = new Map<Piece, number>();
  let [passed, taken] = [0, 0];
  for (const cell of cells) {
    for (let done = byRight[passed]; done && done.right <= cell.left; done = byRight[++passed]) {
      taken = Math.max(taken, (places.get(done) ?? 0) + done.text.length + 2);
    }
    places.set(cell, Math.min(MAX_INDENT, Math.max(taken, Math.round((cell.left - margin) / charWidth))));
  }
  return block.map((line) =>
    line.cells.reduce((text, cell) => (text && `${text}  `).padEnd(places.get(cell) ?? 0) + cell.text, ''),
  );
}
