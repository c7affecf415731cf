import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, vi } from 'vitest';

const realNow = Date.now;

afterAll(() => vi.restoreAllMocks());

/**
 * A clock on which a sleep takes no real time, and leaps to its end. It also stands in for `Date.now`, which the x402
 * clients sign by. Nothing that loops for ever may sleep on it.
 */
export function leapingClock() {
  let offsetMs = 0;
  const now = () => realNow() + offsetMs;
  vi.spyOn(Date, 'now').mockImplementation(now);
  return {
    now,
    skip: (ms) => (offsetMs += ms),
    async sleep(ms) {
      const until = now() + ms;
      // Sleeps that begin together overlap, and do not add up.
      await delay(2);
      offsetMs += Math.max(0, until - now());
    },
  };
}
