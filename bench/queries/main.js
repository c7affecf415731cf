// Times every list and dashboard route over HTTP, and the server's own periodic queries, on a large database.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { withDatabase } from '../../dist/server/config/storage.js';
import { servePages } from '../pages.js';
import { databaseEnv } from '../postgres.js';
import { NO_RATE_LIMITS, startProduct } from '../product.js';
import { median, ms, tableOf, timed, verdict } from '../table.js';
import { casesFor } from './cases.js';
import { seed } from './seed.js';

const TARGET_MS = 50;
const LEAST_SESSIONS = 2000;
/** Three rounds of the reaper. */
const UPKEEP_MS = 16_000;

/** Asks each in turn. The first round warms up, and checks the answers. */
async function timeCases(product, keys, cases, { samples, fail }) {
  for (const [name, who, path, wanted] of cases) {
    const found = Object.values(await product.get(path, keys[who])).find(Array.isArray)?.length;
    if (wanted !== undefined && found !== wanted) fail(`"${name}" gave ${found} rows, not ${wanted}.`);
  }
  const times = cases.map(() => []);
  for (let round = 0; round < samples; round++) {
    for (const [index, [, who, path]] of cases.entries()) {
      times[index].push((await timed(() => product.get(path, keys[who]))).tookMs);
    }
  }
  return times.map(median);
}

/** Whatever the server asks by itself while a wall is open, as seen from inside it. */
async function timeUpkeep(product, say) {
  await product.ask('statements');
  const wall = await fetch(`${product.url}/api/live`);
  await sleep(UPKEEP_MS);
  await wall.body.cancel();
  const statements = (await product.ask('statements')).map(({ text, times }) => ({ text, tookMs: median(times) }));
  const [slowest] = statements.sort((one, other) => other.tookMs - one.tookMs);
  say(`the slowest of ${statements.length} periodic queries: ${slowest.text}`);
  return slowest.tookMs;
}

async function measureOn(engine, cases, options) {
  const { folder, atEnd, chromium, pages, count } = options;
  const say = (progress) => options.say(`${engine}: ${progress}`);
  const dataDir = join(folder, engine);
  mkdirSync(dataDir);
  const env = await databaseEnv(engine, atEnd);
  const serve = async () => {
    const settings = { dataDir, env, chromium, price: '0.01', endpoint: pages.endpoint, isProbed: true };
    const product = await startProduct({ ...settings, more: [...NO_RATE_LIMITS, '--warm', '0'] });
    atEnd(product.close);
    return product;
  };

  const first = await serve();
  const original = await first.hire(pages.shop);
  await original.close();
  await first.close();
  const keys = await withDatabase({ dataDir, env }, async (db) => {
    const seeded = await seed(db, { originalId: original.id, count, say });
    // A database that grew over months would have had this from its own upkeep.
    await sql`vacuum analyze`.execute(db);
    return { ...seeded, stranger: null };
  });

  const product = await serve();
  say('asking');
  const times = await timeCases(product, keys, cases, options);
  times.push(await timeUpkeep(product, say));
  await product.close();
  return times;
}

export async function measureQueries(options) {
  const { atEnd, engine, samples, sessions: count = 100_000 } = options;
  if (count < LEAST_SESSIONS) throw new Error(`--sessions must be at least ${LEAST_SESSIONS}.`);
  const pages = await servePages();
  atEnd(pages.close);
  const engines = engine ? [engine] : ['postgres', 'pglite'];
  const cases = casesFor(count);
  const columns = [];
  for (const each of engines) columns.push(await measureOn(each, cases, { ...options, pages, count }));
  const names = [...cases.map(([name]) => name), "The slowest of the reaper's and the wall's queries"];
  const rows = names.map((name, index) => {
    const times = columns.map((column) => column[index]);
    return [name, ...times.map(ms), verdict(Math.max(...times) < TARGET_MS)];
  });
  return tableOf([`${count} sessions, median of ${samples}`, ...engines, `Under ${TARGET_MS} ms`], rows);
}
