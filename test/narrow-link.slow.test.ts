import { describe, expect, onTestFinished, test } from 'vitest';
import { findFfmpeg } from '../src/runtime/sandbox/programs.ts';
import { embedRig, stateOf } from './support/embed-rig.ts';
import { listen } from './support/loopback.ts';
import { NarrowLink } from './support/narrow-link.js';
import { skipWithout } from './support/programs.ts';
import { noBrowser, serve } from './support/server.ts';

/** Its text changes all over while it runs, so that the video fills its bit rate even on a busy machine. */
const RESTLESS_PAGE = `<!doctype html><label><input type="checkbox" id="runs"> Run</label><p id="words"></p><script>
  const word = () => Math.random().toString(36).slice(2, 9);
  setInterval(() => runs.checked && (words.textContent = Array.from({ length: 150 }, word).join(' ')), 100);
</script>`;

describe.skipIf(noBrowser || skipWithout('ffmpeg', findFfmpeg()))('video on a link that narrows', () => {
  const rig = embedRig();

  test.each(['webrtc', 'http'])('over %s it gets small, and then full again', async (transport) => {
    const site = await listen((_request, response) =>
      response.setHeader('content-type', 'text/html').end(RESTLESS_PAGE),
    );
    const link = new NarrowLink(20);
    onTestFinished(site.close);
    onTestFinished(() => link.close());
    const server = await serve(['--price', '0', '--warm', '0', '--allow-private', site.endpoint]);
    const session = await server.hire({ startUrl: site.url, record: false, idleTimeoutS: 600 });
    const toggle = () => session.post('/actions', { type: 'click', target: { role: 'checkbox', name: 'Run' } });
    const page = await rig.visit(site.url);
    // A connection that is cut to drop stale video may be reported.
    rig.expectedErrors = /net::ERR/;
    await link.embed(page, { url: server.url, id: session.id, token: session.watchToken }, transport);
    async function readPicture() {
      const width = await page.evaluate(() => document.querySelector('agent-session').view.canvas.width);
      return [(await stateOf(page)).transport, width];
    }

    link.mbits = 0.3;
    await toggle();
    await expect.poll(readPicture, { timeout: 120_000 }).toEqual([transport, 640]);
    link.mbits = 20;
    await toggle();
    await expect.poll(readPicture, { timeout: 240_000, interval: 250 }).toEqual([transport, 1280]);
    await server.stop();
  });
});
