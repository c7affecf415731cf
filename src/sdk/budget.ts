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
    const share = { price, signed: 0, minutes: 0 };
    await this.#settleAll(connection);
    this.#enlarge(share, least, most);
    this.#shares.push(share);
    return share;
  }

  /** Makes a share as large as it can, between `least` and `most` minutes. A share never shrinks while it is in use. */
  async grow(connection: Connection, share: Share, least: number, most: number): Promise<void> {
    await this.#settleAll(connection);
    this.#enlarge(share, least, most);
  }

  async #settleAll(connection: Connection): Promise<void> {
    await Promise.all(this.#shares.map((share) => settle(share, connection)));
  }

  /** Nothing is awaited here, so that racing calls cannot both take what is left. */
  #enlarge(share: Share, least: number, most: number): void {
    const others = this.#shares.filter((other) => other !== share);
    const left = others.reduce((rest, { price, minutes }) => rest - price * BigInt(minutes), this.#cap);
    const minutes = Math.min(most, Number(left / share.price));
    if (minutes < least) {
      const message =
        `This needs $${toDecimal(share.price * BigInt(least))}, and $${toDecimal(left)} of the total cap of $${toDecimal(this.#cap)} is ` +
        'free. Raise the cap, stop a session, or give each a smaller maxSpendUsd.';
      throw new ApiError({ code: 'session_cap_exceeded', message });
    }
    share.minutes = Math.max(share.minutes, minutes);
  }
}

async function settle(share: Share, connection: Connection): Promise<void> {
  // While the server cannot say what was paid, the whole share stays taken, and the next hire asks again.
  const paid = await share.paidMinutes?.(connection).catch(() => undefined);
  if (paid === undefined) return;
  share.minutes = Math.max(share.signed, Math.min(share.minutes, paid));
  share.paidMinutes = undefined;
}
