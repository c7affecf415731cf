import { expect, test } from 'vitest';
import { Meter } from './meter.ts';

const PAID = { state: 'paid' };
const UNKNOWN = { state: 'unknown' };

/** Runs a meter on a clock that jumps, and lists what happened at which second. `script` has things to do at given seconds. */
async function run(outcomeOf, maxDurationS = 900, script = {}) {
  let now = 0;
  const log = [];
  const note = (what) => log.push(`${now / 1000} ${what}`);
  const meter = new Meter({
    bill: {
      beginMinute: async (index) => outcomeOf(index, now / 1000),
      announce: async (index) => note(`due ${index}`),
      pay: async () => 'held',
    },
    clock: {
      now: () => now,
      async sleep(ms) {
        const wakeAt = now + Math.max(0, ms);
        for (const [second, act] of Object.entries(script)) {
          if (second * 1000 <= now || second * 1000 > wakeAt) continue;
          now = second * 1000;
          await act(meter, note);
        }
        now = wakeAt;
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

const excuse = (fromS, untilS) => (meter) => meter.excuse(fromS * 1000, untilS * 1000);
const countUnserved = (meter, note) => note(`unserved ${meter.countUnservedMinutes()}`);

test('excused time puts the next minute off, and counts once', async () => {
  const script = { 10: excuse(9, 70), 45: countUnserved, 60: excuse(60, 129) };
  expect(await run(() => PAID, 200, script)).toBe(
    '0 pause, 0 run, 45 unserved 0, 160 due 1, 180 pause, 180 run, 200 max_duration',
  );
});

test('excused time does not move the time limit', async () => {
  expect(await run(() => PAID, 90, { 50: excuse(50, 100) })).toBe('0 pause, 0 run, 40 due 1, 90 max_duration');
});

test('a payment that was signed before an excuse is settled in time, and is owed back until its minute begins', async () => {
  const script = {
    41: (meter) => meter.pay(1, 'signed', ''),
    50: excuse(50, 140),
    145: countUnserved,
    151: countUnserved,
  };
  expect(await run(() => PAID, 220, script)).toBe(
    '0 pause, 0 run, 40 due 1, 60 pause, 60 run, 145 unserved 1, 151 unserved 0, 190 due 2, 210 pause, 210 run, 220 max_duration',
  );
});
