// Measures live video beside agent-browser's stream, with a second Chromium as the viewer.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium as playwright } from 'playwright-core';
import { installPeer, PEER_VERSION, peerSession } from '../peer.js';
import { startProduct } from '../product.js';
import { median, percentile, tableOf, verdict } from '../table.js';
import { readShareOf } from './legibility.js';
import { measureLink } from './link.js';
import { CROWD, crowdOn, TAKEOVERS, takeoverTimes } from './load.js';
import { PAGE_FPS, STAMP, serveMovingPages } from './pages.js';
import { play } from './player.js';

const OURS = ['webrtc', 'http', 'sse'];
const WARM_UP_MS = 2000;
/** Longer than the server's limit on key frames. */
const JOIN_REST_MS = 1100;
const READ_PICTURES = 3;

async function openViewer(chromium, pageUrl, atEnd) {
  const args = ['--allow-loopback-in-peer-connection', '--disable-features=WebRtcHideLocalIpsWithMdns'];
  const browser = await playwright.launch({ executablePath: chromium, args });
  atEnd(() => browser.close());
  const page = await browser.newPage();
  async function view(transport, { url, token }, { warmUpMs = 0, measureMs = 0, pictures = 0 } = {}) {
    await page.goto(pageUrl);
    // Twice the page's rate, so that the stream's own limit delays no frame.
    const settings = { stamp: STAMP, fps: 2 * PAGE_FPS, warmUpMs, measureMs, pictures };
    return page.evaluate(play, { transport, url, token, ...settings });
  }
  return { browser, view };
}

export async function measureVideo({ folder, atEnd, samples, chromium, say }) {
  const pages = await serveMovingPages();
  atEnd(pages.close);
  const dataDir = join(folder, 'video');
  mkdirSync(dataDir);
  const product = await startProduct({ dataDir, price: '0', endpoint: pages.endpoint, chromium });
  atEnd(product.close);
  const { browser, view } = await openViewer(chromium, pages.urlOf('viewer'), atEnd);
  const ours = await product.hire(pages.urlOf('still'));
  const peer = await peerSession({ binary: installPeer(), chromium, home: folder });
  atEnd(peer.close);
  await peer.open(pages.urlOf('still'));
  await peer.setViewport(1280, 720);
  const sourceOf = (transport) => (transport === 'peer' ? { url: peer.streamUrl } : ours);

  say('the first picture');
  const joins = { webrtc: [], http: [], sse: [], peer: [] };
  for (let round = 0; round <= samples; round++) {
    for (const [transport, times] of Object.entries(joins)) {
      await sleep(transport === 'peer' ? 0 : JOIN_REST_MS);
      const { firstMs } = await view(transport, sourceOf(transport));
      if (round > 0) times.push(firstMs);
    }
  }

  const measureMs = samples * 1000;
  async function watchAll(name, pictures) {
    say(name);
    const runs = {};
    for (const [session, transports] of [
      [ours, OURS],
      [peer, ['peer']],
    ]) {
      await session.open(pages.urlOf(name));
      for (const transport of transports) {
        runs[transport] = await view(transport, sourceOf(transport), { warmUpMs: WARM_UP_MS, measureMs, pictures });
      }
      await session.open(pages.urlOf('still'));
    }
    return runs;
  }
  const moving = { scrolling: await watchAll('scrolling', READ_PICTURES), typing: await watchAll('typing') };

  say('takeovers');
  const takeovers = await takeoverTimes(ours);
  say('a link that narrows');
  await ours.open(pages.urlOf('scrolling'));
  const link = await measureLink(browser, pages.urlOf('viewer'), ours);
  say(`${CROWD} viewers`);
  const crowd = await crowdOn(ours, product.pid, 4 * measureMs);
  await ours.close();
  return reportOf({ joins, moving, link, takeovers, crowd, measureMs });
}

function reportOf({ joins, moving, link, takeovers, crowd, measureMs }) {
  const ms = (time) => `${time.toFixed(0)} ms`;
  const perFrame = ({ bytes, delays }) => bytes / delays.length;
  const delay = ({ delays }) => median(delays);
  const fps = ({ delays }) => ((delays.length * 1000) / measureMs).toFixed(1);
  const row = (name, runs, cell, target, isMet) => [
    name,
    ...[...OURS, 'peer'].map((transport) => cell(runs[transport])),
    target ?? '',
    target ? verdict(isMet(runs.webrtc) && isMet(runs.http)) : '',
  ];
  const rowsOf = ([name, runs]) => {
    const saving = (run) => perFrame(runs.peer) / perFrame(run);
    const size = (run) => `${(perFrame(run) / 1000).toFixed(1)} KB (1/${saving(run).toFixed(0)})`;
    const slowness = (run) => delay(run) / delay(runs.peer);
    const glass = (run) => `${ms(delay(run))} (${slowness(run).toFixed(2)}x)`;
    const targets = name === 'scrolling' ? ['1/40', '1.1x'] : [];
    return [
      row(`Bytes a frame shown, ${name}`, runs, size, targets[0], (run) => saving(run) >= 40),
      row(`Glass to glass, ${name}`, runs, glass, targets[1], (run) => slowness(run) <= 1.1),
      row(`Frames shown a second, ${name}`, runs, fps),
    ];
  };
  const read = Object.fromEntries(
    Object.entries(moving.scrolling).map(([name, run]) => [name, readShareOf(run.samples)]),
  );
  const percent = (share) => `${(share * 100).toFixed(1)}%`;
  const transports = tableOf(
    ['Measure', 'WebRTC', 'HTTP video', 'SSE', `agent-browser ${PEER_VERSION}`, 'Target for video', 'Result'],
    [
      row('Words read rightly, scrolling', read, percent, 'within 2 points', (share) => share >= read.peer - 0.02),
      ...Object.entries(moving).flatMap(rowsOf),
      row(
        'First picture',
        joins,
        (times) => ms(median(times)),
        'within 200 ms',
        (times) => median(times) <= 200,
      ),
    ],
  );
  const { alone, early, late, leastMbits } = crowd;
  const p95 = percentile(takeovers, 0.95);
  const memory = [alone, early, late].map(({ rssMb }) => `${rssMb.toFixed(0)} MB`).join(', ');
  const load = tableOf(
    ['Measure', 'Agent Computer', 'Target', 'Result'],
    [
      [
        `Takeover acknowledged: median and p95 of ${TAKEOVERS}`,
        `${ms(median(takeovers))}, ${ms(p95)}`,
        'p95 within 50 ms',
        verdict(p95 <= 50),
      ],
      [`Encoders for ${CROWD} viewers`, late.encoders, '1', verdict(late.encoders === 1)],
      [
        `Server's memory: before them, with them, ${measureMs / 250} s later`,
        memory,
        'grows under 5%',
        verdict(late.rssMb < early.rssMb * 1.05),
      ],
      ['What the slowest reading viewer got', `${leastMbits.toFixed(2)} Mbit/s`, '', ''],
    ],
  );
  return `${transports}\n\n${link}\n\n${load}\n\nEach transport was watched for ${measureMs / 1000} s, while the session recorded.`;
}
