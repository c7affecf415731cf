import { isOperator } from '../accounts/caller.ts';
import { AgentComputerError } from '../base/errors.ts';
import { HIRERS_PER_ADDRESS, type Subject } from '../moderation/rate-limits.ts';
import type { Hirer } from './plan-hire.ts';

/** How many sessions one account, paying wallet or network address may have open. */
export interface Quota extends Subject {
  most: number;
}

/** Counts open sessions, so that no one hirer can fill the service or its queue. Both methods throw `rate_limited`. */
export interface HirerLimits {
  check(quotas: Quota[]): Promise<void>;
  /** Counts one more session, and returns a function that uncounts it. */
  take(sessionId: string, quotas: Quota[]): Promise<() => void>;
  /** Uncounts the sessions of nodes that died. */
  sweep?(): Promise<void>;
}

/** The operator has no quota. The payer is known only once the payment is verified. */
export function listQuotas({ account, address }: Hirer, most: number, payer?: string | null): Quota[] {
  if (isOperator({ account })) return [];
  const quotas: Quota[] = address ? [{ kind: 'address', id: address, most: most * HIRERS_PER_ADDRESS }] : [];
  if (account) quotas.push({ kind: 'account', id: account.id, most });
  if (payer) quotas.push({ kind: 'payer', id: payer, most });
  return quotas;
}

export const quotaKey = ({ kind, id }: Quota): string => `${kind} ${id}`;

export function requireBelowQuotas(quotas: Quota[], countOpen: (quota: Quota) => number): void {
  const full = quotas.find((quota) => countOpen(quota) >= quota.most);
  if (!full) return;
  const message = `This ${full.kind} has ${full.most} sessions open, which is the most. End one first.`;
  throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
}

/** Counts in memory, for one process. */
export function localHirerLimits(): HirerLimits {
  const keysBySession = new Map<string, string[]>();
  const countOpen = (quota: Quota): number =>
    [...keysBySession.values()].filter((keys) => keys.includes(quotaKey(quota))).length;
  return {
    check: async (quotas) => requireBelowQuotas(quotas, countOpen),
    async take(sessionId, quotas) {
      requireBelowQuotas(quotas, countOpen);
      keysBySession.set(sessionId, quotas.map(quotaKey));
      return () => keysBySession.delete(sessionId);
    },
  };
}
