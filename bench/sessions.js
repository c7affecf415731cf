// Measures hiring, acting and observing beside agent-browser, with samples taken in turn.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { browserPssMb } from './memory.js';
import { servePages } from './pages.js';
import { installPeer, PEER_VERSION, peerSession } from './peer.js';
import { startProduct } from './product.js';
import { median, tableOf, verdict } from './table.js';

/** Long enough for the warm pool to refill, and for the last sample's processes to be gone. */
const REST_MS = 2500;
const IDLE_MS = 10_000;
const CLICKS_PER_SAMPLE = 8;

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** Takes one sample of each in turn, and gives each one's median. The first round warms up, and is left out. */
async function interleaved(rounds, measures) {
  const taken = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(measures)) taken[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(taken).map(([name, times]) => [name, median(times.slice(1))]));
}

function toFirstFrame(start) {
  return async () => {
    await sleep(REST_MS);
    const { ms, result: session } = await timed(async () => {
      const started = await start();
      await started.firstFrame();
      return started;
    });
    await session.close();
    return ms;
  };
}

async function clicking(session) {
  const ref = await session.refOf('Add');
  let clicks = 0;
  return async () => {
    const { ms, result } = await timed(() => session.clickAndObserve(ref));
    if (!result.includes(`Clicked ${++clicks} times`)) throw new Error(`An observation missed its click:\n${result}`);
    return ms;
  };
}

function observing(session, url, lengths) {
  return async () => {
    await session.open(url);
    await sleep(500);
    const { ms, result } = await timed(() => session.observe());
    if (!result.includes('Customer 1')) throw new Error(`An observation missed the table:\n${result.slice(0, 500)}`);
    lengths.push(result.length);
    return ms;
  };
}

async function idleMemory(product, url) {
  if (process.platform !== 'linux') return undefined;
  const sessions = [];
  for (let count = 0; count < 4; count++) sessions.push(await product.hire(url));
  await sleep(IDLE_MS);
  // The smallest is the spare in the warm pool.
  const largest = browserPssMb(product.pid)
    .sort((a, b) => b - a)
    .slice(0, 4);
  for (const session of sessions) await session.close();
  return largest.reduce((sum, each) => sum + each) / largest.length;
}

function running(...args) {
  return async () => (await timed(() => execFileSync(process.execPath, args))).ms;
}

export async function measureSessions({ folder, atEnd, samples, chromium }) {
  const pages = await servePages();
  atEnd(pages.close);
  const peer = { binary: installPeer(), chromium, home: folder };
  const startPeer = async () => {
    const session = await peerSession(peer);
    await session.open(pages.shop);
    return session;
  };
  const serve = async (name, price) => {
    mkdirSync(join(folder, name));
    const product = await startProduct({
      dataDir: join(folder, name),
      price,
      endpoint: pages.endpoint,
      chromium,
    });
    atEnd(product.close);
    return product;
  };

  const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
  const help = await interleaved(samples, { ours: running(cli, '--help'), node: running('-e', '') });

  console.error('Measuring: hire to first frame');
  const [free, paid] = [await serve('free', '0'), await serve('paid', '0.01')];
  const start = await interleaved(samples, {
    free: toFirstFrame(() => free.hire(pages.shop)),
    peer: toFirstFrame(startPeer),
    paid: toFirstFrame(() => paid.hire(pages.shop)),
  });
  await paid.close();

  console.error('Measuring: idle memory');
  const pssMb = await idleMemory(free, pages.shop);

  console.error('Measuring: clicks and observations');
  const [ours, theirs] = [await free.hire(pages.shop), await startPeer()];
  atEnd(theirs.close);
  await sleep(REST_MS);
  const click = await interleaved(samples * CLICKS_PER_SAMPLE, {
    ours: await clicking(ours),
    peer: await clicking(theirs),
  });
  const lengths = { ours: [], peer: [] };
  const rows = await interleaved(samples, {
    few: observing(ours, pages.rows(200), lengths.ours),
    ours: observing(ours, pages.rows(2000), lengths.ours),
    peer: observing(theirs, pages.rows(2000), lengths.peer),
    many: observing(ours, pages.rows(20_000), lengths.ours),
  });
  const table = reportOf({
    help,
    start,
    pssMb,
    click,
    rows,
    chars: { ours: Math.max(...lengths.ours), peer: Math.max(...lengths.peer) },
  });
  return (
    `${table}\n\nMedians of ${samples} samples (${samples * CLICKS_PER_SAMPLE} clicks). ` +
    'Agent Computer hires from its warm pool. agent-browser has no pool or jail, and starts a browser each time.'
  );
}

function reportOf({ help, start, pssMb, click, rows, chars }) {
  const ms = (time) => `${time.toFixed(time < 100 ? 1 : 0)} ms`;
  const beside = (name, ours, peer, most) => [
    name,
    ms(ours),
    ms(peer),
    `${(ours / peer).toFixed(2)}x`,
    `at most ${most.toFixed(2)}x`,
    verdict(ours / peer <= most),
  ];
  const growth = (name, from, to) => [
    name,
    `${ms(from)}, ${ms(to)}`,
    '',
    `${(to / from).toFixed(1)}x`,
    'at most 10x',
    verdict(to / from <= 10),
  ];
  const heading = ['Measure', 'Agent Computer', `agent-browser ${PEER_VERSION}`, 'Ratio', 'Target', 'Result'];
  const lines = [
    beside('Hire to a frame of the page, free', start.free, start.peer, 1 / 3),
    beside('Hire to a frame of the page, paid', start.paid, start.peer, 1),
    [
      'Idle PSS for each of four sessions',
      pssMb ? `${pssMb.toFixed(0)} MB` : 'needs Linux',
      '',
      '',
      'at most 120 MB',
      pssMb ? verdict(pssMb <= 120) : 'not measured',
    ],
    beside('Click and observation', click.ours, click.peer, 1),
    beside('Observation of 2,000 rows', rows.ours, rows.peer, 1 / 4),
    ['Characters in an observation', chars.ours, chars.peer, '', 'under 12000', verdict(chars.ours < 12_000)],
    growth('From 200 rows to 2,000', rows.few, rows.ours),
    growth('From 2,000 rows to 20,000', rows.ours, rows.many),
    [
      '`--help`, and the ratio to an empty Node process',
      ms(help.ours),
      '',
      `${(help.ours / help.node).toFixed(1)}x`,
      'under 150 ms',
      verdict(help.ours < 150),
    ],
  ];
  return tableOf(heading, lines);
}
