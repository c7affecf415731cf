import { toDecimal } from '../base/amounts.ts';
import type { Connection } from './connection.ts';
import { ApiError } from './errors.ts';

/** One session may spend its share of a budget: `minutes` at `price` each. */
export interface Share {
  minutes: number;
  price: bigint;
  /** The minutes that this client has signed payments for. They never return to the budget. */
  signed: number;
  /** Returns how many minutes were paid for, once that is final. */
  paidMinutes?: (connection: Connection) => Promise<number | undefined>;
}

/** Keeps one client under its total cap. A share is set aside before each session, and what is left returns after. */
export class Budget {
  readonly #cap: bigint;
  readonly #shares: Share[] = [];

  constructor(cap: bigint) {
    this.#cap = cap;
  }

  async take(connection: Connection, price: bigint, least: number, most: number): Promise<Share> {
    await Promise.all(this.#shares.map((share) => settle(share, connection)));
    // Nothing is awaited from here on, so that racing hires cannot both take what is left.
    const left = this.#shares.reduce((rest, share) => rest - share.price * BigInt(share.minutes), this.#cap);
    const share = { price, signed: 0, minutes: Math.min(most, Number(left / price)) };
    if (share.minutes < least) {
      const message =
        `This needs $${toDecimal(price * BigInt(least))}, and $${toDecimal(left)} of the total cap of $${toDecimal(this.#cap)} is ` +
        'free. Raise the cap, stop a session, or give each a smaller maxSpendUsd.';
      throw new ApiError({ code: 'session_cap_exceeded', message });
    }
    this.#shares.push(share);
    return share;
  }
}

async function settle(share: Share, connection: Connection): Promise<void> {
  // While the server cannot say what was paid, the whole share stays taken, and the next hire asks again.
  const paid = await share.paidMinutes?.(connection).catch(() => undefined);
  if (paid === undefined) return;
  share.minutes = Math.max(share.signed, Math.min(share.minutes, paid));
  share.paidMinutes = undefined;
}
