import { BoundedMap } from '../../base/bounded-map.ts';
import { cached } from './cached.ts';
import { greatest, least } from './coins.ts';
import type { EvmRpc } from './evm-rpc.ts';

const HISTORY_BLOCKS = 5;
const FRESH_MS = 10_000;
/** The tip that Base's own nodes suggest on a quiet chain: 0.001 gwei. */
const LEAST_TIP = 1_000_000n;
/** A stuck transaction's tip doubles until it is this many times the market's. */
const MAX_TIP_FACTOR = 8n;
const MAX_REMEMBERED = 1000;

/** In wei for each unit of gas. */
export interface Market {
  baseFee: bigint;
  tip: bigint;
}

export interface Bid {
  maxFeePerGas: bigint;
  maxPriorityFeePerGas: bigint;
}

export interface EvmFees {
  /** `block` is a recent block's number. */
  read(maxAgeMs?: number): Promise<Market & { block: bigint }>;
  /** What the last transaction paid to be published on Ethereum. No transaction can put a limit on this. */
  l1Fee: bigint;
  /** What the operator's recent transactions paid in all, by hash. */
  paid: Map<string, bigint>;
}

export function watchFees({ client, clock }: EvmRpc): EvmFees {
  const read = cached(clock, async () => {
    const history = await client.getFeeHistory({ blockCount: HISTORY_BLOCKS, rewardPercentiles: [25] });
    // A tip that any recent block took will do, so that one block of eager bidders does not set the price.
    const [first = 0n, ...others] = history.reward?.flat() ?? [];
    const tip = greatest(LEAST_TIP, others.reduce(least, first));
    return { block: history.oldestBlock, baseFee: history.baseFeePerGas.at(-1) ?? 0n, tip };
  });
  return { read: (maxAgeMs = FRESH_MS) => read(maxAgeMs), l1Fee: 0n, paid: new BoundedMap(MAX_REMEMBERED) };
}

export const priceOf = ({ baseFee, tip }: Market): bigint => baseFee + tip;

export function isUnderpriced(bid: Bid, market: Market): boolean {
  return bid.maxFeePerGas < priceOf(market) || bid.maxPriorityFeePerGas < market.tip;
}

/** Bids with room for the base fee to double. Returns undefined if the market's price is above the ceiling. */
export function firstBid(market: Market, ceiling: bigint): Bid | undefined {
  if (priceOf(market) > ceiling) return undefined;
  return { maxFeePerGas: least(ceiling, 2n * market.baseFee + market.tip), maxPriorityFeePerGas: market.tip };
}

/** Returns a bid that nodes take in place of `earlier`, or undefined if none under the ceiling meets the market. */
export function higherBid(earlier: Bid, market: Market, ceiling: bigint): Bid | undefined {
  // Nodes want both numbers to rise by a tenth.
  const above = (wei: bigint): bigint => wei + wei / 8n + 1n;
  const eager = least(2n * earlier.maxPriorityFeePerGas, MAX_TIP_FACTOR * market.tip);
  const tip = [market.tip, eager, above(earlier.maxPriorityFeePerGas)].reduce(greatest);
  const needed = [priceOf(market), tip, above(earlier.maxFeePerGas)].reduce(greatest);
  if (needed > ceiling) return undefined;
  return { maxFeePerGas: greatest(needed, least(ceiling, 2n * market.baseFee + tip)), maxPriorityFeePerGas: tip };
}

/** Whether a higher tip could still help a transaction that meets the market and is not included. */
export const mayTipMore = (bid: Bid, market: Market): boolean => bid.maxPriorityFeePerGas < MAX_TIP_FACTOR * market.tip;
