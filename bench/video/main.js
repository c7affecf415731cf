// Measures live video beside agent-browser's stream, with a second Chromium as the viewer.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium as playwright } from 'playwright-core';
import { installPeer, PEER_VERSION, peerSession } from '../peer.js';
import { startProduct } from '../product.js';
import { median, percentile, tableOf, verdict } from '../table.js';
import { CROWD, crowdOn, TAKEOVERS, takeoverTimes } from './load.js';
import { LINK_MBITS, narrowTcp, narrowUdp } from './narrow-link.js';
import { PAGE_FPS, STAMP, serveMovingPages } from './pages.js';
import { play } from './player.js';

const OURS = ['webrtc', 'http', 'sse'];
const WARM_UP_MS = 2000;
/** Longer than the server's limit on key frames. */
const JOIN_REST_MS = 1100;

async function openViewer(chromium, pageUrl, atEnd) {
  const args = ['--allow-loopback-in-peer-connection', '--disable-features=WebRtcHideLocalIpsWithMdns'];
  const browser = await playwright.launch({ executablePath: chromium, args });
  atEnd(() => browser.close());
  const page = await browser.newPage();
  await page.exposeFunction('narrowUdp', async (port) => {
    const link = await narrowUdp(port);
    atEnd(link.close);
    return link.port;
  });
  return async (transport, source, { warmUpMs = 0, measureMs = 0, isNarrow = false } = {}) => {
    const url = new URL(source.url);
    if (isNarrow && transport !== 'webrtc') {
      const link = await narrowTcp(Number(url.port));
      atEnd(link.close);
      url.port = link.port;
    }
    await page.goto(pageUrl);
    // Twice the page's rate, so that the stream's own limit delays no frame.
    const settings = { stamp: STAMP, fps: 2 * PAGE_FPS, warmUpMs, measureMs, isNarrow };
    return page.evaluate(play, { transport, url: url.href, token: source.token, ...settings });
  };
}

export async function measureVideo({ folder, atEnd, samples, chromium }) {
  const pages = await serveMovingPages();
  atEnd(pages.close);
  const dataDir = join(folder, 'video');
  mkdirSync(dataDir);
  const product = await startProduct({ dataDir, price: '0', endpoint: pages.endpoint, chromium });
  atEnd(product.close);
  const view = await openViewer(chromium, pages.urlOf('viewer'), atEnd);
  const ours = await product.hire(pages.urlOf('still'));
  const peer = await peerSession({ binary: installPeer(), chromium, home: folder });
  atEnd(peer.close);
  await peer.open(pages.urlOf('still'));
  await peer.setViewport(1280, 720);
  const sourceOf = (transport) => (transport === 'peer' ? { url: peer.streamUrl } : ours);

  console.error('Measuring: the first picture');
  const joins = { webrtc: [], http: [], sse: [], peer: [] };
  for (let round = 0; round <= samples; round++) {
    for (const [transport, times] of Object.entries(joins)) {
      await sleep(transport === 'peer' ? 0 : JOIN_REST_MS);
      const { firstMs } = await view(transport, sourceOf(transport));
      if (round > 0) times.push(firstMs);
    }
  }

  const measureMs = samples * 1000;
  async function watchAll(name, isNarrow) {
    console.error(`Measuring: ${name}${isNarrow ? ' over a narrow link' : ''}`);
    const runs = {};
    for (const [session, transports] of [
      [ours, OURS],
      [peer, ['peer']],
    ]) {
      await session.open(pages.urlOf(name));
      for (const transport of transports) {
        runs[transport] = await view(transport, sourceOf(transport), { warmUpMs: WARM_UP_MS, measureMs, isNarrow });
      }
      await session.open(pages.urlOf('still'));
    }
    return runs;
  }
  const moving = { scrolling: await watchAll('scrolling'), typing: await watchAll('typing') };
  const narrow = await watchAll('scrolling', true);

  console.error('Measuring: takeovers');
  const takeovers = await takeoverTimes(ours);
  console.error(`Measuring: ${CROWD} viewers`);
  await ours.open(pages.urlOf('scrolling'));
  const crowd = await crowdOn(ours, product.pid, 4 * measureMs);
  return reportOf({ joins, moving, narrow, takeovers, crowd, measureMs });
}

function reportOf({ joins, moving, narrow, takeovers, crowd, measureMs }) {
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
    const size = (run) => `${(perFrame(run) / 1000).toFixed(1)} KB (${saving(run).toFixed(1)}x)`;
    return [
      row(`Bytes a frame shown, ${name}`, runs, size, '15x fewer', (run) => saving(run) >= 15),
      row(
        `Glass to glass, ${name}`,
        runs,
        (run) => ms(delay(run)),
        'under 100 ms',
        (run) => delay(run) < 100,
      ),
      row(`Frames shown a second, ${name}`, runs, fps),
    ];
  };
  const transports = tableOf(
    ['Measure', 'WebRTC', 'HTTP video', 'SSE', `agent-browser ${PEER_VERSION}`, 'Target for video', 'Result'],
    [
      ...Object.entries(moving).flatMap(rowsOf),
      row(
        'First picture',
        joins,
        (times) => ms(median(times)),
        'within 200 ms',
        (times) => median(times) <= 200,
      ),
      row(`Glass to glass at ${LINK_MBITS} Mbit/s, scrolling`, narrow, (run) => ms(delay(run))),
      row(`Frames shown a second at ${LINK_MBITS} Mbit/s`, narrow, fps),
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
  return `${transports}\n\n${load}\n\nEach transport was watched for ${measureMs / 1000} s, while the session recorded.`;
}
