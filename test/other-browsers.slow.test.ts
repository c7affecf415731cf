import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startHostSite, startReportingSite } from './support/embed-pages.ts';
import { clickButton, colourOf, stateOf } from './support/embed-rig.ts';
import { skipWithout } from './support/programs.ts';
import { noBrowser, serve } from './support/server.ts';
import { noFfmpeg } from './support/video.ts';
import { firefoxPath, openFirefox, openWebKit, webkitPath } from './support/viewer-browsers.ts';

const VIEWERS = [
  { name: 'Firefox', open: openFirefox, isMissing: skipWithout('Firefox', firefoxPath) },
  { name: 'WebKitGTK', open: openWebKit, isMissing: skipWithout('WebKitGTK and xvfb-run', webkitPath) },
].filter(({ isMissing }) => !isMissing);

/** Runs in the page. Returns the box of the viewer's button with this name, or with no name of its picture. */
function findBox(name) {
  const { shadowRoot, view } = document.querySelector('agent-session');
  const isNamed = (button) => [button.ariaLabel, button.textContent].includes(name) && button.checkVisibility();
  const node = name ? [...shadowRoot.querySelectorAll('button')].find(isNamed) : view.canvas;
  node?.scrollIntoView({ block: 'nearest' });
  return node?.getBoundingClientRect().toJSON() ?? null;
}

describe.skipIf(noBrowser || noFfmpeg || VIEWERS.length === 0)('the viewer', () => {
  let site;
  let host;
  let server;

  beforeAll(async () => {
    [site, host] = await Promise.all([startReportingSite(), startHostSite()]);
    server = await serve(['--price', '0', '--allow-private', site.endpoint, '--allow-origin', host.url]);
  }, 300_000);
  afterAll(() => Promise.all([site.close(), host.close()]));

  describe.each(VIEWERS)('in $name', ({ name, open }) => {
    let page;
    const state = (key) => expect.poll(async () => (await stateOf(page))[key]);
    const colour = () => expect.poll(() => colourOf(page));
    const shoot = (what) =>
      process.env.EMBED_SHOTS && page.screenshot(join(process.env.EMBED_SHOTS, `${name}-${what}.png`));

    beforeAll(async () => {
      page = await open();
    }, 300_000);
    afterEach(({ task }) => task.result?.state === 'fail' && shoot(`failed-${task.id}`));
    afterAll(() => page?.close());

    async function press(label) {
      await expect.poll(() => page.evaluate(findBox, label)).not.toBeNull();
      const { x, y, width, height } = await page.evaluate(findBox, label);
      await page.click(x + width / 2, y + height / 2);
    }

    test("plays video on the site's own page, and then the replay", async () => {
      const session = await server.hire({ startUrl: `${site.url}/colours`, viewport: { width: 640, height: 360 } });
      await page.goto(session.watchUrl);
      await colour().toBe('red');
      await state('transport').toMatch(/webrtc|http/);
      await clickButton(session, 'Green');
      await colour().toBe('green');
      await shoot('live');
      // A busy player skips frames, so green must last long enough in the recording to be drawn.
      await sleep(3000);
      await clickButton(session, 'Blue');
      await colour().toBe('blue');
      await session.stop();

      await state('replay').toBe('ready');
      await colour().toBe('blue');
      await page.evaluate(() => {
        const { view } = document.querySelector('agent-session');
        const context = view.canvas.getContext('2d');
        window.drawn = [];
        view.on('frame', () => {
          const pixel = context.getImageData(view.canvas.width / 2, view.canvas.height * 0.8, 1, 1).data;
          window.drawn.push(['red', 'green', 'blue'].filter((_, index) => pixel[index] > 128).join());
        });
      });
      await press('Play');
      await expect
        .poll(() => page.evaluate(() => window.drawn.join(' ')), { timeout: 120_000 })
        .toMatch(/red.* green.* blue/);
      await shoot('replay');
      await expect
        .poll(() => page.evaluate(() => document.querySelector('agent-session').view.state.replay.isPlaying))
        .toBe(false);
      await page.evaluate(() => document.querySelector('agent-session').view.state.replay.seek(0));
      await colour().toBe('red');
    });

    test('takes over on another site: a click, keys, copy and paste', async () => {
      site.forget();
      const session = await server.hire({
        startUrl: `${site.url}/form`,
        record: false,
        viewport: { width: 640, height: 360 },
      });
      const element = `<agent-session session-id="${session.id}" token="${session.token}"></agent-session>`;
      await page.goto(host.publish(server.url, `<script src="${server.url}/embed.js"></script>${element}`));
      await state('hasPicture').toBe(true);
      await press('Take over');
      await state('takeover').toBe('holding');
      await expect
        .poll(() =>
          page.evaluate(() => !!document.querySelector('agent-session').shadowRoot.querySelector('.picture textarea')),
        )
        .toBe(true);
      const { x, y, width, height } = await page.evaluate(findBox, '');
      await page.click(x + (60 / 640) * width, y + (20 / 360) * height);
      await page.type('Hi, you');
      await expect.poll(() => site.told.note).toBe('Hi, you');
      await page.pressWithControl('a');
      await page.pressWithControl('x');
      await expect.poll(() => site.told.note).toBe('');
      await shoot('takeover');
      await page.type('>');
      await page.pressWithControl('v');
      await expect.poll(() => site.told.note).toBe('>Hi, you');
      await press('Hand back');
      await expect.poll(async () => (await session.info()).control.holder).toBeNull();
      await session.stop();
    });
  });
});
