import type { Job, Run } from '../../sdk/index.ts';
import { counted, formatTime } from '../format.ts';
import type { Tone } from '../ui/states.tsx';

export const JOBS_HINT = 'Work that runs on a schedule or from a webhook, with nobody watching.';

export const RUN_BADGES: Record<Run['status'], [text: string, tone: Tone | 'live']> = {
  waiting: ['Waiting', 'plain'],
  running: ['Running', 'live'],
  succeeded: ['Done', 'good'],
  failed: ['Failed', 'bad'],
  stopped: ['Stopped', 'plain'],
  missed: ['Missed', 'warn'],
};

export function describeSpend({ minutesBilled, spentUsd, testMoney }: Job['recent'] | Run): string {
  const money = Number(spentUsd) > 0 ? `$${spentUsd}${testMoney ? ' of test money' : ''}` : 'no charge';
  return `${counted(minutesBilled, 'minute')}, ${money}`;
}

export function describeRecent({ recent }: Job): string {
  const others = [recent.failed > 0 && `${recent.failed} failed`, recent.missed > 0 && `${recent.missed} missed`];
  return [`${recent.succeeded} done`, ...others].filter(Boolean).join(', ');
}

/** The time is the visitor's own, like every other on the site. */
export function describeNextRun({ paused, nextRunAt, hookUrl }: Job): string {
  if (paused) return 'None while it is paused';
  if (nextRunAt) return formatTime(nextRunAt);
  return hookUrl ? 'When its webhook is called' : 'When you start it';
}
