import { expect, onTestFinished, test, vi } from 'vitest';
import { systemClock } from '../base/clock.ts';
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
      warnOfCap: async () => {},
      prepare: async () => {},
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
  note((await meter.run(signal))?.state ?? 'max_duration');
  return log.join(', ');
}

test('each minute is announced a third ahead, and an unpaid one is not served', async () => {
  const log = await run((index) => (index < 2 ? PAID : { state: 'unpaid', message: '' }));
  expect(log).toBe('0 pause, 0 run, 40 due 1, 60 pause, 60 run, 100 due 2, 120 pause, 120 unpaid');
});

test('no minute is billed at the very end of the allowed time', async () => {
  expect(await run(() => PAID, 60)).toBe('0 pause, 0 run, 60 max_duration');
});

test('the wait for an unknown payment is paused and unbilled', async () => {
  const log = await run((index, second) => (index === 1 && second < 70 ? UNKNOWN : PAID), 140);
  expect(log).toBe('0 pause, 0 run, 40 due 1, 60 pause, 72 run, 112 due 2, 132 pause, 132 run, 140 max_duration');
});

test("that wait ends within five minutes, and within the session's own limit", async () => {
  const lost = (index) => (index === 0 ? PAID : UNKNOWN);
  expect(await run(lost)).toMatch(/60 pause, 357 unknown$/);
  expect(await run(lost, 90)).toMatch(/60 pause, 87 unknown$/);
});

test('a network in trouble is tried less and less often, and then every 5 s', async () => {
  const tries = [];
  const delayed = (index, second) => (index === 0 || tries.push(second) > 5 ? PAID : { state: 'delayed' });
  expect(await run(delayed, 120)).toMatch(/60 pause, 77 run, 120 max_duration$/);
  expect(tries).toEqual([60, 61, 63, 67, 72, 77]);
});

/** Runs a meter whose later payments each take `confirmS` to confirm, with the computer allowed to run meanwhile. */
async function runOn(confirmS, maxDurationS, outcome = PAID) {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(vi.useRealTimers);
  const changes = [];
  function note(what) {
    const second = Date.now() / 1000;
    // A hold that ends in the instant in which it began is no hold.
    if (changes.at(-1)?.second === second) changes.pop();
    else changes.push({ second, what });
  }
  const nothing = async () => {};
  async function beginMinute(index, onMayRunOn) {
    if (index === 0) return PAID;
    onMayRunOn();
    await systemClock.sleep(confirmS * 1000);
    return outcome;
  }
  const meter = new Meter({
    bill: { beginMinute, warnOfCap: nothing, announce: nothing, prepare: nothing },
    clock: systemClock,
    minuteMs: 60_000,
    maxDurationMs: maxDurationS * 1000,
    onPaid: (until) => paidUntil.push(until / 1000),
    pause() {
      note('pause');
      return () => note('run');
    },
  });
  const paidUntil = [];
  const { signal } = new AbortController();
  const running = meter.start(signal).then(() => meter.run(signal));
  await Promise.all([running, vi.runAllTimersAsync()]);
  return { holds: changes.map(({ second, what }) => `${second} ${what}`), paidUntil };
}

test('the computer runs on while a payment confirms, and that time belongs to the new minute', async () => {
  expect(await runOn(2, 180)).toEqual({ holds: [], paidUntil: [60, 120, 180] });
});

test('it runs on for at most 10 s, and the rest of the wait is held and unbilled', async () => {
  expect(await runOn(25, 130)).toEqual({ holds: ['70 pause', '85 run'], paidUntil: [60, 135] });
});

test('it stops when the payment fails, and never runs on past the time limit', async () => {
  expect((await runOn(3, 180, { state: 'unpaid' })).holds).toEqual(['63 pause']);
  expect((await runOn(25, 64, { state: 'unpaid' })).holds).toEqual(['64 pause']);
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
