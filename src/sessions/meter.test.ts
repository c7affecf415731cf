import { expect, test } from 'vitest';
import { Meter } from './meter.ts';

const PAID = { state: 'paid' };
const UNKNOWN = { state: 'unknown' };

/** Runs a meter on a clock that jumps, and lists what happened at which second. */
async function run(outcomeOf, maxDurationS = 900) {
  let now = 0;
  const log = [];
  const note = (what) => log.push(`${now / 1000} ${what}`);
  const meter = new Meter({
    bill: {
      beginMinute: async (index) => outcomeOf(index, now / 1000),
      announce: async (index) => note(`due ${index}`),
    },
    clock: {
      now: () => now,
      async sleep(ms) {
        now += Math.max(0, ms);
      },
    },
    minuteMs: 60_000,
    maxDurationMs: maxDurationS * 1000,
    onPaid() {},
    pause() {
      note('pause');
      return () => note('run');
    },
  });
  const { signal } = new AbortController();
  await meter.start(signal);
  note((await meter.run(signal)).reason);
  return log.join(', ');
}

test('each minute is announced a third ahead, and an unpaid one is not served', async () => {
  const log = await run((index) => (index < 2 ? PAID : { state: 'unpaid', message: '' }));
  expect(log).toBe('0 pause, 0 run, 40 due 1, 60 pause, 60 run, 100 due 2, 120 pause, 120 budget');
});

test('no minute is billed at the very end of the allowed time', async () => {
  expect(await run(() => PAID, 60)).toBe('0 pause, 0 run, 60 max_duration');
});

test('the wait for an unknown payment is paused and unbilled', async () => {
  const log = await run((index, second) => (index === 1 && second < 70 ? UNKNOWN : PAID), 140);
  expect(log).toBe('0 pause, 0 run, 40 due 1, 60 pause, 70 run, 110 due 2, 130 pause, 130 run, 140 max_duration');
});

test("that wait ends within two minutes, and within the session's own limit", async () => {
  const lost = (index) => (index === 0 ? PAID : UNKNOWN);
  expect(await run(lost)).toMatch(/60 pause, 178 payment_unknown$/);
  expect(await run(lost, 90)).toMatch(/60 pause, 88 payment_unknown$/);
});
