import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { BatchRow, RowBatch } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Button, DangerButton } from '../ui/buttons.tsx';
import { Select } from '../ui/forms.tsx';
import { Item, ListCard } from '../ui/layout.tsx';
import { ROW_STATES } from './batch-marks.tsx';

const ROWS_PER_PAGE = 25;
const MAX_CELL_CHARS = 80;
const MAX_CELLS = 8;

interface Props {
  batch: RowBatch;
  onChange(): void;
}

function describeValues(pairs: [string, unknown][]): string[] {
  return pairs.slice(0, MAX_CELLS).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${name}: ${text.length > MAX_CELL_CHARS ? `${text.slice(0, MAX_CELL_CHARS)}…` : text}`;
  });
}

function Row({ batch, row, onChange }: Props & { row: BatchRow }): VNode {
  const { state, cells, summary, output, failure, sessionId, seq } = row;
  const [label, tone] = ROW_STATES[state];
  const isTroubled = state === 'failed' || state === 'unknown';
  const given = describeValues(batch.columns.flatMap(({ name, param }, at) => (param ? [[name, cells[at]]] : [])));
  const read = typeof output === 'object' && output ? describeValues(Object.entries(output)).join(' · ') : '';
  const retry = () =>
    call('POST /api/batches/:id/retry', { id: batch.id, json: { rows: [row.row], unknown: state === 'unknown' } }).then(
      onChange,
    );
  return (
    <Item name={`Row ${row.row}`} details={given} text={isTroubled ? summary : read || summary}>
      {sessionId && (
        <Link href={state === 'running' ? `/live/${sessionId}` : `/live/${sessionId}?at=${seq}`}>
          {state === 'running' ? 'Watch' : failure ? `Replay at step ${failure.step}` : 'Replay'}
        </Link>
      )}
      {batch.endedAt && state === 'failed' && (
        <Button label="Retry" aria-label={`Retry row ${row.row}`} onPress={retry} />
      )}
      {batch.endedAt && state === 'unknown' && (
        <DangerButton label="Enter again" of={`row ${row.row}`} onPress={retry} />
      )}
      <span class={`badge ${tone}`}>{label}</span>
    </Item>
  );
}

export function RowsCard({ batch, onChange }: Props): VNode {
  const [state, setState] = useState('');
  const query = { state: state || undefined, limit: ROWS_PER_PAGE };
  const load = (cursor?: string) => call('GET /api/batches/:id/rows', { id: batch.id, query: { ...query, cursor } });
  const rows = usePaged('rows', load, state);
  useEffect(rows.reload, [JSON.stringify(batch.counts), batch.status]);
  const states = Object.entries(ROW_STATES).map(([value, [text]]): [string, string] => [value, text]);
  return (
    <ListCard
      title="Rows"
      hint="They are numbered as in the file."
      aside={<Select label="Show" options={[['', 'All'], ...states]} onChange={setState} />}
      loaded={rows}
      row={(row) => <Row key={row.row} batch={batch} row={row} onChange={onChange} />}
      empty="No row is in this state."
    />
  );
}
