import { stringify } from 'csv-stringify/sync';
import { toRecords } from '../../../protocol/action-reports.ts';
import type { Table } from '../../../protocol/observation.ts';

const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const AMOUNT = /^[+-]?\p{Sc}?[\d.,' ]*(e[+-]?\d+)?%?$/u;

/** Writes rows as JSON or CSV, by the file's name. `defused` counts the cells that a spreadsheet would have run. */
export function writeRowFile(
  name: string,
  table: Pick<Table, 'columns' | 'rows'>,
): { bytes: Uint8Array; defused: number } {
  if (/\.json$/i.test(name))
    return { bytes: Buffer.from(`${JSON.stringify(toRecords(table), null, 2)}\n`), defused: 0 };
  let defused = 0;
  const asText = (cell: string): string => {
    if (!FORMULA.test(cell) || AMOUNT.test(cell)) return cell;
    defused += 1;
    return `'${cell}`;
  };
  const rows = [table.columns, ...table.rows].map((row) => row.map(asText));
  return { bytes: Buffer.from(stringify(rows, { record_delimiter: 'windows', quoted_match: /[\r\n]/ })), defused };
}
