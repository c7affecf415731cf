import { toAtomic, toDecimal } from '../base/amounts.ts';
import { ApiError } from './errors.ts';

/** Reads dollars as millionths. `name` is the option that the error blames. */
export function parseMicros(name: string, dollars: string | number): bigint {
  if (/^\d{1,9}(\.\d{1,6})?$/.test(String(dollars))) return toAtomic(String(dollars));
  throw new ApiError({
    code: 'invalid_request',
    message: `${name}: must be dollars, such as "0.50".`,
    detail: { field: name },
  });
}

/** One session may spend its share of a budget: `minutes` at `price` each. */
export interface Share {
  minutes: number;
  price: bigint;
  /** Returns how many minutes were paid for, once that is final. */
  paidMinutes?: () => Promise<number | undefined>;
}

/** Keeps one client under its total cap. A share is set aside before each session, and what is left returns after. */
export class Budget {
  readonly #cap: bigint;
  readonly #shares: Share[] = [];

  constructor(maxTotalUsd: string | number) {
    this.#cap = parseMicros('maxTotalUsd', maxTotalUsd);
  }

  async take(price: bigint, least: number, most: number): Promise<Share> {
    await Promise.all(this.#shares.map(settle));
    // Nothing is awaited from here on, so that racing hires cannot both take what is left.
    const left = this.#shares.reduce((rest, share) => rest - share.price * BigInt(share.minutes), this.#cap);
    const share = { price, minutes: Math.min(most, Number(left / price)) };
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

async function settle(share: Share): Promise<void> {
  // While the server cannot say what was paid, the whole share stays taken, and the next hire asks again.
  const paid = await share.paidMinutes?.().catch(() => undefined);
  if (paid === undefined) return;
  share.minutes = Math.min(share.minutes, paid);
  share.paidMinutes = undefined;
}
