import { formatRow } from '../../base/table-row.ts';
import type { Line, Piece } from './lines.ts';

/** These distances between the middles of two lines are in line heights. */
const PARAGRAPH_GAP = 1.7;
const TABLE_GAP = 3.2;
const MAX_LINES_BETWEEN_ROWS = 4;
const MAX_INDENT = 400;
const PROSE = { lines: 6, chars: 25, fill: 0.8 };

interface Column {
  left: number;
  right: number;
}

/** Writes a page's lines. Lines whose cells stand under each other become a table, so an empty cell keeps its place. */
export function layOut(lines: Line[]): string {
  const margin = lines.reduce((least, { cells }) => Math.min(least, cells[0]?.left ?? least), Number.POSITIVE_INFINITY);
  const written: string[] = [];
  for (let start = 0; start < lines.length; ) {
    const block = lines.slice(start, endOfBlock(lines, start));
    if (gapBefore(lines, start) > PARAGRAPH_GAP) written.push('');
    written.push(writeBlock(block, margin).join('\n'));
    start += block.length;
  }
  return written.join('\n');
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

function writeBlock(block: Line[], margin: number): string[] {
  const rows = block.filter(({ cells }) => cells.length > 1);
  if (rows.length === 0) return writeSpaced(block, margin);
  const columns = findColumns(rows.flatMap(({ cells }) => cells));
  const columnOf = (cell: Piece): number =>
    Math.max(
      0,
      columns.findLastIndex(({ left }) => left < cell.left + 1),
    );
  const isApart = rows.every(({ cells }) => new Set(cells.map(columnOf)).size === cells.length);
  // Unless one line has a cell in every column, a heading and its figures might be taken for two columns.
  if (!isApart || !rows.some(({ cells }) => cells.length === columns.length)) return writeParts(block, margin);
  const grid = block.map(({ cells }) => {
    const byColumn = new Map(cells.map((cell) => [columnOf(cell), cell]));
    return columns.map((_, index) => byColumn.get(index));
  });
  const stacks = columns.map((_, index) => grid.flatMap((row) => row[index] ?? []));
  if (stacks.every(isProse)) return stacks.flatMap((stack) => [...stack.map(({ text }) => text), '']);
  return grid.map((row) => formatRow(row.map((cell) => cell?.text ?? '')));
}

/** A block with no clear columns may be several tables, with a wider gap between them than between their rows. */
function writeParts(block: Line[], margin: number): string[] {
  const gaps = block.map((_, index) => gapBefore(block, index));
  const usual = gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 0;
  const starts = gaps.flatMap((gap, index) =>
    index === 0 || gap > Math.max(PARAGRAPH_GAP, usual * 1.4) ? [index] : [],
  );
  if (starts.length === 1) return writeSpaced(block, margin);
  return starts.flatMap((start, at) => [
    ...(at > 0 ? [''] : []),
    ...writeBlock(block.slice(start, starts[at + 1]), margin),
  ]);
}

function findColumns(cells: Piece[]): Column[] {
  const columns: Column[] = [];
  for (const { left, right } of cells.toSorted((a, b) => a.left - b.left)) {
    const last = columns.at(-1);
    if (last && left < last.right) last.right = Math.max(last.right, right);
    else columns.push({ left, right });
  }
  return columns;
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
