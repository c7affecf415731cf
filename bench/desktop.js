// Measures desktops in a jail, with the real viewer in a second Chromium.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium as playwright } from 'playwright-core';
import { browserPssMb } from './memory.js';
import { startProduct } from './product.js';
import { median, percentile, tableOf, verdict } from './table.js';

const DESKTOP = { tier: 'desktop', allowDomains: ['127.0.0.1'] };
/** Long enough for a spare to be replaced. */
const REST_MS = 3000;
const KEYS = 30;
/** Each key turns the terminal's first line from red to blue, or back. */
const BLINKER = String.raw`clear; c=1; while read -sn1; do c=$((5 - c)); printf '\e[H\e[4%dm\e[K' $c; done`;
const FIRST_LINE = { x: 640, y: 95 };

async function firstFrameTimes(product, samples) {
  const times = [];
  for (let round = 0; round <= samples; round++) {
    await sleep(REST_MS);
    const began = performance.now();
    const session = await product.hire(undefined, DESKTOP);
    await session.firstFrame(0);
    if (round > 0) times.push(performance.now() - began);
    await session.close();
  }
  return times;
}

/** Runs in the viewer's browser. */
async function timeKeys({ id, token, video, keys, point }) {
  const element = document.createElement('agent-session');
  for (const [name, value] of Object.entries({ 'session-id': id, token, video: video.replace('frames', '') }))
    element.setAttribute(name, value);
  document.body.append(element);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const deadline = performance.now() + 60_000;
  const until = async (condition) => {
    while (!condition()) {
      if (performance.now() > deadline) throw new Error(`The viewer waited in vain for ${condition}`);
      await pause(20);
    }
  };
  await until(() => element.view?.state.transport === video);
  const { view } = element;
  await view.takeover.take();
  await until(() => view.takeover.status === 'holding');
  await pause(2000);
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const colour = () => {
    pixel.drawImage(view.canvas, point.x, point.y, 1, 1, 0, 0, 1, 1);
    const [red, , blue] = pixel.getImageData(0, 0, 1, 1).data;
    return Math.abs(red - blue) < 60 ? 'dark' : red > blue ? 'red' : 'blue';
  };
  const times = [];
  for (let count = 0; count < keys; count++) {
    const [before, began] = [colour(), performance.now()];
    let took;
    const stop = view.on('frame', () => {
      if (colour() !== before) took ??= performance.now() - began;
    });
    for (const down of [true, false]) view.takeover.send({ type: 'key', key: 'a', down });
    await until(() => took);
    stop();
    times.push(took);
    await pause(200 + 7 * (count % 10));
  }
  await view.takeover.release();
  element.remove();
  return times;
}

export async function measureDesktop({ folder, atEnd, samples, chromium }) {
  async function serve(name, more) {
    const dataDir = join(folder, name);
    mkdirSync(dataDir);
    const product = await startProduct({
      dataDir,
      price: '0',
      endpoint: '127.0.0.1:1',
      chromium,
      more: ['--warm', '0', ...more],
    });
    atEnd(product.close);
    return product;
  }
  const [cold, warm] = await Promise.all([serve('cold', []), serve('warm', ['--warm-desktops', '1'])]);
  console.error('Measuring: the first frame');
  const warmTimes = await firstFrameTimes(warm, samples);
  await warm.close();
  const coldTimes = await firstFrameTimes(cold, samples);

  const { id, token, act } = await cold.hire(undefined, DESKTOP);
  const idlePss = () => sleep(REST_MS).then(() => browserPssMb(cold.pid, '/opt/desktop')[0]);
  const emptyMb = await idlePss();
  await act({ type: 'launch', app: 'terminal' });
  const terminalMb = await idlePss();

  console.error('Measuring: keys');
  await act({ type: 'type', text: `${BLINKER}\n` });
  const args = ['--allow-loopback-in-peer-connection', '--disable-features=WebRtcHideLocalIpsWithMdns'];
  const browser = await playwright.launch({ executablePath: chromium, args });
  atEnd(() => browser.close());
  const page = await browser.newPage({ bypassCSP: true });
  await page.goto(`${cold.url}/api/server`);
  await page.addScriptTag({ url: `${cold.url}/embed.js` });
  const keyTimes = {};
  for (const video of ['webrtc', 'http', 'frames']) {
    keyTimes[video] = await page.evaluate(timeKeys, { id, token, video, keys: KEYS, point: FIRST_LINE });
  }

  const row = (name, value, unit, limit, more = '') => [
    name,
    `${value.toFixed(0)} ${unit}${more}`,
    `under ${limit} ${unit}`,
    verdict(value < limit),
  ];
  return tableOf(
    ['Measure', 'Agent Computer', 'Target', 'Result'],
    [
      row('Hire to first frame, cold', median(coldTimes), 'ms', 1500),
      row('Hire to first frame, warm', median(warmTimes), 'ms', 300),
      row('Idle PSS', emptyMb, 'MB', 150),
      row('Idle PSS with a terminal open', terminalMb, 'MB', 150),
      ...Object.entries(keyTimes).map(([video, times]) =>
        row(
          `Key to the viewer's pixel, ${video}`,
          median(times),
          'ms',
          100,
          ` (p95 ${percentile(times, 0.95).toFixed(0)})`,
        ),
      ),
    ],
  );
}
