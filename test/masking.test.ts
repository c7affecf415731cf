import { beforeAll, describe, expect, test } from 'vitest';
import { everyPlace, inkIn, keep, pageOf, SIZE } from './support/masked-pages.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve, watch } from './support/server.ts';
import { noFfmpeg } from './support/video.ts';

const SECRET = 'Zq9/hunter-77';
const OTHER = 'Kx4/walrus-18';
const secretOf = (value) => ({ KEY: { value, domains: ['*'] } });
const bytesOf = ({ data }) => Buffer.from(data.split(',')[1], 'base64');

describe.skipIf(noBrowser || noFfmpeg)('secrets in pictures', () => {
  let site;
  let server;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--price', '0', '--warm', '0', '--allow-private', site.endpoint]);
  });

  const hire = (request) => server.hire({ viewport: SIZE, ...request });
  const screenshot = async (session) => (await session.get('/screenshot')).body;

  async function act(session, action) {
    const { status, body } = await session.act(action);
    expect(status, body.message).toBe(200);
    return body.observation;
  }

  function pageWith(value) {
    const inner = (host, more = '') => site.add(pageOf(`${value}${more}`).replace(/<h1>.*<.h1>/, ''), host);
    const nested = `<br><iframe style="height: 32px; width: 200px; padding: 0" src="${inner('third.localhost')}"></iframe>`;
    return site.add(everyPlace(value, [inner('127.0.0.1'), inner('other.localhost', nested)]));
  }

  /** Follows a session's stream. `shows` waits for a new frame in which the page's own words can be seen. */
  async function follow(session) {
    const stream = await watch(`${session.streamUrl}&fps=30`);
    const ink = (frames = stream.frame) => inkIn(Buffer.concat(frames.map(bytesOf)));
    async function shows(change) {
      const before = stream.frame.length;
      await change?.();
      const blue = async () => (stream.frame.length > before ? (await ink(stream.frame.slice(-1)))[0].blue : 0);
      await expect.poll(blue).toBeGreaterThan(100);
    }
    return { stream, ink, shows };
  }

  test('no screenshot, frame or recording shows one, wherever a page puts it, from its first paint and in new tabs', async () => {
    const session = await hire({ secrets: secretOf(SECRET) });
    const { stream, ink, shows } = await follow(session);
    await shows(() => act(session, { type: 'navigate', url: pageWith(SECRET) }));
    const picture = keep('every-place.jpg', await screenshot(session));
    await shows(() =>
      act(session, { type: 'tab', op: 'new', url: site.add(pageOf(`<p>${SECRET}`), 'other.localhost') }),
    );
    await session.stop();
    await stream.closed;

    const recording = await inkIn(keep('recording.webm', (await session.get('/recording')).body), 'webm');
    for (const frames of [await inkIn(picture), await ink(), recording]) {
      expect(frames.filter(({ red }) => red > 0)).toEqual([]);
      expect(frames.some(({ blue }) => blue > 100)).toBe(true);
    }
  });

  test('one that is added mid-run is masked at once, and two secrets of one length give the same picture', async () => {
    const session = await hire({ startUrl: pageWith(SECRET), viewport: { ...SIZE, scale: 2 } });
    const { stream, ink } = await follow(session);
    const [plain] = await inkIn(keep('plain.jpg', await screenshot(session)));
    expect(plain.red).toBeGreaterThan(5000);

    await session.post('/secrets', { secrets: secretOf(SECRET) });
    expect(await inkIn(keep('dense.jpg', await screenshot(session)))).toEqual([
      { red: 0, blue: expect.toSatisfy((count) => count > 100) },
    ]);
    await expect.poll(async () => (await ink(stream.frame.slice(-1)))[0].red).toBe(0);

    await act(session, { type: 'reload' });
    const first = await screenshot(session);
    await session.post('/secrets', { secrets: secretOf(OTHER) });
    await act(session, { type: 'navigate', url: pageWith(OTHER) });
    expect((await screenshot(session)).equals(first)).toBe(true);
    await session.stop();
  });

  test('an echo of a secret or a code is never seen half typed, and the page gets what was typed', async () => {
    const html = `<input type="password" aria-label="Key" oninput="key.textContent = value"><p id="key"></p>
      <div contenteditable role="textbox" aria-label="Code" style="width: 200px; outline: 0; caret-color: transparent"
        oninput="code.textContent = innerText; document.title = 'Digits ' + /^\\d{6}$/.test(innerText)"></div><p id="code"></p>`;
    const secrets = { ...secretOf(SECRET.repeat(3)), OTP: { totp: 'JBSWY3DPEHPK3PXP' } };
    const session = await hire({ startUrl: site.add(pageOf(html)), secrets });
    const { stream, ink, shows } = await follow(session);
    const type = (name, text) => act(session, { type: 'type', target: { role: 'textbox', name }, text });
    await shows(() => type('Key', '{{KEY}}'));
    await shows(async () => expect((await type('Code', '{{OTP}}')).title).toBe('Digits true'));
    await session.stop();
    await stream.closed;
    expect((await ink()).filter(({ red }) => red > 0)).toEqual([]);
  });

  test('a password that a page shows unasked is in no picture and no text, in a session with no secret', async () => {
    const pageFor = (password) => `<input type="password" id="key" aria-label="Key" style="font: 20px monospace">
      <script>key.value = '${password}'; key.type = 'text'</script>`;
    const pictures = [];
    for (const password of [SECRET, OTHER]) {
      const session = await hire({ startUrl: site.add(pageOf(pageFor(password))) });
      pictures.push(await screenshot(session));
      expect((await session.get('/observation')).body.text).toContain('value="[hidden]"');
      await session.stop();
    }
    expect(pictures[0].equals(pictures[1])).toBe(true);
  });

  test('a page that tries guesses sees no difference between a right one and a wrong one', async () => {
    const html = `<input value="${SECRET}"><input value="${OTHER}"><p>${SECRET}</p><p>${OTHER}</p><script>
      let changes = 0;
      new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, attributes: true });
      const styleOf = (each) => [...getComputedStyle(each)].map((name) => getComputedStyle(each).getPropertyValue(name)).join();
      onkeydown = () => {
        const [a, b, c, d] = [...document.querySelectorAll('input, p')].map(styleOf);
        const added = CSS.highlights.size + document.adoptedStyleSheets.length + document.getAnimations().length;
        document.title = JSON.stringify([a === b, c === d, changes, added]);
      };
      onload = () => { changes = 0; };
    </script>`;
    const session = await hire({ startUrl: site.add(pageOf(html)), secrets: secretOf(SECRET) });
    const { text } = (await session.get('/observation')).body;
    expect(text).toContain(`value="{{KEY}}"`);
    expect(text).toContain(`{{KEY}}\n${OTHER}`);
    await screenshot(session);
    expect((await act(session, { type: 'press', keys: 'a' })).title).toBe('[true,true,0,0]');
    await session.stop();
  });
});
