// Measures hiring, acting and observing beside agent-browser and bare Playwright, with samples taken in turn.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { browserPssMb } from './memory.js';
import { servePages } from './pages.js';
import { installPeer, PEER_VERSION, peerSession } from './peer.js';
import { PLAYWRIGHT_VERSION, playwrightSession } from './playwright.js';
import { CLI, startProduct } from './product.js';
import { median, ms, sum, tableOf, timed, verdict } from './table.js';

/** Long enough for the warm pool to refill, and for the last sample's processes to be gone. */
const REST_MS = 2000;
/** Long enough for a still recording to close its encoder. */
const IDLE_MS = 35_000;
const AT_ONCE = 5;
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

/** Times the last of the first frames, when several start at once. */
function toFirstFrame(start, count = 1) {
  async function startOne() {
    const started = await start();
    await started.firstFrame();
    return started;
  }
  return async () => {
    await sleep(REST_MS);
    const { tookMs, result: sessions } = await timed(() => Promise.all(Array.from({ length: count }, startOne)));
    await Promise.all(sessions.map((session) => session.close()));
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
  return sum([...largest, ...encoders]) / sessions.length;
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
  const serve = async (name, price, more) => {
    mkdirSync(join(folder, name));
    const product = await startProduct({
      dataDir: join(folder, name),
      price,
      endpoint: pages.endpoint,
      chromium,
      places: AT_ONCE,
      more,
    });
    atEnd(product.close);
    return product;
  };

  const help = await interleaved(samples, { ours: running(CLI, '--help'), node: running('-e', '') });

  say('hire to first frame');
  const [free, paid] = [await serve('free', '0'), await serve('paid', '0.01')];
  const unwarmed = await serve('unwarmed', '0', ['--warm', '0']);
  const start = await interleaved(samples, {
    free: toFirstFrame(() => free.hire(pages.shop)),
    peer: toFirstFrame(startPeer),
    unwarmed: toFirstFrame(() => unwarmed.hire(pages.shop)),
    bare: toFirstFrame(startBare),
    paid: toFirstFrame(() => paid.hire(pages.shop)),
  });
  await Promise.all([paid.close(), unwarmed.close()]);
  const burst = await interleaved(samples, {
    ours: toFirstFrame(() => free.hire(pages.shop), AT_ONCE),
    peer: toFirstFrame(startPeer, AT_ONCE),
    bare: toFirstFrame(startBare, AT_ONCE),
  });

  say('idle memory');
  const pssMb = await idleMemory(free, pages.shop);

  say('clicks and observations');
  const ours = await free.hire(pages.shop);
  const theirs = await startPeer();
  atEnd(theirs.close);
  const bare = await startBare();
  atEnd(bare.close);
  await sleep(REST_MS);
  const click = await interleaved(samples * CLICKS_PER_SAMPLE, {
    ours: await clicking(ours),
    peer: await clicking(theirs),
    bare: await clicking(bare),
  });
  const lengths = { ours: [], peer: [], bare: [] };
  const rows = await interleaved(Math.min(samples, MAX_TABLE_SAMPLES), {
    ours: observing(ours, pages.rows(2000), lengths.ours),
    peer: observing(theirs, pages.rows(2000), lengths.peer),
    bare: observing(bare, pages.rows(2000), lengths.bare),
    many: observing(ours, pages.rows(20_000), lengths.ours),
  });
  const table = reportOf({
    help,
    start,
    burst,
    pssMb,
    click,
    rows,
    chars: { ours: Math.max(...lengths.ours), peer: Math.max(...lengths.peer), bare: Math.max(...lengths.bare) },
  });
  const counts = `${samples * CLICKS_PER_SAMPLE} clicks, ${Math.min(samples, MAX_TABLE_SAMPLES)} of each table`;
  return `${table}\n\nMedians of ${samples} samples (${counts}).`;
}

function reportOf({ help, start, burst, pssMb, click, rows, chars }) {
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
  const growth = rows.many / rows.ours;
  const peers = [`agent-browser ${PEER_VERSION}`, `Playwright ${PLAYWRIGHT_VERSION}`];
  const idle = pssMb ? [`${pssMb.toFixed(0)} MB`, 'at most 110 MB', pssMb <= 110] : ['needs Linux'];
  return tableOf(
    ['Measure', 'Agent Computer', ...peers, 'Target', 'Result'],
    [
      beside('Hire to a frame of the page, free', start.free, start, 0.2),
      beside('The same, paid', start.paid, start, 0.33),
      beside('The same, free, with no warm computer', start.unwarmed, start, 1),
      beside(`The same, free, for ${AT_ONCE} at once`, burst.ours, burst, 1),
      beside('Click and observation', click.ours, click, 0.4),
      beside('First observation of 2,000 rows', rows.ours, rows, 0.05),
      alone(
        'The same for 20,000 rows',
        `${ms(rows.many)} (${growth.toFixed(2)}x)`,
        'at most 1.5x our 2,000',
        growth <= 1.5,
      ),
      ['Characters in an observation', chars.ours, chars.peer, chars.bare, 'under 12000', verdict(chars.ours < 12_000)],
      alone('PSS of an idle session that records', ...idle),
      alone(
        '`--help`, and an empty Node process',
        `${ms(help.ours)}, ${ms(help.node)}`,
        'under 150 ms',
        help.ours < 150,
      ),
    ],
  );
}
