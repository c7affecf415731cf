import { describe, expect, onTestFinished, test } from 'vitest';
import { noPostgres } from './support/databases.ts';
import { openSimulation } from './support/simulation/simulation.ts';

async function simulation(sabotage?) {
  const opened = await openSimulation(sabotage);
  onTestFinished(opened.close);
  return opened;
}

async function runSeeds({ run }, count) {
  for (let seed = 1; seed <= count; seed++) await run(seed);
}

describe.skipIf(noPostgres)('the simulation of the meter and the ledger', () => {
  // This comes first, so that its first seed runs in a cold process.
  test('replays a seed exactly', async () => {
    const { run } = await simulation();
    const first = [await run(5747), await run(2), await run(3)];
    expect([await run(3), await run(2), await run(5747)].reverse()).toEqual(first);
    expect(new Set(first).size).toBe(3);
  });

  test('keeps every rule through crashes, duplicates, lost replies and races', async () => {
    const opened = await simulation();
    await runSeeds(opened, 100);
    const met = ['crashes', 'headers replayed', 'event: credit', 'event: unknown', 'settlement: lost reply'];
    met.push(
      'event: delayed',
      'event: near_cap',
      'minutes run on into',
      'endings of funded sessions',
      'look-up: lagging',
    );
    const refusals = ['refused: daily_exceeded', 'refused: payment_used'];
    expect(Object.keys(opened.counts)).toEqual(expect.arrayContaining([...met, ...refusals]));
  });

  test('ends as capped a session whose payer a cap turned away, although the cap has room again', async () => {
    const { run, counts } = await simulation();
    await run(29_209);
    expect(counts).toMatchObject({ 'refused: daily_exceeded': 1 });
    expect(counts).not.toHaveProperty('ending: unpaid');
  });

  test('asks a payer again once a lagging node has shown that their refused payment is dead', async () => {
    const { run, counts } = await simulation();
    await run(56_344);
    expect(counts).toHaveProperty('event: delayed');
    expect(counts).not.toHaveProperty('ending: unpaid');
  });

  test('does not blame a payer who was not asked again', async () => {
    const { run, counts } = await simulation();
    await run(84_432);
    expect(counts).toMatchObject({ 'ending: unavailable': 1 });
  });

  test("fails without the payment's unique key", async () => {
    const broken = await simulation({ sql: 'alter table payments drop constraint payments_pkey' });
    await expect(runSeeds(broken, 300)).rejects.toThrow(/a payment was counted twice/);
  });

  test("fails without the cap's lock", async () => {
    const broken = await simulation({ rewrite: (sql) => sql.replace(/(from "caps" .*) for update$/, '$1') });
    await expect(runSeeds(broken, 300)).rejects.toThrow(/the daily cap was passed/);
  });
});
