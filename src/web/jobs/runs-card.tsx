import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Run } from '../../sdk/index.ts';
import { connect } from '../api.ts';
import { formatTime } from '../format.ts';
import { usePaged } from '../loading.ts';
import { Link } from '../navigation.tsx';
import { Choice } from '../ui/forms.tsx';
import { Item, ListCard } from '../ui/layout.tsx';
import { describeSpend, RUN_BADGES } from './wording.ts';

const TRIGGERS = { cron: 'By the schedule', hook: 'By the webhook', manual: 'By hand' };
const FILTERS = { all: 'All', failed: 'Failed', missed: 'Missed' };

function findLink({ status, batchId, sessionId, seq, failure }: Run): [text: string, href: string] | undefined {
  if (batchId) return ['See the rows', `/batches/${batchId}`];
  if (!sessionId) return undefined;
  if (status === 'running') return ['Watch', `/live/${sessionId}`];
  if (seq === null) return ['Replay', `/live/${sessionId}`];
  return [failure ? `Replay at step ${failure.step}` : 'Replay the failure', `/live/${sessionId}?at=${seq}`];
}

function row(run: Run): VNode {
  const { id, number, status, count, trigger, dueAt, startedAt, endedAt, reason } = run;
  const [text, tone] = RUN_BADGES[status];
  const link = findLink(run);
  const details = [`Run ${number}`, TRIGGERS[trigger], startedAt && endedAt && describeSpend(run)];
  return (
    <Item key={id} name={formatTime(dueAt)} details={details} text={reason}>
      <div class="row">
        <span class={`badge ${tone}`}>{count > 1 ? `${text} ${count} times` : text}</span>
        {link && (
          <Link href={link[1]} class="button">
            {link[0]}
          </Link>
        )}
      </div>
    </Item>
  );
}

/** Loads again whenever `version` changes. */
export function RunsCard({ id, version }: { id: string; version: number }): VNode {
  const [filter, setFilter] = useState<keyof typeof FILTERS>('all');
  const status = filter === 'all' ? undefined : filter;
  const runs = usePaged('runs', (cursor) => connect().getJob(id).runs({ status, cursor, limit: 20 }), filter);
  useEffect(runs.reload, [version]);
  return (
    <ListCard
      title="Runs"
      aside={<Choice label="Which runs" value={filter} options={FILTERS} onChange={setFilter} />}
      loaded={runs}
      row={row}
      empty={status ? `No run has ${status === 'missed' ? 'been missed' : 'failed'}.` : 'It has not run yet.'}
    />
  );
}
