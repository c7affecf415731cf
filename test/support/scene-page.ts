import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { findPrograms } from '../../src/runtime/sandbox/programs.ts';
import { listen } from './loopback.ts';
import { startModelServer } from './model-server.ts';
import { gltfOf, makeRig } from './scene-rigs.ts';
import { serve } from './server.ts';

/** Its left half is red until the button or the field is pressed, and its right half is blue. */
const WORK = `<!doctype html><title>Work</title><body style="margin: 0; height: 100vh; background: #f00">
  <div style="position: fixed; inset: 0 0 0 50%; background: #00f"></div>
  <button onclick="document.body.style.background = '#0f0'">Green</button>
  <input aria-label="Note" style="position: fixed; left: 900px; top: 100px; width: 120px; height: 80px"
    onpointerup="document.body.style.background = '#0f0'" oninput="document.title = this.value">`;

/** All that docs/scene.md says a page must allow, and no more. */
function policyFor(server) {
  return [
    "default-src 'none'",
    `script-src ${server} 'wasm-unsafe-eval'`,
    `connect-src 'self' ${server} ${server.replace('http', 'ws')} blob: data:`,
    'img-src blob: data:',
    `media-src ${server} blob:`,
    'worker-src blob:',
    `frame-src ${server}`,
  ].join('; ');
}

/** One server, one browser and somebody else's site, for a test file. What a test opens is closed after it. */
export function scenePages() {
  const { gltf, bin } = gltfOf(makeRig({ naming: 'rigify', twist: 1, droop: 0.7 }));
  const files = new Map([
    ['/rig.gltf', JSON.stringify(gltf)],
    ['/rig.bin', bin],
  ]);
  for (const name of ['draco', 'meshopt', 'ktx2-etc1s', 'ktx2-uastc']) {
    files.set(`/${name}.glb`, readFileSync(new URL(`scene-models/${name}.glb`, import.meta.url)));
  }
  const rig = { files, replies: [], requests: [] };
  let [closers, errors] = [[], []];

  beforeAll(async () => {
    rig.site = await listen(({ url }, response) => {
      if (url === '/work') return response.setHeader('content-type', 'text/html').end(WORK);
      if (url.startsWith('/page')) {
        response.setHeader('content-type', 'text/html').setHeader('content-security-policy', policyFor(rig.server.url));
      }
      response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
    });
    rig.model = await startModelServer((request) => rig.replies.shift()(request));
    const model = ['--model', 'openai-compatible/scripted', '--model-base-url', rig.model.baseUrl];
    [rig.browser, rig.server] = await Promise.all([
      chromium.launch({ executablePath: findPrograms().chromium }),
      serve(['--price', '0', '--allow-private', rig.site.endpoint, '--allow-origin', rig.site.url, ...model]),
    ]);
  });
  afterEach(async () => {
    const seen = errors;
    for (const close of closers.reverse()) await close();
    [closers, errors, rig.requests] = [[], [], []];
    expect(seen).toEqual([]);
  });
  afterAll(() => Promise.all([rig.browser.close(), rig.site.close(), rig.model.close()]));

  rig.hire = async (request) => {
    const session = await rig.server.hire({ startUrl: `${rig.site.url}/work`, record: false, ...request });
    closers.push(session.stop);
    return session;
  };

  /** A small page with `body`. Scenes are paused as they start, so only `step` draws, unless `isRunning`. */
  rig.open = async (body, { isRunning = false, before = () => {}, ...options } = {}) => {
    const context = await rig.browser.newContext({ viewport: { width: 420, height: 320 }, ...options });
    closers.push(() => context.close());
    await context.addInitScript(before);
    await context.addInitScript(instrument, isRunning);
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    page.on('request', (request) => rig.requests.push(request.url()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on(
      'console',
      (message) => /Content Security Policy|Error creating WebGL/.test(message.text()) && errors.push(message.text()),
    );
    const path = `/page${files.size}`;
    files.set(path, `<!doctype html><title>Host</title><script src="${rig.server.url}/embed.js"></script>${body}`);
    await page.goto(rig.site.url + path);
    return page;
  };

  return rig;
}

/** Runs in every page and frame. */
function instrument(isRunning) {
  window.heard = [];
  for (const name of ['agent:ready', 'agent:error']) {
    addEventListener(name, ({ detail, target }) => {
      heard.push({ name, ...detail });
      if (target.stage && !isRunning) target.stage.viewer.paused = true;
    });
  }
  window.agent = (index = 0) => document.querySelectorAll('agent-3d')[index];
  window.run = (seconds) => {
    for (let frame = 0; frame < seconds * 20; frame++) agent().stage.viewer.advance(0.05);
  };
  /** Draws a frame, and names the colour at a point of the window. */
  window.colourAt = (viewer, { x, y }) => {
    viewer.step();
    const canvas = viewer.renderer.domElement;
    const { left, top } = canvas.getBoundingClientRect();
    const probe = new OffscreenCanvas(1, 1).getContext('2d');
    probe.drawImage(canvas, Math.round(left - x), Math.round(top - y));
    const [red, green, blue] = probe.getImageData(0, 0, 1, 1).data;
    const names = Object.entries({ red, green, blue }).filter(([, level]) => level > 60);
    return names.length === 1 && names[0][1] > 200 ? names[0][0] : `${red},${green},${blue}`;
  };
}

export async function ready(page, count = 1) {
  const isReady = (wanted) => heard.filter(({ name }) => name === 'agent:ready').length >= wanted;
  await expect.poll(() => page.evaluate(isReady, count), { timeout: 80_000 }).toBe(true);
}

/** The colour that is drawn at a point of a monitor's picture. */
export function monitorColour(page, x, y, station = 0) {
  return page.evaluate(
    ([x, y, station]) => {
      const { stage } = agent();
      run(0.05);
      return colourAt(stage.viewer, stage.clientPointOf(stage.stations[station], x, y));
    },
    [x, y, station],
  );
}

/** Moves the scene on by `seconds`, and returns the first avatar's posture. */
export function postureAfter(page, seconds) {
  return page.evaluate((seconds) => {
    run(seconds);
    return agent().stage.stations[0].members[0].avatar.behaviour.posture;
  }, seconds);
}
