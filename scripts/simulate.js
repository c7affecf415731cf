// Runs the payment simulation in several processes, each with its own Postgres and its own share of the seeds.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const VITEST = fileURLToPath(new URL('../node_modules/vitest/vitest.mjs', import.meta.url));

function readCount(name, usual) {
  const count = Number(process.env[name] ?? usual);
  if (Number.isSafeInteger(count) && count > 0) return count;
  throw new Error(`${name} must be a whole number above 0.`);
}

const [first, seeds] = [readCount('FIRST_SEED', 1), readCount('SEEDS', 1000)];
const shards = Math.min(readCount('SHARDS', availableParallelism()), seeds);
const folder = mkdtempSync(join(tmpdir(), 'simulate-'));

async function runShard(_, shard) {
  const [from, until] = [shard, shard + 1].map((edge) => first + Math.floor((seeds * edge) / shards));
  const report = join(folder, `${shard}.json`);
  const env = { ...process.env, FIRST_SEED: from, SEEDS: until - from, SIMULATION_REPORT: report };
  const args = [VITEST, 'run', '--project', 'slow', 'test/payments-simulation.slow.test.ts'];
  const [code, signal] = await once(spawn(process.execPath, args, { env, stdio: 'inherit' }), 'close');
  if (code !== 0) process.exitCode = 1;
  if (existsSync(report)) return JSON.parse(readFileSync(report, 'utf8'));
  console.error(`Seeds ${from} to ${until - 1} did not finish (${signal ?? `exit ${code}`}), and are not counted.`);
  process.exitCode = 1;
  return {};
}

try {
  const totals = {};
  for (const report of await Promise.all(Array.from({ length: shards }, runShard))) {
    for (const [name, count] of Object.entries(report)) {
      totals[name] = (totals[name] ?? 0) + count;
    }
  }
  console.log(Object.fromEntries(Object.entries(totals).sort()));
} finally {
  rmSync(folder, { recursive: true });
}
