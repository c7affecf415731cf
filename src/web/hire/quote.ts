import { parseAmount } from '../format.ts';

interface Terms {
  maxDurationS: number;
  maxSpendUsd?: string | null;
  /** This is the price of one minute. */
  usd?: string;
  minuteMs: number;
}

/** Counts the minutes that a session can be billed before one of its own caps ends it. */
export function mostMinutes({ maxDurationS, maxSpendUsd, usd, minuteMs }: Terms): number {
  const byTime = Math.ceil((maxDurationS * 1000) / minuteMs);
  const price = parseAmount(usd ?? '0');
  if (!maxSpendUsd || price === 0n) return byTime;
  return Math.min(byTime, Number(parseAmount(maxSpendUsd) / price));
}
