import type { Session } from '../sdk/index.ts';

export const TIERS: Record<Session['tier'], string> = { browser: 'Browser', desktop: 'Desktop' };

const DRIVERS: Record<Session['drivenBy'], string> = {
  model: 'AI model',
  playbook: 'Playbook, not AI',
  caller: 'Driven by the hirer',
};

export const driverOf = ({ drivenBy }: Pick<Session, 'drivenBy'>): string => DRIVERS[drivenBy];

export function titleOf({ task, drivenBy, tier }: Pick<Session, 'task' | 'drivenBy' | 'tier'>): string {
  return task ?? (drivenBy === 'playbook' ? 'A playbook' : `A ${tier} session`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** As a stopwatch shows it. */
export function formatElapsed(
  { startedAt, endedAt }: Pick<Session, 'startedAt'> & Partial<Session>,
  now: number,
): string {
  const end = endedAt ? Date.parse(endedAt) : now;
  const seconds = startedAt ? Math.max(0, Math.floor((end - Date.parse(startedAt)) / 1000)) : 0;
  const two = (part: number): string => String(Math.floor(part) % 60).padStart(2, '0');
  if (seconds < 3600) return `${Math.floor(seconds / 60)}:${two(seconds)}`;
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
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

export function networkName(network: string): string {
  return network.startsWith('solana:') ? 'Solana' : 'Base';
}

/** Exact: `toAtomic('1.5', 6)` is "1500000". Throws, in words, on what is not such an amount. */
export function toAtomic(text: string, decimals: number): string {
  const [, whole = '', fraction = ''] = /^(\d*)(?:\.(\d*))?$/.exec(text.trim()) ?? [];
  if (!whole && !fraction) throw new Error(`"${text}" is not an amount. Write it like 1.50.`);
  if (fraction.length > decimals) throw new Error(`An amount has at most ${decimals} decimals.`);
  return String(BigInt(whole + fraction.padEnd(decimals, '0')));
}
