import type { Clock } from '../../base/clock.ts';

/** Returns a reader that reuses a value up to the age that each caller allows. Callers share a read that is under way. */
export function cached<Value>(clock: Clock, read: () => Promise<Value>): (maxAgeMs: number) => Promise<Value> {
  let last: { at: number; value: Value } | undefined;
  let reading: Promise<Value> | undefined;

  async function refresh(): Promise<Value> {
    try {
      const value = await read();
      last = { at: clock.now(), value };
      return value;
    } finally {
      reading = undefined;
    }
  }

  return async (maxAgeMs) => {
    if (last && clock.now() - last.at < maxAgeMs) return last.value;
    reading ??= refresh();
    return reading;
  };
}
