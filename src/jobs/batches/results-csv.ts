import { csvCell } from '../../commerce/spend-csv.ts';
import type { BatchRow } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import { listRows } from './describe.ts';
import { type BatchRecord, readColumns } from './records.ts';

type Deps = Pick<Dependencies, 'db' | 'sealer'>;

const PAGE = 200;
const MAX_OUTPUT_COLUMNS = 200;
const NEGATIVE_NUMBER = /^-\d+(\.\d+)?$/;

/** Yields a batch's rows with their outcomes, as RFC 4180 lines that a spreadsheet takes no formula from. */
export async function* resultsCsv(deps: Deps, record: BatchRecord): AsyncGenerator<string> {
  const inputs = readColumns(deps, record).map(({ name }) => name);
  const found = new Set<string>();
  for await (const { output } of eachRow(deps, record.id))
    for (const name of Object.keys(toFields(output))) found.add(name);
  // Outputs that have too many names to be columns go into one, as JSON.
  const outputs = found.size > MAX_OUTPUT_COLUMNS ? undefined : [...found];
  const added = ['outcome', 'failure', 'summary', ...(outputs ?? ['output']), 'files', 'session'];
  const [first = '', ...rest] = nameApart(['row', ...added], inputs);
  yield `\uFEFF${formatLine([first, ...inputs, ...rest])}`;
  for await (const { row, cells, state, failure, summary, output, files, sessionId } of eachRow(deps, record.id)) {
    const fields = new Map(Object.entries(toFields(output)));
    const read = outputs?.map((name) => fields.get(name)) ?? [output];
    yield formatLine([row, ...cells, state, failure?.kind, summary, ...read, files?.join('\n'), sessionId]);
  }
}

function formatLine(values: unknown[]): string {
  const texts = values.map((value) => (typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '')));
  return `${texts.map((text) => (NEGATIVE_NUMBER.test(text) ? text : csvCell(text))).join(',')}\r\n`;
}

async function* eachRow(deps: Deps, batchId: string): AsyncGenerator<BatchRow> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: BatchRow[] = await listRows(deps, batchId, { after, limit: PAGE });
    yield* rows;
    after = rows[PAGE - 1]?.row;
  }
}

function toFields(output: unknown): object {
  if (output === undefined || output === null) return {};
  return typeof output === 'object' && !Array.isArray(output) ? output : { output };
}

/** The table's own columns keep their names, and one of ours that would repeat a name gets a number. */
function nameApart(names: string[], inputs: string[]): string[] {
  const taken = new Set(inputs.map((name) => name.toLowerCase()));
  return names.map((name) => {
    let free = name;
    for (let number = 2; taken.has(free.toLowerCase()); number++) free = `${name}_${number}`;
    taken.add(free.toLowerCase());
    return free;
  });
}
