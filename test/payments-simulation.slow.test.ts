import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { noPostgres } from './support/databases.ts';
import { openSimulation } from './support/simulation/simulation.ts';

const first = Number(process.env.FIRST_SEED ?? 1);
const seeds = Number(process.env.SEEDS ?? 1000);

test.skipIf(noPostgres)(`${seeds} seeds from ${first} keep every rule`, { timeout: 0 }, async () => {
  const { run, counts, close } = await openSimulation();
  onTestFinished(close);
  const failures = [];
  for (let done = 1; done <= seeds; done++) {
    await run(first + done - 1).catch((error) => failures.push(error.message));
    if (done % 250 === 0) console.log(`${done} seeds, ${failures.length} failed ${failures.at(-1) ?? ''}`);
  }
  // `scripts/simulate.js` adds up the reports of its shards.
  const report = { ...counts, seeds, 'seeds that broke a rule': failures.length };
  if (process.env.SIMULATION_REPORT) writeFileSync(process.env.SIMULATION_REPORT, JSON.stringify(report));
  expect(failures).toEqual([]);
});
