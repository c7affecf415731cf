import { formatRow } from '../base/table-row.ts';
import type { ActionReport } from './batch.ts';
import type { Table } from './observation.ts';

/** A reader who pays for each character gets this much of a table, and is told how to get the rest. */
const MAX_TABLE_CHARS = 12_000;

function describeTable({ columns, rows, count }: Table): string {
  const lines = [formatRow(columns)];
  let chars = 0;
  for (const row of rows) {
    const line = formatRow(row);
    chars += line.length + 1;
    if (chars > MAX_TABLE_CHARS) break;
    lines.push(line);
  }
  const hidden = count - (lines.length - 1);
  const advice = count === rows.length ? ' Give file to keep them all.' : '';
  return [...lines, ...(hidden > 0 ? [`-- ${hidden} more rows are not shown here.${advice} --`] : [])].join('\n');
}

export function describeReport({ note, table }: ActionReport): string {
  return [note, table && describeTable(table)].filter(Boolean).join('\n');
}

/** Gives each row as an object, by the names of its columns. */
export function toRecords({ columns, rows }: Pick<Table, 'columns' | 'rows'>): Record<string, string>[] {
  return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index] ?? ''])));
}

/** Gives a numbered line to each action of a batch that was done. */
export function describeReports(done: ActionReport[]): string {
  return done.map((report, index) => `${index + 1}. Done. ${describeReport(report)}`.trimEnd()).join('\n');
}
