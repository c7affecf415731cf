import { AgentComputerError, invalidField } from '../../base/errors.ts';
import type { Documents } from '../../documents/documents.ts';
import type { Table } from '../../documents/tables/table.ts';
import { BATCH_LIMITS, type BatchRows } from '../../protocol/row-batch.ts';

/** Reads a batch's rows, from a file or from objects. `names` are what a file's header is known by. */
export async function loadTable(documents: Documents, rows: BatchRows, names: string[]): Promise<Table> {
  const table = Array.isArray(rows) ? fromObjects(rows) : await fromFile(documents, rows, names);
  let chars = 0;
  for (const { line, cells } of table.rows) {
    const at = cells.findIndex(({ length }) => length > BATCH_LIMITS.cellChars);
    if (at >= 0)
      throw tooLarge(`In row ${line}, "${table.columns[at]}" has over ${BATCH_LIMITS.cellChars} characters.`);
    chars += cells.reduce((sum, { length }) => sum + length, 0);
  }
  if (chars > BATCH_LIMITS.chars) throw tooLarge(`The rows have over ${BATCH_LIMITS.chars} characters. Split them.`);
  return table;
}

function fromFile(documents: Documents, file: Exclude<BatchRows, unknown[]>, names: string[]): Promise<Table> {
  const { name, text, base64 = '', sheet } = file;
  const bytes = text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text);
  return documents.readTable(name, bytes, { names, sheet });
}

function fromObjects(objects: Extract<BatchRows, unknown[]>): Table {
  const columns = [...new Set(objects.flatMap(Object.keys))];
  if (columns.length > BATCH_LIMITS.columns) throw tooLarge(`The rows have over ${BATCH_LIMITS.columns} columns.`);
  const rows = objects.map((object, index) => {
    const missing = columns.find((name) => !Object.hasOwn(object, name));
    if (missing !== undefined)
      throw invalidField(`rows.${index}`, `lacks "${missing}", which other rows have. Give "" for an empty cell.`);
    return { line: index + 1, cells: columns.map((name) => String(object[name] ?? '')) };
  });
  return { columns, rows };
}

const tooLarge = (message: string): AgentComputerError => new AgentComputerError('too_large', message);
