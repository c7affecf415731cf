import type { VNode } from 'preact';
import type { RowBatch } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Item, ListCard } from '../ui/layout.tsx';
import { BatchBadge, describeCounts, describeSpending } from './batch-marks.tsx';

function row(batch: RowBatch): VNode {
  const name = <Link href={`/batches/${batch.id}`}>{batch.name}</Link>;
  return (
    <Item
      key={batch.id}
      name={name}
      details={[describeCounts(batch), describeSpending(batch), formatTime(batch.createdAt)]}
    >
      <BatchBadge batch={batch} />
    </Item>
  );
}

export function BatchesCard(): VNode {
  const batches = usePaged('batches', (cursor) => call('GET /api/batches', { query: { cursor, limit: 20 } }));
  const start = (
    <Link href="/hire" class="button">
      Start a batch
    </Link>
  );
  return (
    <ListCard
      title="Batches"
      hint="A playbook or a task, run once for each row of a spreadsheet."
      aside={start}
      loaded={batches}
      row={row}
      empty="There is none yet. To start one, add a file of rows when you hire."
    />
  );
}
