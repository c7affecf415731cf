import { type Hex, parseTransaction } from 'viem';
import { greatest } from './coins.ts';
import { type Bid, firstBid, higherBid, isUnderpriced, type Market, mayTipMore, priceOf } from './evm-fees.ts';
import type { Outgoing } from './outbox.ts';

/** A transaction that is not in a block after this long has been dropped or outbid. */
export const OVERDUE_MS = 5000;
/** One that was in a block is only broadcast again for this long, so that it keeps the hash that the ledger has. */
export const WATCH_MS = 60_000;
/** One that holds up others, and cannot be raised, is cancelled after this long even if its fee looks right. */
const BLOCKING_MS = 20_000;
export const EMPTY_GAS = 21_000n;

export interface Call {
  to: Hex;
  data: Hex;
  gas: bigint;
}

export type Repair =
  | { action: 'wait' }
  | { action: 'repeat'; raw: Hex }
  | { action: 'raise'; call: Call; bid: Bid }
  /** Spends the nonce on an empty transaction. */
  | { action: 'cancel'; bid: Bid };

function readVersion(raw: Hex): { call: Call; bid: Bid } {
  const { to, data = '0x', gas = 0n, maxFeePerGas = 0n, maxPriorityFeePerGas = 0n } = parseTransaction(raw);
  return { call: { to: to as Hex, data, gas }, bid: { maxFeePerGas, maxPriorityFeePerGas } };
}

export const isCancellation = (raw: Hex): boolean => readVersion(raw).call.data === '0x';

function canLand({ versions, maxCost, expiresAt }: Outgoing, market: Market, now: number): boolean {
  const raw = versions.at(-1);
  return !!raw && !isCancellation(raw) && now < expiresAt && readVersion(raw).call.gas * priceOf(market) <= maxCost;
}

/**
 * Decides what to do about a nonce that the chain has not passed. `stuck` has no version if the nonce is a gap, `behind`
 * are those that wait for it, and `isFirst` says that it waits for none itself.
 */
export function planRepair(stuck: Outgoing, behind: Outgoing[], isFirst: boolean, market: Market, now: number): Repair {
  const ageMs = now - stuck.changedAt;
  if (ageMs < OVERDUE_MS) return { action: 'wait' };
  const waiting = behind.filter((other) => canLand(other, market, now));
  // Clearing the way is worth as much as the most valuable transaction that it lets through.
  const cancelCeiling = waiting.map(({ maxCost }) => maxCost).reduce(greatest, stuck.maxCost) / EMPTY_GAS;
  const raw = stuck.versions.at(-1);
  if (!raw) {
    const bid = firstBid(market, cancelCeiling);
    return bid ? { action: 'cancel', bid } : { action: 'wait' };
  }
  const repeat = { action: 'repeat', raw } as const;
  if (stuck.isLanded && ageMs < WATCH_MS) return repeat;

  const { call, bid } = readVersion(raw);
  const isOutbid = isUnderpriced(bid, market);
  const wantsMore = isOutbid || (isFirst && mayTipMore(bid, market));
  const cancelBid = higherBid(bid, market, cancelCeiling);
  const cancel = cancelBid ? ({ action: 'cancel', bid: cancelBid } as const) : repeat;
  if (isCancellation(raw)) return wantsMore ? cancel : repeat;
  if (now >= stuck.expiresAt) return cancel;
  const raised = wantsMore ? higherBid(bid, market, stuck.maxCost / call.gas) : undefined;
  if (raised) return { action: 'raise', call, bid: raised };
  return waiting.length > 0 && (isOutbid || (isFirst && ageMs >= BLOCKING_MS)) ? cancel : repeat;
}
