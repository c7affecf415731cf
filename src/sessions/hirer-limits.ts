import { AgentComputerError } from '../base/errors.ts';

/** One account, paying wallet or network address, and how many sessions it may have open. */
export interface Quota {
  who: string;
  most: number;
}

/** Counts open sessions, so that no one hirer can fill the service or its queue. Both throw `rate_limited`. */
export interface HirerLimits {
  check(quotas: Quota[]): Promise<void>;
  /** Returns the way to give the places back. */
  take(sessionId: string, quotas: Quota[]): Promise<() => Promise<void>>;
}

export function requireBelowQuotas(quotas: Quota[], openOf: (who: string) => number): void {
  const full = quotas.find(({ who, most }) => openOf(who) >= most);
  if (!full) return;
  const message = `This ${full.who.split(' ')[0]} has ${full.most} sessions open, which is the most. End one first.`;
  throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
}

/** For one process. */
export function localHirerLimits(): HirerLimits {
  const open = new Map<string, number>();
  const openOf = (who: string): number => open.get(who) ?? 0;

  function add(quotas: Quota[], change: number): void {
    for (const { who } of quotas) {
      const count = openOf(who) + change;
      if (count > 0) open.set(who, count);
      else open.delete(who);
    }
  }

  return {
    check: async (quotas) => requireBelowQuotas(quotas, openOf),
    async take(_, quotas) {
      requireBelowQuotas(quotas, openOf);
      add(quotas, 1);
      return async () => add(quotas, -1);
    },
  };
}
