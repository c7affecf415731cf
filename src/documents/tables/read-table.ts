import { hasCode } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { BATCH_LIMITS } from '../../protocol/row-batch.ts';
import { kindOf } from '../file-kind.ts';
import { unreadable } from '../limits.ts';
import { readPlainText } from '../plain-text.ts';
import { type Grid, type GridRow, isBlank } from './grid.ts';
import { requireNoStrayRows } from './stray-rows.ts';
import { columnKey, type Table, type TableQuery } from './table.ts';

/** A header is looked for among this many rows that hold something. */
const HEADER_WITHIN = 50;

/** In Windows-1252, other alphabets come out as runs of accented letters, and UTF-8 as pairs such as Ã¼. */
const MISREAD = /[^\0-\x7f]{4}|[ÂÃ][\x80-\xbf]/;

interface Header<Kind extends Grid = Grid> {
  grid: Kind;
  row: GridRow;
  matches: number;
  width: number;
}

export async function readTable(input: { name: string; bytes: Uint8Array; query: TableQuery }): Promise<Table> {
  const { name, bytes, query } = input;
  const keys = new Set(query.names.map(columnKey));
  const kind = kindOf(name, bytes);
  if (kind === 'pdf') throw unreadable('it is a PDF. Give the rows as CSV or XLSX');
  if (kind === 'compound') throw unreadable('it has a password, or is in the old XLS format. Save it as XLSX or CSV');
  if (kind === 'zip') {
    const grids = await (await import('./sheet-grids.ts')).listSheetGrids(bytes, query.sheet);
    const [best, ...others] = rankHeaders(grids, keys, query.names);
    const rivals = others.filter(({ grid, matches }) => grid !== best.grid && matches === best.matches);
    if (rivals.length > 0) {
      const sheets = [...new Set([best, ...rivals].map(({ grid }) => `"${grid.sheet}"`))].join(', ');
      throw unreadable(`the sheets ${sheets} all have the columns. Name one of them as the sheet`);
    }
    return takeRows(best.grid, best.row, keys);
  }
  const grids = (await import('./text-grids.ts')).listTextGrids(decode(bytes), HEADER_WITHIN);
  const [{ grid, row }] = rankHeaders(grids, keys, query.names);
  const whole = grid.readAll(row);
  return takeRows(whole, whole.rows.find(({ line }) => line === row.line) ?? row, keys);
}

function decode(bytes: Uint8Array): string {
  try {
    const { text, note: isLegacy } = readPlainText(bytes);
    if (!isLegacy || !MISREAD.test(text)) return text;
  } catch (error) {
    if (!hasCode(error, 'invalid_request')) throw error;
    throw unreadable('it holds NUL characters or other binary data, so it is not a CSV or XLSX file');
  }
  throw unreadable('its encoding is neither UTF-8 nor Western European. Save it as "CSV UTF-8"');
}

/** A title above the header may hold one of the names too, so of two rows that match alike the wider one comes first. */
function rankHeaders<Kind extends Grid>(grids: Kind[], keys: Set<string>, names: string[]) {
  const headers = grids.flatMap((grid) =>
    grid.rows.slice(0, HEADER_WITHIN).map((row): Header<Kind> => {
      const matches = new Set(row.cells.map(columnKey).filter((key) => keys.has(key))).size;
      return { grid, row, matches, width: row.cells.filter((cell) => !isBlank(cell)).length };
    }),
  );
  const [best, ...others] = headers.sort((one, other) => other.matches - one.matches || other.width - one.width);
  if (!best) throw unreadable(grids[0]?.fault ?? 'it is empty');
  if (best.matches > 0) return [best, ...others] as const;
  const found = clip(best.row.cells.filter((cell) => !isBlank(cell)).join(', '), 200);
  throw unreadable(`no row names a column ${clip(names.join(' or '), 300)}. Row ${best.row.line} has: ${found}`);
}

function takeRows(grid: Grid, header: GridRow, keys: Set<string>): Table {
  if (grid.fault) throw unreadable(grid.fault);
  const headerKey = (row: GridRow): string => row.cells.map(columnKey).join().replace(/,+$/, '');
  const ownKey = headerKey(header);
  // An export of several pages repeats its header.
  const isRepeat = (row: GridRow): boolean => header.cells.length > 1 && headerKey(row) === ownKey;
  const rows = grid.rows.filter((row) => row.line > header.line && !isRepeat(row));
  if (rows.length === 0) throw unreadable(`it has no rows below its header, which is row ${header.line}`);
  if (rows.length > BATCH_LIMITS.rows) throw unreadable(`it has more than ${BATCH_LIMITS.rows} rows. Split it`);
  const places = header.cells.flatMap((cell, at) =>
    !isBlank(cell) || rows.some(({ cells }) => !isBlank(cells[at])) ? [at] : [],
  );
  if (places.length > BATCH_LIMITS.columns) throw unreadable(`it has more than ${BATCH_LIMITS.columns} columns`);
  const used = places.filter((at) => keys.has(columnKey(header.cells[at] ?? '')));
  for (const row of rows) requireSound(grid, header, row, used);
  requireNoStrayRows(rows);
  return {
    columns: places.map((at) => header.cells[at]?.trim() ?? ''),
    rows: rows.map(({ line, cells }) => ({ line, cells: places.map((at) => cells[at] ?? '') })),
  };
}

function requireSound({ sheet, doubt }: Grid, header: GridRow, row: GridRow, used: number[]): void {
  const { line, cells } = row;
  // In a text file, a separator too many or too few moves every later value into the wrong column.
  if (sheet === undefined) {
    const named = header.cells.findLastIndex((cell) => !isBlank(cell)) + 1;
    const extra = cells.slice(named).find((cell) => !isBlank(cell));
    if (extra !== undefined) {
      const advice = 'Put quotes around a value that holds the separator, or name the column';
      throw unreadable(`row ${line} has a value beyond the header's last column: "${clip(extra, 60)}". ${advice}`);
    }
    if (cells.length < named) {
      const found = `row ${line} has ${cells.length} of the header's ${named} cells: "${clip(cells.join(', '), 80)}"`;
      throw unreadable(`${found}. Add the separators of its empty cells, or delete it if it is no row`);
    }
  }
  for (const at of used) {
    const problem = doubt?.(row, at);
    if (problem) throw unreadable(`in row ${line}, the cell under "${header.cells[at]}" ${problem}`);
  }
}
