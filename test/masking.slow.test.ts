import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { deferred } from '../src/base/waiting.ts';
import { FLICKERS, flickering, inkIn, keep, pageOf, SIZE } from './support/masked-pages.ts';
import { claim, noChromium, openSite, runtimeFor } from './support/pages.ts';
import { startChromium } from './support/remote-browser.ts';
import { scratchFolder } from './support/scratch.ts';
import { noFfmpeg } from './support/video.ts';

const SECRET = 'Zq9/hunter-77';

// The runtime hands over every frame, where a stream skips some for a slow viewer.
describe.skipIf(noChromium || noFfmpeg)('every frame of a page that moves', () => {
  let site;
  let runtime;

  beforeAll(async () => {
    site = await openSite();
    runtime = await runtimeFor([site]);
  });

  async function open(url, value = SECRET, from = runtime) {
    const session = await claim(from, { secrets: { KEY: { value, domains: ['*'] } }, settings: { viewport: SIZE } });
    onTestFinished(() => session.computer.close());
    const frames = [];
    session.computer.onFrame(({ bytes }) => frames.push(bytes));
    await session.go(url);
    const latest = async () => (frames.length > 0 ? (await inkIn(frames.at(-1)))[0] : {});
    const redFrames = async (more = []) =>
      (await inkIn(Buffer.concat([...frames, ...more]))).filter(({ red }) => red > 0);
    return { ...session, frames, latest, redFrames };
  }

  /** Runs the page's flicker to its end, taking screenshots meanwhile, and returns the pictures that show red. */
  async function redDuring(session) {
    await session.act({ type: 'click', x: 300, y: 300 });
    const screenshots = [];
    let isOver = false;
    const acting = session
      .act({ type: 'press', keys: 'Shift' })
      .then(() => session.act({ type: 'wait', text: 'Over', ms: 30_000 }));
    const ended = acting.finally(() => {
      isOver = true;
    });
    while (!isOver) screenshots.push((await session.driver.screenshot()).bytes);
    await ended;
    const [last] = await inkIn((await session.driver.screenshot()).bytes);
    expect(last.blue).toBeGreaterThan(50);
    return session.redFrames(screenshots);
  }

  test('shows a value that is no secret, so these checks can fail', async () => {
    const statement = 'box.textContent = frame > 2 ? value : ""';
    expect(await redDuring(await open(site.add(flickering(SECRET, statement)), 'another-value'))).not.toEqual([]);
  });

  describe.each(['the page', 'a frame of another site'])('in %s', (where) => {
    test.each(Object.keys(FLICKERS))('hides a secret that flickers: %s', async (name) => {
      // A move that goes unnoticed shows the secret only now and then, so it takes longer to catch.
      const frames = ['pushed', 'scrolled'].includes(name) ? 400 : 60;
      const url = site.add(flickering(SECRET, FLICKERS[name], frames), 'other.localhost');
      const framed = site.add(`<iframe src="${url}" width="600" height="400"></iframe>`);
      expect(await redDuring(await open(where === 'the page' ? url : framed))).toEqual([]);
    });
  });

  // The page is never drawn with the value, but the server cannot tell that, and is always too late to ask for its parts.
  test.each([
    ['removed', 'box.innerHTML = markup; box.innerHTML = ""', true],
    ['rewritten', 'box.innerHTML = markup; await null; box.querySelector("b").textContent = "..."', true],
    ['rewritten in a shadow root', 'root.innerHTML = markup; root.querySelector("b").textContent = "..."', false],
  ])('withholds a picture while a secret is in markup that is at once %s', async (_, statements, showsOtherText) => {
    async function isShown(value) {
      const html = `<div id="box"></div><div id="host"></div><script type="module">
        const [root, markup] = [host.attachShadow({ mode: 'closed' }), '<p><b>${value}</b><i></i></p>'];
        for (;; await new Promise(requestAnimationFrame)) { ${statements} }
      </script>`;
      const session = await open(site.add(pageOf(html)));
      const [{ blue }] = await inkIn((await session.driver.screenshot()).bytes);
      await session.computer.close();
      return blue > 100;
    }
    expect([await isShown(SECRET), await isShown('another-value')]).toEqual([false, showsOtherText]);
  });

  test("hides a secret that another site's frame has removed, while that frame is slow to redraw", async () => {
    // With four cores or more, a page's thread runs ahead of its drawing. This makes it do so on any machine.
    const prefix = join(scratchFolder(), 'run-ahead');
    writeFileSync(prefix, '#!/bin/sh\nexec "$@" --enable-main-frame-before-activation', { mode: 0o755 });
    const chromium = await startChromium(['--site-per-process', '--no-zygote', `--renderer-cmd-prefix=${prefix}`]);
    onTestFinished(chromium.close);
    const shadows = Array.from({ length: 40 }, (_, index) => `0 0 ${40 + index}px #000`);
    const [asked, gone] = [deferred(), deferred()];
    const held = site.add((_, response) => asked.resolve(response), 'other.localhost');
    const removed = site.add((_, response) => gone.resolve(response.end()), 'other.localhost');
    const inner = pageOf(`<div id="box">${SECRET}</div><script>
      fetch('${held}').then(() => {
        box.textContent = 'W'.repeat(400);
        box.style = 'margin-top: 120px; color: #000; word-break: break-all; text-shadow: ${shadows}';
        fetch('${removed}');
      });
    </script>`);
    const framed = `<iframe src="${site.add(inner, 'other.localhost')}" width="600" height="400"></iframe>`;
    const remote = await runtimeFor([], { remote: { kind: 'cdp', url: chromium.socketUrl } });
    const session = await open(site.add(framed), SECRET, remote);
    await session.driver.screenshot();
    (await asked.promise).end();
    await gone.promise;
    const { bytes } = await session.driver.screenshot();
    expect(await session.redFrames([keep('slow-frame.jpg', bytes)])).toEqual([]);
    await expect.poll(async () => (await session.latest()).blue, { timeout: 60_000 }).toBeGreaterThan(100);
    expect(await session.redFrames()).toEqual([]);
  });

  test('hides a secret that has gone, but still fades out in a view transition', async () => {
    const fading = `<p id="box">${SECRET}</p><style>::view-transition-group(root) { animation-duration: 60s }</style>
      <script>onkeydown = () => document.startViewTransition(() => box.remove())</script>`;
    const session = await open(site.add(pageOf(fading)));
    await session.act({ type: 'press', keys: 'Shift' });
    expect(await session.redFrames([(await session.driver.screenshot()).bytes])).toEqual([]);
  });

  test('goes on showing a page that never rests, around a secret that stays in place', async () => {
    const frames = `<iframe sandbox srcdoc="Quiet"></iframe><iframe hidden loading="lazy" src="${site.add('Unread')}"></iframe>`;
    const ticking = `<p>${SECRET}</p><label id="clock"></label>${frames}<script>
      setInterval(() => { clock.innerHTML = '<b><i>' + Date.now() + '</i></b>'; }, 50);
    </script>`;
    const session = await open(site.add(pageOf(ticking)));
    await expect.poll(() => session.frames.length, { timeout: 30_000 }).toBeGreaterThan(10);
    expect((await session.latest()).blue).toBeGreaterThan(100);
    expect(await session.redFrames()).toEqual([]);
  });

  test.each([
    [
      'a secret never stops moving',
      `<style>@keyframes go { to { translate: 500px } }</style><p style="animation: go 9s linear infinite">${SECRET}`,
    ],
    ['the page is too large to check', `${SECRET}${'<i></i>'.repeat(50_001)}`],
  ])('shows a notice while %s, and then the next page', async (_, html) => {
    const session = await open(site.add(pageOf('')));
    await expect.poll(async () => (await session.latest()).blue).toBeGreaterThan(100);
    await session.go(site.add(pageOf(html)));
    const { bytes } = await session.driver.screenshot();
    expect(await inkIn(keep('notice.jpg', bytes))).toEqual([{ red: 0, blue: 0 }]);
    await expect.poll(session.latest, { timeout: 30_000 }).toEqual({ red: 0, blue: 0 });
    await session.go(site.add(pageOf('')));
    await expect.poll(async () => (await session.latest()).blue).toBeGreaterThan(100);
    expect(await session.redFrames()).toEqual([]);
  });

  test.each([
    [
      'scrolled, under a fixed bar',
      `<p style="position: fixed; top: 40px">${SECRET}</p><p style="margin: 900px 0" id="it">${SECRET}`,
    ],
    [
      'written from the right',
      `<body dir="rtl"><p style="width: 2000px; text-align: left"><b id="it">${SECRET}</b></p><p>אב ${SECRET} גד`,
    ],
    [
      'in a zoomed box that scrolls',
      `<div style="zoom: 1.5; height: 90px; overflow: auto"><p style="margin: 400px 0" id="it">${SECRET}</div>`,
    ],
    [
      'cut short, or with a large first letter',
      `<style>#it::first-letter { font-size: 50px }</style><p id="it">${SECRET}<p style="width: 90px; white-space: nowrap; overflow: hidden; text-overflow: ellipsis">${SECRET}`,
    ],
    [
      'in a list box and a broken picture',
      `<select size="2" id="it"><option><option>${SECRET}</select><img src="/none" alt="${SECRET}">`,
    ],
  ])('covers a secret that is %s', async (name, html) => {
    const page = `${html}<h1 style="position: fixed; bottom: 0; left: 300px">Blue words</h1>`;
    const session = await open(site.add(pageOf(`${page}<script>it.scrollIntoView({ block: 'center' })</script>`)));
    const { bytes } = await session.driver.screenshot();
    expect((await inkIn(keep(`${name}.jpg`, bytes)))[0].blue).toBeGreaterThan(100);
    expect(await session.redFrames([bytes])).toEqual([]);
  });

  test('covers a scaled frame whole, a secret deep in a page, and what is left of one in a field', async () => {
    const inner = site.add(pageOf(SECRET), 'other.localhost');
    const html = `<iframe style="scale: 1.5; margin: 50px 100px" src="${inner}"></iframe>${'<div>'.repeat(400)}${SECRET}
      <br><input aria-label="Key" value="${SECRET}">`;
    const session = await open(site.add(pageOf(html)));
    await session.click('textbox', 'Key');
    await session.act({ type: 'press', keys: 'Backspace' });
    const { bytes } = await session.driver.screenshot();
    expect((await inkIn(keep('scaled.jpg', bytes)))[0].blue).toBeGreaterThan(100);
    expect(await session.redFrames([bytes])).toEqual([]);
  });
});
