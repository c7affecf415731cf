import { CsvError, parse } from 'csv-parse/sync';
import { requireFewCells } from '../limits.ts';
import { type Grid, type GridRow, isBlank } from './grid.ts';

const SEPARATORS = [',', ';', '\t', '|'];
/** Text has no NUL, so this leaves each line whole, as a spreadsheet saves a single column. */
const NO_SEPARATOR = '\0';
/** Excel reads this first line as the name of the separator, and does not show it. */
const SEPARATOR_LINE = /^"?sep=(.)"?(?:\r\n|\r|\n)/i;

export interface TextGrid extends Grid {
  /** Reads all the rows, where the grid has only the first ones. */
  readAll(header: GridRow): Grid;
}

/** Divides the first rows of a text by each separator. The header decides which of them is right. */
export function listTextGrids(whole: string, firstRows: number): TextGrid[] {
  const [declaration = '', declared] = SEPARATOR_LINE.exec(whole) ?? [];
  const text = whole.slice(declaration.length);
  return (declared ? [declared] : [...SEPARATORS, NO_SEPARATOR]).map((separator) => ({
    ...divide(text, { separator, most: firstRows }),
    readAll: ({ cells }) =>
      divide(text, {
        separator: cells.length === 1 ? NO_SEPARATOR : separator,
        // A space after each separator of the header is the file's style, and no part of its values.
        isPadded: cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(' ')),
      }),
  }));
}

interface Dialect {
  separator: string;
  most?: number;
  isPadded?: boolean;
}

function divide(text: string, { separator, most = Number.POSITIVE_INFINITY, isPadded }: Dialect): Grid {
  const rows: GridRow[] = [];
  let line = 0;
  let cellCount = 0;
  const enough = new Error('enough rows');
  const unclosed = new Error('a quote is not closed');
  function keep(cells: string[], { raw = '' }: { raw?: string | undefined }): null {
    // The parser gives a stray quote back as text, with all the rows that it swallowed before the next quote.
    if (!raw.includes('"""') && cells.some((cell) => /^".*[\r\n]/s.test(cell))) throw unclosed;
    line++;
    if (cells.every(isBlank)) return null;
    cellCount += cells.length;
    requireFewCells(cellCount);
    if (rows.push({ line, cells }) >= most) throw enough;
    return null;
  }
  try {
    parse(text, {
      delimiter: separator,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      // A quote inside a value, as in 27" screen, is text.
      relax_quotes: true,
      ltrim: isPadded,
      raw: true,
      on_record: (entry, context) => keep((entry as unknown as { record: string[] }).record, context),
    });
  } catch (error) {
    if (error instanceof CsvError || error === unclosed)
      return { rows, fault: `row ${line + 1} opens a quote that is never closed` };
    if (error !== enough) throw error;
  }
  return { rows };
}
