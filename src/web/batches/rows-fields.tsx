import type { VNode } from 'preact';
import type { BatchInput, HireInput } from '../../sdk/index.ts';
import { Input, type ReadField } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';

const MAX_MB = 20;
const MAX_PARALLEL = 16;

/** The part of the hire form that makes the hire a batch. */
export function RowsFields({ file, onFile }: { file: File | undefined; onFile(file: File | undefined): void }): VNode {
  return (
    <Card title="Once for each row" hint="Add a spreadsheet to run the job for each of its rows, on the same computer.">
      <Input
        label="File of rows"
        hint="CSV or XLSX. A column fills the parameter, or the {{name}} in the task, that it is named like."
        type="file"
        accept=".csv,.tsv,.txt,.xlsx"
        onChange={({ currentTarget }) => onFile(currentTarget.files?.[0])}
      />
      {file && (
        <>
          <div class="halves">
            <Input
              label="Computers at once"
              name="parallel"
              type="number"
              required
              min={1}
              max={MAX_PARALLEL}
              defaultValue={1}
            />
            <Input label="Columns to ignore" name="ignore-columns" placeholder="None, or names with commas" />
            {/\.xlsx$/i.test(file.name) && <Input label="Sheet" name="sheet" placeholder="The one with the columns" />}
          </div>
          <p class="hint">The time limit below is for each row, and the spending cap is for the whole batch.</p>
        </>
      )}
    </Card>
  );
}

/** `defaults` are the playbook's. A parameter's field that was left as it was makes way for a column. */
export function toBatchRequest(
  { visibility, keepAlive, params = {}, payWith: _payWith, ...hire }: HireInput,
  read: ReadField,
  file: File,
  defaults: Record<string, string | null> = {},
): BatchInput {
  if (file.size > MAX_MB * 2 ** 20) throw new Error(`${file.name} is over ${MAX_MB} MB, which is the limit.`);
  if (visibility === 'public' || keepAlive)
    throw new Error('A batch is private, and ends with its last row. Untick "Public" and "Stay for follow-ups".');
  return {
    ...hire,
    params: Object.fromEntries(Object.entries(params).filter(([name, value]) => value !== (defaults[name] ?? ''))),
    rows: { name: file.name, content: file, sheet: read('sheet') },
    ignoreColumns: read('ignore-columns')
      ?.split(',')
      .map((name) => name.trim()),
    parallel: Number(read('parallel')),
  };
}
