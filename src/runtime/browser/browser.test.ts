import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  CALLER,
  claim,
  coloursIn,
  noChromium,
  openSite,
  PERSON,
  refOf,
  refusal,
  runtimeFor,
  valueIn,
} from '../../../test/support/pages.ts';
import { descendantsOf } from '../../../test/support/pages-processes.ts';
import { CdpSession } from './cdp/connection.ts';

describe.skipIf(noChromium)('the browser', () => {
  let site;
  let runtime;
  let session;
  const open = (html) => session.go(site.add(html));
  const click = (role, name) => session.act({ type: 'click', target: { role, name } });

  beforeAll(async () => {
    site = await openSite();
    runtime = await runtimeFor([site]);
    session = await claim(runtime);
  });

  describe('tabs', () => {
    it('names a new tab, opens just one, and the view follows it', async () => {
      const first = await open(
        `<a target="_blank" href="${site.add('<title>Second</title><body bgcolor="#0000ff">')}">Out</a>`,
      );
      const frames = [];
      const stop = session.computer.onFrame((frame) => frames.push(frame));
      await expect.poll(() => frames.length).toBeGreaterThan(0);
      const { note, observation } = await click('link', 'Out');
      expect(note).toMatch(/A new tab, t2, opened at http.* and is now active/);
      expect(observation.tabs.map(({ id, active }) => [id, active])).toEqual([
        ['t1', false],
        ['t2', true],
      ]);
      expect(observation.title).toBe('Second');
      await expect.poll(() => Buffer.compare(frames.at(-1).bytes, frames[0].bytes)).not.toBe(0);
      stop();
      await expect(session.act({ type: 'click', ref: refOf(first, 'Out') })).rejects.toMatchObject(
        refusal('action_failed', /in tab t1/),
      );
      expect((await session.seen({ type: 'tab', op: 'switch', id: 't1' })).url).toBe(first.url);
      expect((await session.seen({ type: 'tab', op: 'close', id: 't2' })).tabs).toHaveLength(1);
      const { colours } = await coloursIn(session, site, frames.at(-1), [{ x: 600, y: 400 }]);
      expect(colours[0][0]).toBeLessThan(30);
    });

    it('returns to the opener when a popup closes itself', async () => {
      const popup = site.add(`<button onclick="opener.document.title = 'Signed in'; window.close()">Allow</button>`);
      await open(`<button onclick="window.open('${popup}', '', 'width=400,height=300')">Sign in</button>`);
      await click('button', 'Sign in');
      await click('button', 'Allow');
      await expect.poll(() => session.driver.observe()).toMatchObject({ title: 'Signed in', tabs: [{ active: true }] });
    });

    it('keeps a tab, and its cookies, when the last one is closed', async () => {
      const url = site.add(
        `<script>document.write('Had ' + document.cookie); document.cookie = 'kept=1'</script>`,
        'tabs.localhost',
      );
      await session.go(url);
      expect((await session.seen({ type: 'tab', op: 'close' })).tabs).toMatchObject([{ url: 'about:blank' }]);
      expect((await session.seen({ type: 'tab', op: 'new', url })).text).toContain('Had kept=1');
      await session.act({ type: 'tab', op: 'close' });
      await expect(session.act({ type: 'tab', op: 'switch', id: 't99' })).rejects.toMatchObject(
        refusal('action_failed', /open tab: t/),
      );
    });

    it('reports a crashed tab, and reloads it', async () => {
      await open('<button>Crash</button>');
      for (const { pid, command } of descendantsOf(process.pid)) {
        if (command.includes('--type=renderer')) process.kill(pid, 'SIGKILL');
      }
      await expect
        .poll(() => session.events)
        .toContainEqual(expect.objectContaining({ kind: 'error', code: 'tab_crashed' }));
      expect(await session.text()).toContain('This tab has crashed');
      await expect(session.act({ type: 'press', keys: 'Tab' })).rejects.toMatchObject(
        refusal('action_failed', /crashed/),
      );
      expect((await session.seen({ type: 'reload' })).text).toContain('button "Crash"');
    });

    it('can leave a page whose script never ends', async () => {
      const started = site.add('');
      await open(
        `<body onload="fetch('${site.add((_, response) => {
          session.hang = () => response.end();
        })}').then(() => { navigator.sendBeacon('${started}'); for (;;); })">Busy`,
      );
      session.hang();
      await expect.poll(() => site.requests).toContain(new URL(started).pathname);
      expect((await open('<title>Free</title>')).title).toBe('Free');
    });
  });

  describe('dialogs', () => {
    it.each([
      ['alert', { accept: true }, 'undefined'],
      ['confirm', { accept: false }, 'false'],
      ['prompt', { accept: true, text: 'Ann' }, 'Ann'],
    ])('reports %s with its text, refuses other input, and answers it', async (type, answer, result) => {
      await open(`<button onclick="document.title = ${type}('Sure?')">Ask</button>`);
      const { observation, note } = await click('button', 'Ask');
      expect(observation.dialog).toEqual({ type, message: 'Sure?' });
      expect(note).toContain('Sure?');
      await expect(click('button', 'Ask')).rejects.toMatchObject(refusal('dialog_open', /Sure\?/));
      await expect(session.driver.screenshot()).rejects.toMatchObject(refusal('dialog_open'));
      const after = await session.seen({ type: 'dialog', ...answer });
      expect([after.title, after.dialog]).toEqual([result, undefined]);
    });

    it('stays or leaves at beforeunload', async () => {
      const next = site.add('<title>Left</title>');
      await open(`<title>Draft</title><body onbeforeunload="return true"><a href="${next}">Leave</a>`);
      expect((await click('link', 'Leave')).observation.dialog.type).toBe('beforeunload');
      expect((await session.seen({ type: 'dialog', accept: false })).text).toContain('link "Leave"');
      expect((await session.go(next)).dialog.type).toBe('beforeunload');
      expect((await session.seen({ type: 'dialog', accept: true })).title).toBe('Left');
    });

    it('meets one while loading, while typing, from a frame, in a popup and during a wait', async () => {
      const dismiss = () => session.seen({ type: 'dialog', accept: true });
      expect((await open(`<script>alert('1'); alert('2')</script>Loaded`)).dialog.message).toBe('1');
      expect((await dismiss()).dialog.message).toBe('2');
      expect((await dismiss()).text).toContain('Loaded');

      await open(`<input aria-label="Age" oninput="alert('No')"><iframe srcdoc="<button onclick=alert(3)>Framed</button>"></iframe>
        <button onclick="window.open('${site.add('<script>alert(4)</script>')}')">Popup</button>
        <button onclick="setTimeout(() => alert(5), 1500)">Later</button>`);
      await expect(session.fill('Age', 'abc')).rejects.toMatchObject(refusal('dialog_open', /Only part/));
      expect(valueIn(await dismiss(), 'Age')).toBe('a');
      expect((await session.click('button', 'Framed')).dialog.message).toBe('3');
      await dismiss();
      expect((await session.click('button', 'Popup')).dialog.message).toBe('4');
      await session.act({ type: 'tab', op: 'close' });
      await click('button', 'Later');
      await session.act({ type: 'wait', ms: 60_000 }).catch(() => {});
      expect((await session.driver.observe()).dialog.message).toBe('5');
      await dismiss();
      await expect(dismiss()).rejects.toMatchObject(refusal('action_failed', /No browser dialog/));
    });
  });

  describe('pictures', () => {
    it('gives a late viewer of a still page a picture, and then its last change', async () => {
      await open(`<body bgcolor="#ff0000"><button onclick="document.bgColor = '#00ff00'">Green</button>`);
      const [early, late] = [[], []];
      const stops = [session.computer.onFrame((frame) => early.push(frame))];
      await expect.poll(() => early.length).toBeGreaterThan(0);
      stops.push(session.computer.onFrame((frame) => late.push(frame)));
      expect(late).toHaveLength(1);
      await click('button', 'Green');
      const checker = await claim(runtime);
      const green = async () => (await coloursIn(checker, site, late.at(-1), [{ x: 640, y: 700 }])).colours[0][1];
      await expect.poll(green).toBeGreaterThan(230);
      for (const stop of stops) stop();
      await checker.computer.close();
    });

    it('encodes nothing while nobody watches, and keeps acting while somebody does', async () => {
      const dispatch = vi.spyOn(CdpSession.prototype, 'dispatch');
      onTestFinished(() => dispatch.mockRestore());
      const page =
        await open(`<style>@keyframes turn { to { rotate: 1turn } }</style><button onclick="this.textContent++">0</button>
        <p style="width:99px;animation:turn 2s linear infinite">Moving</p>`);
      const press = () => session.seen({ type: 'click', ref: refOf(page, '0') });
      dispatch.mockClear();
      await press();
      expect(dispatch.mock.calls.filter(([name]) => name === 'Page.screencastFrame')).toEqual([]);
      let frames = 0;
      onTestFinished(session.computer.onFrame(() => frames++));
      for (let count = 1; count < 50; count++) await press();
      expect((await press()).text).toContain('button "51"');
      await expect.poll(() => frames).toBeGreaterThan(1);
    });

    it("draws a native list in the picture, and a person's click on an option goes no further", async () => {
      await open(`<body style="margin:0"><select aria-label="Pick" style="display:block;width:200px;height:30px;font-size:16px">
        ${[1, 2, 3, 4].map((n) => `<option style="height:40px;box-sizing:border-box;background:#00f">Option ${n}`).join('')}</select>
        <button style="width:300px;height:300px" onclick="this.textContent++">0</button>`);
      const fence = await session.control.takeOver(PERSON);
      const person = session.control.person(PERSON, fence);
      await person.act({ type: 'click', x: 100, y: 15 });
      const picture = await person.screenshot();
      const { observation } = await person.act({ type: 'click', x: 100, y: 130 });
      await session.control.handBack(PERSON, fence);
      expect(observation.elements.map(({ name, value }) => value ?? name)).toEqual(['Option 3', '0']);
      const [[red, , blue]] = (await coloursIn(session, site, picture, [{ x: 180, y: 130 }])).colours;
      expect(blue - red).toBeGreaterThan(150);
    });

    it.each([1, 1.5, 2])('clicks the cell that the picture shows, at scale %s', async (scale) => {
      const scaled = await claim(runtime, { settings: { viewport: { width: 600, height: 400, scale } } });
      const cell = (n) =>
        `<div style="float:left;width:100px;height:100px;background:${n === 27 ? 'red' : 'white'}" onclick="document.title=${n}+' '+devicePixelRatio"></div>`;
      await scaled.go(
        site.add(`<body style="margin:0;width:500px">${Array.from({ length: 60 }, (_, n) => cell(n)).join('')}`),
      );
      await scaled.act({ type: 'scroll', dy: 300 });
      const picture = await scaled.driver.screenshot();
      const frame = await new Promise((resolve) => scaled.computer.onFrame(resolve));
      const point = { x: 250, y: 250 };
      expect((await scaled.seen({ type: 'click', ...point })).title).toBe(`27 ${scale}`);
      expect(scaled.events.at(-1)).toMatchObject({ actor: CALLER, point });
      await scaled.computer.close();
      for (const each of [picture, frame]) {
        const { colours, size } = await coloursIn(session, site, each, [point]);
        expect([each.width, each.height, size[0] / size[1]]).toEqual([600, 400, 1.5]);
        expect(colours[0][1]).toBeLessThan(40);
        if (each === picture) expect(size).toEqual([600, 400]);
      }
    });
  });

  it('speaks the locale and keeps the time zone of its settings, in frames and new tabs too', async () => {
    const abroad = await claim(runtime, { settings: { locale: 'de-DE', timeZone: 'Asia/Tokyo' } });
    const report = `<script>document.write([navigator.language, (1.5).toLocaleString(), new Date(0).getHours()].join(' '))</script>`;
    const url = site.add((request, response) => {
      response.setHeader('content-type', 'text/html');
      response.end(
        `<p>Asked ${request.headers['accept-language']}</p>${report}<iframe src="${site.add(report, 'b.localhost')}"></iframe>`,
      );
    });
    for (const { text } of [await abroad.go(url), await abroad.seen({ type: 'tab', op: 'new', url })]) {
      expect(text).toContain('Asked de-DE');
      expect(text.match(/de-DE 1,5 9/g)).toHaveLength(2);
    }
    await abroad.computer.close();
  });

  it("carries a login to another computer in Playwright's format, unseen by the site", async () => {
    const show = site.add((request, response) => {
      response
        .setHeader('content-type', 'text/html')
        .end(`${request.headers.cookie} <script>document.write(localStorage.token)</script>`);
    }, 'login.localhost');
    const signIn = (_, response) => {
      response
        .writeHead(200, { 'set-cookie': 'sid=7; HttpOnly', 'content-type': 'text/html' })
        .end("<script>localStorage.token = 't0k'</script>");
    };
    await session.go(site.add(signIn, 'login.localhost'));
    await open('Elsewhere');
    const requests = site.requests.filter((url) => url !== '/favicon.ico').length;
    const storage = await session.computer.exportStorage();
    expect(storage.origins).toEqual([
      { origin: new URL(show).origin, localStorage: [{ name: 'token', value: 't0k' }] },
    ]);
    expect(storage.cookies).toContainEqual({
      sourcePort: Number(new URL(show).port),
      name: 'sid',
      value: '7',
      domain: 'login.localhost',
      path: '/',
      expires: -1,
      httpOnly: true,
      secure: false,
      sameSite: 'Lax',
    });
    storage.cookies.push({ name: 'bad;name', value: '\n', domain: '', path: '/' });
    const next = await claim(runtime, { storage });
    expect(site.requests.filter((url) => url !== '/favicon.ico')).toHaveLength(requests);
    const observation = await next.go(show);
    expect(observation.text).toContain('sid=7 t0k');
    expect([observation.tabs.length, (await session.driver.observe()).tabs.length]).toEqual([1, 1]);
  });
});
