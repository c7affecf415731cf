import type { VNode } from 'preact';
import type { BatchRow, RowBatch } from '../../sdk/index.ts';
import { counted } from '../format.ts';
import type { Tone } from '../ui/states.tsx';

export const ROW_STATES: Record<BatchRow['state'], [string, Tone | 'live']> = {
  waiting: ['Waiting', 'plain'],
  running: ['Running', 'live'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  unknown: ['Unknown', 'warn'],
};

function badgeOf({ status, outcome, needsHuman }: RowBatch): [string, Tone | 'live'] {
  if (needsHuman.length > 0) return ['Needs a person', 'warn'];
  if (status === 'running' || status === 'stopping') return [status === 'running' ? 'Running' : 'Stopping', 'live'];
  if (status === 'stopped') return ['Stopped', outcome === 'failed' ? 'bad' : 'plain'];
  return outcome === 'succeeded' ? ['Done', 'good'] : ['Not all done', 'bad'];
}

export function BatchBadge({ batch }: { batch: RowBatch }): VNode {
  const [text, tone] = badgeOf(batch);
  return <span class={`badge ${tone}`}>{text}</span>;
}

export function describeCounts({ counts }: RowBatch): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([state, count]) => `${count.toLocaleString('en')} ${state}`).join(', ');
}

export function describeSpending({ spentUsd, minutesBilled, testMoney }: RowBatch): string {
  const minutes = counted(minutesBilled, 'minute');
  return Number(spentUsd) === 0 ? minutes : `$${spentUsd}${testMoney ? ' of test money' : ''} for ${minutes}`;
}
