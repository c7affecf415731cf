import { join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { findPrograms } from '../../src/runtime/sandbox/programs.ts';
import { startHostSite, startReportingSite } from './embed-pages.ts';
import { breakableNetwork } from './embed-proxy.ts';
import { serve } from './server.ts';

const FLAGS = ['--allow-loopback-in-peer-connection', '--disable-features=WebRtcHideLocalIpsWithMdns'];

export const button = (page, name) => page.getByRole('button', { name, exact: true });

export const stateOf = (page) =>
  page.evaluate(() => {
    const { state, takeover } = document.querySelector('agent-session').view;
    return { ...state, replay: state.replay?.status, takeover: takeover.status };
  });

/** Red, green and blue in the lower middle of the picture. */
export const channelsOf = (page) =>
  page.evaluate(() => {
    const { canvas } = document.querySelector('agent-session').view;
    const probe = new OffscreenCanvas(1, 1).getContext('2d');
    probe.drawImage(canvas, canvas.width / 2, canvas.height * 0.8, 1, 1, 0, 0, 1, 1);
    return [...probe.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  });

/** The same as 'red', 'green', 'blue' or 'other'. */
export async function colourOf(page) {
  const channels = await channelsOf(page);
  const lit = ['red', 'green', 'blue'].filter((_, index) => channels[index] > 128);
  return lit.length === 1 ? lit[0] : 'other';
}

/** Checks a state with axe, in light and dark. With `EMBED_SHOTS=FOLDER`, it also saves pictures of it. */
export async function audit(page, name) {
  await page.evaluate(`void (window.axe ?? (() => { ${axe.source} })())`);
  const size = page.viewportSize();
  for (const [colorScheme, width] of [
    ['dark', 320],
    ['light', 1440],
    ...(process.env.EMBED_SHOTS ? [['light', 320]] : []),
    ...(process.env.EMBED_SHOTS ? [['dark', 1440]] : []),
  ]) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate(() => window.axe.run('agent-session', { preload: false }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
    const overflow = await page.locator('.frame').evaluate((frame) => frame.scrollWidth - frame.clientWidth);
    expect.soft(overflow, `${name} at ${width} px`).toBe(0);
    if (!process.env.EMBED_SHOTS) continue;
    const path = join(process.env.EMBED_SHOTS, `${name}-${width}-${colorScheme}.png`);
    await page.locator('agent-session').screenshot({ path, caret: 'initial' });
  }
  await page.setViewportSize(size);
}

/** One server, one browser and the sites around them, for a test file. What a test opens is closed after it. */
export function embedRig(flags = ['--price', '0']) {
  const rig = { errors: [], expectedErrors: undefined };
  let closers = [];

  beforeAll(async () => {
    [rig.site, rig.host] = await Promise.all([startReportingSite(), startHostSite()]);
    [rig.browser, rig.server] = await Promise.all([
      chromium.launch({ executablePath: findPrograms().chromium, args: FLAGS }),
      serve([...flags, '--allow-private', rig.site.endpoint, '--allow-origin', rig.host.url]),
    ]);
  });
  afterEach(async () => {
    const errors = rig.errors.filter((error) => !rig.expectedErrors?.test(error));
    for (const close of closers.reverse()) await close();
    closers = [];
    Object.assign(rig, { errors: [], expectedErrors: undefined });
    rig.site.forget();
    expect(errors).toEqual([]);
  });
  afterAll(() => Promise.all([rig.browser.close(), rig.site.close(), rig.host.close()]));

  rig.hire = async (path, request = {}) => {
    const session = await rig.server.hire({ startUrl: rig.site.url + path, record: false, ...request });
    closers.push(session.stop);
    return session;
  };

  rig.network = async (server = rig.server) => {
    const network = await breakableNetwork(server.url);
    closers.push(network.close);
    return network;
  };

  rig.visit = async (url, options = {}) => {
    const context = await rig.browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
    closers.push(() => context.close());
    const page = await context.newPage();
    page.setDefaultTimeout(30_000);
    page.on('pageerror', (error) => rig.errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && rig.errors.push(message.text()));
    await page.goto(url);
    return page;
  };

  /** The element on another origin, from one script tag. */
  rig.embed = (
    session,
    { token = session.watchToken, via = rig.server, attributes = '', script = '', ...rest } = {},
  ) => {
    const body = `<script ${script} src="${via.url}/embed.js"></script>
      <agent-session session-id="${session.id}" token="${token}" ${attributes}></agent-session>`;
    return rig.visit(rig.host.publish(via.url, body), rest);
  };

  /** The iframe on a site, and the messages that pass between them. */
  rig.frame = async (host, path, size = { width: 900, height: 500 }) => {
    const page = await rig.visit(host.publish(rig.server.url, ''), { reducedMotion: 'reduce' });
    await page.evaluate(
      (attributes) => {
        window.heard = [];
        addEventListener('message', ({ data }) => window.heard.push(data));
        document.body.append(Object.assign(document.createElement('iframe'), attributes));
      },
      { src: rig.server.url + path, ...size },
    );
    const heard = () => page.evaluate(() => window.heard);
    const hears = (message) => expect.poll(heard).toContainEqual(expect.objectContaining(message));
    async function command(name, ...args) {
      const message = { source: 'agent-computer', type: 'command', id: (await heard()).length, command: name, args };
      await page.evaluate(([sent, to]) => frames[0].postMessage(sent, to), [message, rig.server.url]);
      await hears({ type: 'reply', id: message.id });
      return (await heard()).find(({ id }) => id === message.id);
    }
    return { page, heard, hears, command };
  };

  return rig;
}

export const controlToken = async (session) => (await session.post('/tokens', { scopes: ['control'] })).body.token;

export const clickButton = (session, name) => session.act({ type: 'click', target: { role: 'button', name } });
