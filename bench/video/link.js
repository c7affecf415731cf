// Watches a scrolling page in `<agent-session>`, over a link that narrows and widens again.
import { setTimeout as sleep } from 'node:timers/promises';
import { NarrowLink } from '../../test/support/narrow-link.js';
import { median, tableOf, verdict } from '../table.js';
import { STAMP } from './pages.js';

const STAGES = [
  { mbits: 5, ms: 5000 },
  { mbits: 0.5, ms: 15_000 },
  { mbits: 5, ms: 10_000 },
];
const MAX_AGE_MS = 1000;

/** Runs in the viewer's browser. It notes how old each picture has become by the time that the next replaces it. */
function noteAges({ bits, cellPx }) {
  const { view } = document.querySelector('agent-session');
  const context = new OffscreenCanvas(bits * cellPx, cellPx).getContext('2d', { willReadFrequently: true });
  let paintedAt;
  const note = () =>
    paintedAt && window.ages.push({ ms: (Date.now() - paintedAt) % 2 ** bits, width: view.canvas.width });
  window.ages = [];
  window.takeAges = () => [note(), window.ages.splice(0)][1];
  view.on('frame', () => {
    note();
    context.drawImage(view.canvas, 0, 0, 1280, 720);
    const row = context.getImageData(0, cellPx / 2, bits * cellPx, 1).data;
    paintedAt = 0;
    for (let bit = 0; bit < bits; bit++) if (row[(bit + 0.5) * cellPx * 4] > 128) paintedAt += 2 ** bit;
  });
}

async function watchThroughStages(browser, viewerUrl, session, transport) {
  const link = new NarrowLink(STAGES[0].mbits);
  const page = await browser.newPage();
  try {
    await page.goto(viewerUrl);
    await link.embed(page, session, transport);
    // The frames that stood in until the video began must first leave the link.
    await sleep(STAGES[0].ms);
    await page.evaluate(noteAges, STAMP);
    const stages = [];
    for (const { mbits, ms } of STAGES) {
      link.mbits = mbits;
      await sleep(ms);
      stages.push(await page.evaluate(() => window.takeAges()));
    }
    return stages;
  } finally {
    await page.close();
    link.close();
  }
}

export async function measureLink(browser, viewerUrl, session) {
  const runs = [];
  for (const transport of ['webrtc', 'http'])
    runs.push(await watchThroughStages(browser, viewerUrl, session, transport));
  const rows = STAGES.map(({ mbits, ms }, stage) => {
    const ages = runs.map((run) => run[stage].map((picture) => picture.ms));
    const cells = runs.map((run, index) => {
      const times = [median(ages[index]), Math.max(...ages[index])].map((age) => `${age.toFixed(0)} ms`).join(', ');
      return `${times}; ${((ages[index].length * 1000) / ms).toFixed(1)} a second; ${run[stage].at(-1).width} wide`;
    });
    return [`${mbits} Mbit/s for ${ms / 1000} s`, ...cells, verdict(Math.max(...ages.flat()) <= MAX_AGE_MS)];
  });
  const heading = 'Age of the picture (median, most); pictures; last size';
  return tableOf([heading, 'WebRTC', 'HTTP video', 'Never over 1 s'], rows);
}
