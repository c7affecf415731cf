import { cached } from './cached.ts';
import { greatest, least } from './coins.ts';
import type { SolanaRpc } from './solana-rpc.ts';

export const LAMPORTS_PER_SIGNATURE = 5000n;
/** The most that the operator pays for one transaction's priority. */
export const MAX_PRIORITY_LAMPORTS = 10_000n;
/** A transfer under Token-2022 and a memo fit in this with room to spare. */
export const PAYMENT_UNITS = 30_000;

const FRESH_MS = 30_000;
/** Nodes quote 0 on all but the busiest days, and a transaction that offers nothing is the first to be dropped. */
const LEAST_PRICE = 10_000n;
/** After a transaction was not confirmed in time, the next ones bid the ceiling for this long. */
const EAGER_MS = 300_000;

export interface SolanaFees {
  /** Returns what to bid, in millionths of a lamport for each compute unit. */
  readPrice(units: number): Promise<bigint>;
  noteUnconfirmed(): void;
}

export function priorityFee(units: number, price: bigint): bigint {
  return (BigInt(units) * price + 999_999n) / 1_000_000n;
}

export function watchSolanaFees({ client, clock, isLocal }: SolanaRpc): SolanaFees {
  let eagerUntil = 0;
  const quote = cached(clock, async () => {
    const prices = (await client.getRecentPrioritizationFees([]).send()).map((slot) => slot.prioritizationFee);
    const sorted = prices.toSorted((one, other) => Number(one - other));
    return greatest(LEAST_PRICE, sorted[Math.floor(sorted.length * 0.75)] ?? 0n);
  });
  return {
    async readPrice(units) {
      if (isLocal) return 1n;
      const ceiling = (MAX_PRIORITY_LAMPORTS * 1_000_000n) / BigInt(units);
      return clock.now() < eagerUntil ? ceiling : least(ceiling, await quote(FRESH_MS));
    },
    noteUnconfirmed() {
      eagerUntil = clock.now() + EAGER_MS;
    },
  };
}
