import { AgentComputerError } from '../protocol/errors.ts';

/** One account, paying wallet or network address, and how many sessions it may have open. */
export interface Quota {
  who: string;
  most: number;
}

/** Counts open sessions, so that no one hirer can fill the node or its queue. */
export class HirerLimits {
  readonly #open = new Map<string, number>();

  check(quotas: Quota[]): void {
    const full = quotas.find(({ who, most }) => (this.#open.get(who) ?? 0) >= most);
    if (!full) return;
    const message = `This ${full.who.split(' ')[0]} has ${full.most} sessions open, which is the most. End one first.`;
    throw new AgentComputerError('rate_limited', message, { retryAfterS: 5 });
  }

  /** Returns the way to give the places back. */
  take(quotas: Quota[]): () => void {
    this.check(quotas);
    this.#add(quotas, 1);
    return () => this.#add(quotas, -1);
  }

  #add(quotas: Quota[], change: number): void {
    for (const { who } of quotas) {
      const count = (this.#open.get(who) ?? 0) + change;
      if (count > 0) this.#open.set(who, count);
      else this.#open.delete(who);
    }
  }
}
