// Measures hiring, acting and observing beside agent-browser and bare Playwright, with samples taken in turn.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { browserPssMb } from './memory.js';
import { servePages } from './pages.js';
import { installPeer, PEER_VERSION, peerSession } from './peer.js';
import { PLAYWRIGHT_VERSION, playwrightSession } from './playwright.js';
import { startProduct } from './product.js';
import { median, ms, sum, tableOf, timed, verdict } from './table.js';

/** Long enough for the warm pool to refill, and for the last sample's processes to be gone. */
const REST_MS = 2000;
const IDLE_MS = 10_000;
const CLICKS_PER_SAMPLE = 8;
/** A round of the large tables takes over ten seconds. */
const MAX_TABLE_SAMPLES = 5;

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
    const { tookMs, result: session } = await timed(async () => {
      const started = await start();
      await started.firstFrame();
      return started;
    });
    await session.close();
    return tookMs;
  };
}

async function clicking(session) {
  const ref = await session.refOf('Add');
  let clicks = 0;
  return async () => {
    const { tookMs, result } = await timed(() => session.clickAndObserve(ref));
    if (!result.includes(`Clicked ${++clicks} times`)) throw new Error(`An observation missed its click:\n${result}`);
    return tookMs;
  };
}

function observing(session, url, lengths) {
  return async () => {
    await session.open(url);
    await sleep(500);
    const { tookMs, result } = await timed(() => session.observe());
    if (!result.includes('Customer 1')) throw new Error(`An observation missed the table:\n${result.slice(0, 500)}`);
    lengths.push(result.length);
    return tookMs;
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
  const encoders = browserPssMb(product.pid, 'libvpx');
  for (const session of sessions) await session.close();
  return { computer: sum(largest) / sessions.length, encoder: sum(encoders) / sessions.length };
}

/** In a bare environment, like the server and the peers: NODE_EXTRA_CA_CERTS alone adds 100 ms to any Node process. */
function running(...args) {
  const env = { PATH: process.env.PATH };
  return async () => (await timed(() => execFileSync(process.execPath, args, { env }))).tookMs;
}

export async function measureSessions({ folder, atEnd, samples, chromium, say }) {
  const pages = await servePages();
  atEnd(pages.close);
  const peer = { binary: installPeer(), chromium, home: folder };
  const startPeer = async () => {
    const session = await peerSession(peer);
    await session.open(pages.shop);
    return session;
  };
  const startBare = async () => {
    const session = await playwrightSession({ chromium, home: folder });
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

  say('hire to first frame');
  const [free, paid] = [await serve('free', '0'), await serve('paid', '0.01')];
  const start = await interleaved(samples, {
    free: toFirstFrame(() => free.hire(pages.shop)),
    peer: toFirstFrame(startPeer),
    unrecorded: toFirstFrame(() => free.hire(pages.shop, { record: false })),
    bare: toFirstFrame(startBare),
    paid: toFirstFrame(() => paid.hire(pages.shop)),
  });
  await paid.close();

  say('idle memory');
  const pssMb = await idleMemory(free, pages.shop);

  say('clicks and observations');
  const [ours, unrecorded] = [await free.hire(pages.shop), await free.hire(pages.shop, { record: false })];
  const theirs = await startPeer();
  atEnd(theirs.close);
  const bare = await startBare();
  atEnd(bare.close);
  await sleep(REST_MS);
  const click = await interleaved(samples * CLICKS_PER_SAMPLE, {
    ours: await clicking(ours),
    peer: await clicking(theirs),
    unrecorded: await clicking(unrecorded),
    bare: await clicking(bare),
  });
  await unrecorded.close();
  const lengths = { ours: [], peer: [], bare: [] };
  const rows = await interleaved(Math.min(samples, MAX_TABLE_SAMPLES), {
    few: observing(ours, pages.rows(200), lengths.ours),
    ours: observing(ours, pages.rows(2000), lengths.ours),
    peer: observing(theirs, pages.rows(2000), lengths.peer),
    bare: observing(bare, pages.rows(2000), lengths.bare),
    many: observing(ours, pages.rows(20_000), lengths.ours),
  });
  const table = reportOf({
    help,
    start,
    pssMb,
    click,
    rows,
    chars: { ours: Math.max(...lengths.ours), peer: Math.max(...lengths.peer), bare: Math.max(...lengths.bare) },
  });
  return (
    `${table}\n\nMedians of ${samples} samples (${samples * CLICKS_PER_SAMPLE} clicks, ` +
    `${Math.min(samples, MAX_TABLE_SAMPLES)} of each table). ` +
    'Agent Computer hires from its warm pool. The others have no pool, jail or recording, and start a browser each time.'
  );
}

function reportOf({ help, start, pssMb, click, rows, chars }) {
  const ratio = (ours, theirs) => `${(ours / theirs).toFixed(2)}x`;
  const beside = (name, ours, { peer, bare }, most) => [
    name,
    ms(ours),
    `${ms(peer)} (${ratio(ours, peer)})`,
    `${ms(bare)} (${ratio(ours, bare)})`,
    most ? `at most ${most.toFixed(2)}x agent-browser` : '',
    most ? verdict(ours / peer <= most) : '',
  ];
  const alone = (name, figure, target, isMet) => [name, figure, '', '', target ?? '', target ? verdict(isMet) : ''];
  const growth = (name, from, to) =>
    alone(name, `${ms(from)}, ${ms(to)} (${(to / from).toFixed(1)}x)`, 'at most 10x', to / from <= 10);
  const memory = (name, mb) => alone(name, `${mb.toFixed(0)} MB`, 'at most 120 MB', mb <= 120);
  const peers = [`agent-browser ${PEER_VERSION}`, `Playwright ${PLAYWRIGHT_VERSION}`];
  const idle = pssMb && [
    memory('Idle PSS for each of four sessions', pssMb.computer + pssMb.encoder),
    memory("The same, without the recording's ffmpeg", pssMb.computer),
  ];
  return tableOf(
    ['Measure', 'Agent Computer', ...peers, 'Target', 'Result'],
    [
      beside('Hire to a frame of the page, free', start.free, start, 1 / 3),
      beside('The same, with `record: false`', start.unrecorded, start),
      beside('Hire to a frame of the page, paid', start.paid, start, 1),
      ...(idle ?? [alone('Idle PSS for each of four sessions', 'needs Linux')]),
      beside('Click and observation', click.ours, click, 1),
      beside('The same, with `record: false`', click.unrecorded, click),
      beside('Observation of 2,000 rows', rows.ours, rows, 1 / 4),
      ['Characters in an observation', chars.ours, chars.peer, chars.bare, 'under 12000', verdict(chars.ours < 12_000)],
      growth('From 200 rows to 2,000', rows.few, rows.ours),
      growth('From 2,000 rows to 20,000', rows.ours, rows.many),
      alone(
        '`--help`, and an empty Node process',
        `${ms(help.ours)}, ${ms(help.node)}`,
        'under 150 ms',
        help.ours < 150,
      ),
    ],
  );
}
