import { toAtomic, USD_DECIMALS } from '../base/amounts.ts';
import { formatClock } from '../embed/element/wording.ts';
import type { AgentProfile } from '../protocol/agent.ts';
import type { Session } from '../sdk/index.ts';

export const TIERS: Record<Session['tier'], string> = { browser: 'Browser', desktop: 'Desktop' };

export const DRIVERS: Record<Session['drivenBy'], string> = {
  model: 'AI model',
  playbook: 'Playbook, not AI',
  caller: 'Driven by the hirer',
};

export function titleOf({ task, drivenBy, tier }: Pick<Session, 'task' | 'drivenBy' | 'tier'>): string {
  return task ?? (drivenBy === 'playbook' ? 'A playbook' : `A ${tier} session`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatElapsed(
  { startedAt, endedAt }: Pick<Session, 'startedAt'> & Partial<Session>,
  now: number,
): string {
  const end = endedAt ? Date.parse(endedAt) : now;
  return formatClock(startedAt ? end - Date.parse(startedAt) : 0);
}

export function formatTime(time: string): string {
  const isThisYear = new Date(time).getFullYear() === new Date().getFullYear();
  const day = { year: isThisYear ? undefined : 'numeric', month: 'short', day: 'numeric' } as const;
  return new Date(time).toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
}

export function formatFileSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Reads what a person typed, such as ".5" or "1.50", as millionths. The errors are written to be shown. */
export function parseAmount(text: string): bigint {
  const [, whole = '', fraction = ''] = /^(\d*)(?:\.(\d*))?$/.exec(text.trim()) ?? [];
  if (!whole && !fraction) throw new Error(`"${text}" is not an amount. Write it like 1.50.`);
  if (fraction.length > USD_DECIMALS) throw new Error(`An amount has at most ${USD_DECIMALS} decimals.`);
  return toAtomic(`${whole}.${fraction}`);
}

export function describeLifetime({ createdAt, expiresAt }: { createdAt: string; expiresAt: string | null }): unknown[] {
  return [`made ${formatTime(createdAt)}`, expiresAt && `expires ${formatTime(expiresAt)}`];
}

export function describeScore({ count, average }: AgentProfile['feedback']): string {
  return average === null ? 'No score yet' : `${Math.round(average)} of 100, from ${counted(count, 'hire')}`;
}
