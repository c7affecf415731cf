// Measures the 3D scene in headless Chromium.
// There is no GPU here, so it reports script time, counts and memory, and no frame rate.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { chromium } from 'playwright-core';
import { tableOf } from './table.js';

const BUNDLE = new URL('../dist/bundles/scene/elements.js', import.meta.url);
const FPS = 60;
const MINUTES = 5;
const MOUNTS = 20;
/** The animation runs for every frame of the five minutes. Drawing them all in software would take an hour. */
const DRAW_EVERY = 120;

/** Runs in the page. A busy agent, whose screen changes before every frame that is drawn. */
async function prepare() {
  const { AgentBus, Stage } = await import('/elements.js');
  const picture = Object.assign(document.createElement('canvas'), { width: 1280, height: 720 });
  picture.getContext('2d').fillRect(0, 0, 640, 720);
  const acts = ['type', 'click', 'think', 'scroll', 'wave', 'celebrate', 'concern'];
  window.mount = () => {
    const host = document.body.appendChild(document.createElement('div'));
    Object.assign(host.style, { position: 'relative', width: '160px', height: '100px' });
    const stage = new Stage(host);
    const { viewer } = stage;
    const { info } = viewer.renderer;
    const gl = viewer.renderer.getContext();
    const station = stage.addStation('desk');
    const bus = new AgentBus();
    let newFrame;
    const onFrame = (listener) => {
      newFrame = listener;
      return () => {};
    };
    station.showScreen({ drawable: picture, width: 1280, height: 720, onFrame });
    station.join(bus);
    viewer.paused = true;
    info.autoReset = false;
    let frame = 0;
    return {
      info,
      animate(frames) {
        for (const end = frame + frames; frame < end; frame++) {
          if (frame % 90 === 0) bus.emit('gesture', { name: acts[(frame / 90) % acts.length] });
          viewer.advance(1 / 60);
        }
      },
      draw(hasNewPicture) {
        if (hasNewPicture) newFrame();
        info.reset();
        const start = performance.now();
        viewer.step(1 / 60);
        const ms = performance.now() - start;
        // Waits for the software renderer, outside the measured time.
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
        return ms;
      },
      close() {
        stage.dispose();
        host.remove();
      },
    };
  };
}

function quantile(values, share) {
  return Number(values.toSorted((one, other) => one - other)[Math.floor((values.length - 1) * share)].toFixed(2));
}

async function measure(page) {
  const devtools = await page.context().newCDPSession(page);
  async function heapKb() {
    await devtools.send('HeapProfiler.collectGarbage');
    return Math.round((await devtools.send('Runtime.getHeapUsage')).usedSize / 1000);
  }
  const held = () => page.evaluate(() => ({ ...shown.info.memory, programs: shown.info.programs.length }));
  const play = (frames) =>
    page.evaluate(
      ([frames, every]) =>
        Array.from({ length: frames / every }, (_, index) => {
          shown.animate(every - 1);
          return shown.draw(index % 5 === 4);
        }),
      [frames, DRAW_EVERY],
    );

  await page.evaluate(prepare);
  await page.evaluate(() => {
    window.shown = mount();
  });
  await play(FPS * 60);
  const [heapBefore, heldBefore] = [await heapKb(), await held()];
  const times = await play(FPS * 60 * MINUTES);
  const [heapAfter, heldAfter] = [await heapKb(), await held()];
  const { calls, triangles } = await page.evaluate(() => shown.info.render);

  const animateMs = await page.evaluate(() => {
    const start = performance.now();
    shown.animate(3600);
    return (performance.now() - start) / 3600;
  });
  const collected = { includeObjectsCollectedByMajorGC: true, includeObjectsCollectedByMinorGC: true };
  await devtools.send('HeapProfiler.startSampling', { samplingInterval: 512, ...collected });
  await page.evaluate(() => shown.animate(3600));
  const bytesIn = ({ selfSize, children }) => children.reduce((sum, child) => sum + bytesIn(child), selfSize);
  const garbage = bytesIn((await devtools.send('HeapProfiler.stopSampling')).profile.head) / 3600;

  const remount = async (count) => {
    for (let done = 0; done < count; done++) {
      await page.evaluate(() => {
        shown.close();
        window.shown = mount();
        shown.draw(true);
      });
    }
    return heapKb();
  };
  // Three rounds, because the first also fills the heap with compiled code.
  const heapOverMounts = [await remount(1)];
  for (let round = 0; round < 3; round++) heapOverMounts.push(await remount(MOUNTS));
  const plain = times.filter((_, index) => index % 5 !== 4);
  const withUpload = times.filter((_, index) => index % 5 === 4);
  return {
    'Script per frame, ms (median, p95)': [quantile(plain, 0.5), quantile(plain, 0.95)],
    'Animating alone, ms (mean)': Number(animateMs.toFixed(3)),
    'Script per frame with a new 720p picture, ms': [quantile(withUpload, 0.5), quantile(withUpload, 0.95)],
    'Draw calls, with the shadow pass': calls,
    'Triangles, with the shadow pass': triangles,
    'Garbage from animating, bytes per frame': Math.round(garbage),
    [`Heap before and after ${MINUTES} minutes, kB`]: [heapBefore, heapAfter],
    'renderer.info before and after': [heldBefore, heldAfter],
    [`Heap at first, and after each ${MOUNTS} mounts, kB`]: heapOverMounts,
  };
}

export async function measureScene({ atEnd, chromium: executablePath }) {
  const script = await readFile(BUNDLE);
  const server = createServer(({ url }, response) => {
    // Isolated, for a finer clock.
    response.setHeader('cross-origin-opener-policy', 'same-origin');
    response.setHeader('cross-origin-embedder-policy', 'require-corp');
    if (url === '/elements.js') response.setHeader('content-type', 'text/javascript').end(script);
    else response.setHeader('content-type', 'text/html').end('<!doctype html><body>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close());
  const browser = await chromium.launch({ executablePath });
  atEnd(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const figures = { 'elements.js, kB gzipped': Math.round(gzipSync(script).length / 1000), ...(await measure(page)) };
  const rows = Object.entries(figures).map(([name, value]) => [name, JSON.stringify(value)]);
  return tableOf(['Measure', 'The 3D scene'], rows);
}
