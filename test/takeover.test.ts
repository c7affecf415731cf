import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openInput } from './support/input-socket.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';

const FILL = 'position: fixed; left: 0; top: 0; width: 400px; height: 200px';
const NOTE = '<p id="out" style="margin-top: 420px"></p><script>const note = (text) => out.append(text + ";")</script>';
const CONTROL = { modifiers: 2 };

describe.skipIf(noBrowser)('the input socket', () => {
  let server;
  let site;
  let session;
  let person;

  beforeAll(async () => {
    site = await openSite();
    server = await serve([
      '--price',
      '0',
      '--allow-private',
      site.endpoint,
      '--allow-private',
      `localhost:${site.port}`,
    ]);
    session = await server.hire({
      record: false,
      secrets: { PIN: { value: 'pin-77-secret', domains: ['127.0.0.1'] } },
    });
  });
  afterAll(() => person?.socket.close());

  const connect = (hello, headers, id = session.id) => openInput(server.url, id, hello, headers);
  const observe = async (fence) => (await session.get(`/observation${fence ? `?fence=${fence}` : ''}`)).body;

  /** Opens a page as the agent, and takes over. */
  async function takeOverOn(html) {
    if (person) {
      await person.take();
      await person.release();
      person.socket.close();
    }
    expect((await session.act({ type: 'navigate', url: site.add(html + NOTE) })).status).toBe(200);
    person = await connect({ token: session.token });
    const fence = await person.take();
    return { fence, text: async () => (await observe(fence)).text ?? '' };
  }

  test('a click after 500 moves does not queue behind them, and a drag and the wheel arrive', async () => {
    const { text } = await takeOverOn(`<body style="height: 5000px"><div draggable="true" style="${FILL}"
      onclick="note('click after ' + (moves < 250 ? 'few' : moves))">Card</div>
      <div style="${FILL}; left: 500px" ondragover="return false" ondrop="note('dropped')">Bin</div>
      <script>let moves = 0; onmousemove = () => moves++; onscrollend = () => note('scrolled ' + scrollY)</script>`);
    for (let step = 0; step < 500; step++) person.send({ type: 'move', x: step / 2, y: 50 });
    person.click(250, 50);
    await expect.poll(text).toContain('click after few');

    person.send({ type: 'down', x: 100, y: 100 });
    for (const x of [150, 300, 550, 600, 610]) {
      person.send({ type: 'move', x, y: 100 }, { type: 'copy' });
      await person.next('clipboard');
    }
    person.send({ type: 'up', x: 610, y: 100 });
    await expect.poll(text).toContain('dropped');
    person.send({ type: 'wheel', x: 900, y: 300, dx: 0, dy: 40 }, { type: 'wheel', x: 900, y: 300, dx: 0, dy: 60 });
    await expect.poll(text).toContain('scrolled 100');
  });

  test('keys of any layout type, a composition is committed once, and shortcuts work', async () => {
    const { text } = await takeOverOn(
      `<textarea aria-label="Note" style="${FILL}" onpaste="note('pasted')"></textarea>`,
    );
    person.click(50, 50);
    person.type('Aé ж');
    person.key('@', { code: 'KeyQ', modifiers: 3 });
    person.send(...['n', 'ni', 'nih'].map((part) => ({ type: 'compose', text: part })), { type: 'text', text: '你好' });
    person.key('a', { code: 'KeyA', ...CONTROL });
    person.send({ type: 'copy', cut: true });
    expect((await person.next('clipboard')).text).toBe('Aé ж@你好');
    person.send({ type: 'paste', text: 'مرحبا 🙂x' });
    person.key('Backspace');
    person.key('a', { code: 'KeyA', modifiers: 4 });
    person.send({ type: 'copy' });
    expect((await person.next('clipboard')).text).toBe('مرحبا 🙂');
    expect(await text()).toContain('pasted');
  });

  test('a finger taps, and picks from a select with no click on what lies under its list', async () => {
    const { text } = await takeOverOn(`<select style="${FILL}; height: 30px" onchange="note('chose ' + value)">
      <option>one<option>two<option>three</select>
      <button style="${FILL}; top: 30px" onclick="note('counted')">Count</button>
      <button style="${FILL}; left: 500px" onclick="note('tapped')">Tap</button>`);
    const touch = (phase, ...points) => person.send({ type: 'touch', phase, points });
    touch('start', { id: 7, x: 600, y: 50 });
    touch('end');
    await expect.poll(text).toContain('tapped');
    person.click(50, 15);
    person.click(50, 92);
    await expect.poll(text).toContain('chose three');
    expect(await text()).not.toContain('counted');
  });

  test('dialogs, file choosers and tabs are shown beside the picture, and can be answered', async () => {
    const other = site.add('<title>Other</title>');
    const { text, fence } =
      await takeOverOn(`<button style="${FILL}" onclick="note(prompt('Name?', 'Ada'))">Ask</button>
      <input type="file" style="${FILL}; left: 500px" onchange="note(files[0].name + ' ' + files[0].size)">`);
    person.click(50, 50);
    const { dialog } = await person.next('view', (view) => view.dialog);
    expect(dialog).toEqual({ type: 'prompt', message: 'Name?', defaultText: 'Ada' });
    expect((await person.act({ type: 'dialog', accept: true, text: 'Grace' })).problem).toBeUndefined();
    await expect.poll(text).toContain('Grace');

    person.click(520, 10);
    expect((await person.next('view', (view) => view.chooser)).chooser.multiple).toBe(false);
    await session.put(`/files/cv.txt?fence=${fence}`, 'hello');
    await person.act({ type: 'upload', files: ['cv.txt'] });
    await expect.poll(text).toContain('cv.txt 5');

    await person.act({ type: 'tab', op: 'new', url: other });
    const { tabs } = await person.next('view', (view) => view.tabs[1]?.title === 'Other');
    expect(tabs.map(({ active }) => active)).toEqual([false, true]);
    await person.act({ type: 'tab', op: 'close' });
    const refused = await person.act({ type: 'navigate', url: 'file:///etc/hostname' });
    expect(refused.problem.message).toMatch(/http/);
  });

  test("a password typed in another site's frame is in no event or observation, and cannot be pasted afterwards", async () => {
    const form = site.add(
      `<form onsubmit="document.body.append('Hello ' + p.value); return false">
      <input id="p" type="password" style="${FILL}"></form>`,
      'localhost',
    );
    const { text } = await takeOverOn(`<iframe src="${form}" style="${FILL}"></iframe>
      <input aria-label="Plain" style="${FILL}; left: 500px">`);
    await expect
      .poll(async () => {
        person.click(50, 50);
        return text();
      })
      .toMatch(/password.*focused/);
    person.type('tiger-');
    person.send({ type: 'paste', text: 'lily-42' });
    person.key('Enter');
    await expect.poll(text).toContain('Hello');
    await person.release();

    await session.act({ type: 'click', target: { role: 'textbox', name: 'Plain' } });
    await session.act({ type: 'press', keys: 'Control+V' });
    const everything = JSON.stringify([await observe(), await session.events(), server.logs()]);
    expect(everything).toContain('A person used the keyboard');
    expect(everything).not.toMatch(/tiger|lily/);
  });

  test("a person cannot copy the hirer's secret out of a field", async () => {
    await takeOverOn(`<input aria-label="Pin" style="${FILL}">`);
    await person.release();
    await session.act({ type: 'type', target: { role: 'textbox', name: 'Pin' }, text: '{{PIN}}' });
    await person.take();
    person.key('a', { code: 'KeyA', ...CONTROL });
    person.send({ type: 'copy' });
    expect((await person.next('clipboard')).text).toBe('{{PIN}}');
  });

  test('no key of the agent lands after the acknowledgement, and nothing stays held after the hand-back', async () => {
    await takeOverOn(`<textarea aria-label="Note" style="${FILL}" oninput="fetch('/typed')"></textarea>
      <script>onkeyup = ({ key }) => key === 'Shift' && note('shift up'); onmouseup = (e) => e.x > 800 && note('button up')</script>`);
    await person.release();
    const typing = session.act({ type: 'type', target: { role: 'textbox', name: 'Note' }, text: 'x'.repeat(190) });
    await expect.poll(() => site.requests.includes('/typed'), { interval: 1 }).toBe(true);
    const fence = await person.take();
    person.type('END');
    await typing;
    expect((await session.get('/observation')).body.error).toBe('control_held');
    await expect.poll(async () => (await observe(fence)).elements[0].value).toMatch(/^x+END$/);

    person.send({ type: 'key', down: true, key: 'Shift', code: 'ShiftLeft' }, { type: 'down', x: 900, y: 50 });
    await person.release();
    await expect.poll(async () => (await observe()).text).toMatch(/button up;shift up/);
  });

  test('a new socket resumes a grant by its fence, and an old fence gets nothing', async () => {
    const { fence, text } = await takeOverOn(`<button style="${FILL}" onclick="note('clicked')">Go</button>`);
    person.socket.terminate();
    person = await connect({ token: session.token, fence });
    expect((await person.next('granted')).fence).toBe(fence);
    person.click(50, 50);
    await expect.poll(text).toContain('clicked');

    const second = await connect({ token: session.token });
    await second.take();
    expect((await person.next('released')).problem.error).toBe('stale_fence');
    await second.release();
    const late = await connect({ token: session.token, fence });
    expect((await late.next('released')).problem.error).toBe('stale_fence');
    late.click(50, 50);
    late.send({ type: 'warp' });
    expect((await late.next('problem', ({ problem }) => problem.error === 'invalid_request')).problem.message).toMatch(
      /type/,
    );
    await late.next('problem', ({ problem }) => problem.error === 'stale_fence');
    expect((await observe()).text).not.toContain('clicked;clicked');
  });

  test('only a credential that may control gets in, and only while it and the session last', async () => {
    const own = await server.hire({ record: false, visibility: 'public' });
    const link = (await server.api.post('/api/sign-in-links')).body.url;
    const cookie = (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie').split(';')[0];
    const refusalOf = async (hello, headers, id = own.id) => {
      const refused = await connect(hello, headers, id);
      refused.send({ type: 'take' });
      expect(await refused.closed).toBe(1008);
      return refused.replies.map(({ problem }) => problem.error).join();
    };
    expect(await refusalOf({ token: own.watchToken })).toBe('forbidden');
    expect(await refusalOf({ token: session.token })).toBe('forbidden');
    expect(await refusalOf({})).toBe('forbidden');
    expect(await refusalOf({}, {}, session.id)).toBe('not_found');
    expect(await refusalOf({ token: 'nonsense' })).toBe('unauthorized');
    expect(await refusalOf({}, { cookie, origin: site.url })).toBe('forbidden');
    expect((await own.info()).control.holder).toBeNull();

    const { id, token } = (await own.post('/tokens', { scopes: ['control'] })).body;
    const guest = await connect({ token }, {}, own.id);
    await guest.take();
    await own.delete(`/tokens/${id}`);
    expect(await guest.closed).toBe(1008);

    const signedIn = await connect({}, { cookie, origin: server.url }, own.id);
    await signedIn.next('ready');
    await own.stop();
    expect((await signedIn.next('problem')).problem.error).toBe('session_ended');
    expect(await refusalOf({ token: own.token })).toBe('session_ended');
  });
});
