import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { noHttps, openSecureSite } from '../../../test/support/https.ts';
import { claim, PERSON, runtimeFor, valueIn } from '../../../test/support/pages.ts';

describe.skipIf(noHttps)('what a site is told', () => {
  let site;
  let runtime;
  const open = async (settings) => {
    const session = await claim(runtime, { settings });
    onTestFinished(() => session.computer.close());
    return session;
  };

  /** Returns the headers of a page's request, and what an expression gives there. */
  async function probe(settings, expression = 'null') {
    let headers;
    const session = await open(settings);
    await session.go(
      site.add((request, response) => {
        ({ headers } = request);
        response.writeHead(200, { 'content-type': 'text/html' });
        response.end(
          `<body><script>Promise.resolve(${expression}).then((value) => document.body.append('Got ' + JSON.stringify(value)))</script>`,
        );
      }),
    );
    const { text } = await session.seen({ type: 'wait', text: 'Got ' });
    return { headers, value: JSON.parse(text.split('Got ')[1]) };
  }

  beforeAll(async () => {
    site = await openSecureSite();
    runtime = await runtimeFor([site]);
  });

  it('keeps the client hints under a locale, and drops them for a user agent of your own', async () => {
    const { headers } = await probe({ locale: 'de-DE' });
    expect(headers).toMatchObject({ 'accept-language': 'de-DE', 'sec-ch-ua': expect.stringContaining('Chromium') });
    const own = (await probe({ userAgent: 'Harbour/1.0' })).headers;
    expect(own['accept-language']).toMatch(/^en-US,en/);
    expect([own['user-agent'], own['sec-ch-ua']]).toEqual(['Harbour/1.0', undefined]);
  });

  it('is a phone if asked', async () => {
    const facts = `[innerWidth, innerHeight, navigator.maxTouchPoints > 0, matchMedia('(pointer: coarse)').matches]`;
    const { headers, value } = await probe({ device: 'phone' }, facts);
    expect(value).toEqual([390, 844, true, true]);
    expect(headers).toMatchObject({ 'sec-ch-ua-mobile': '?1', 'user-agent': expect.stringMatching(/Android.*Mobile/) });
  });

  it('gives the location and the permissions of the hire, and otherwise none', async () => {
    const asking = `Promise.all([
      new Promise((done) => navigator.geolocation.getCurrentPosition(({ coords }) => done(coords.latitude), () => done('denied'))),
      navigator.permissions.query({ name: 'clipboard-read' }).then(({ state }) => state === 'granted')])`;
    const settings = { geolocation: { latitude: 59.9, longitude: 10.7 }, permissions: ['clipboard-read'] };
    expect((await probe(settings, asking)).value).toEqual([59.9, true]);
    expect((await probe({}, asking)).value).toEqual(['denied', false]);
  });

  it("pastes what a page's button copied, but not in another session or after a takeover", async () => {
    const url =
      site.add(`<button onclick="navigator.clipboard.writeText('key-77').then(() => this.append(' done'))">Copy</button>
      <input aria-label="Pad">`);
    const [session, other] = [await open(), await open()];
    const paste = async (each) => {
      await each.go(url);
      await each.click('textbox', 'Pad');
      return valueIn(await each.seen({ type: 'press', keys: 'Control+V' }), 'Pad');
    };
    await session.go(url);
    await session.click('button', 'Copy');
    await session.seen({ type: 'wait', text: 'done' });
    expect([await paste(session), await paste(other)]).toEqual(['key-77', '']);
    await session.control.handBack(PERSON, await session.control.takeOver(PERSON));
    expect(await paste(session)).toBe('');
  });
});
