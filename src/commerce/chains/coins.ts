import { toDecimal } from '../../base/amounts.ts';
import { nameNetwork } from '../../protocol/tokens.ts';

/** What a network's fees are paid in. */
export interface Coin {
  symbol: 'ETH' | 'SOL';
  decimals: number;
  /** What the operator is asked to send, in whole coins. It pays for some thousands of payments. */
  topUp: string;
  /** The dollars at which one coin is valued. It is 0 for test money, where fees have no ceiling. */
  usd: number;
}

/** `usualUsd` holds on a main network where the operator gives no price. */
export const ETH = { symbol: 'ETH', decimals: 18, topUp: '0.005', usualUsd: 3000 } as const;
export const SOL = { symbol: 'SOL', decimals: 9, topUp: '0.05', usualUsd: 200 } as const;

const NO_CEILING = 10n ** 30n;

/** Values a fee in millionths of a dollar, rounded up. */
export function valueInUsd({ decimals, usd }: Coin, fee: bigint): bigint {
  const whole = 10n ** BigInt(decimals);
  return (fee * BigInt(usd) * 1_000_000n + whole - 1n) / whole;
}

/** Returns the highest fee, in wei or lamports, that is worth no more than so many millionths of a dollar. */
export function feeCeiling({ decimals, usd }: Coin, worthUsd: bigint): bigint {
  return usd === 0 ? NO_CEILING : (worthUsd * 10n ** BigInt(decimals)) / (BigInt(usd) * 1_000_000n);
}

export function describeHighFee(network: string, feeUsd: bigint, worthUsd: bigint): string {
  const [fee, worth] = [feeUsd, worthUsd].map((amount) => `$${toDecimal(amount)}`);
  return `The network fee on ${nameNetwork(network)} is about ${fee} now, which is more than the ${worth} that it may cost.`;
}

export const least = (one: bigint, other: bigint): bigint => (one < other ? one : other);
export const greatest = (one: bigint, other: bigint): bigint => (one > other ? one : other);
