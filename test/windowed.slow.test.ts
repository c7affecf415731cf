import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openRuntime } from '../src/runtime/index.ts';
import { createAuthority } from './support/authority.ts';
import { openSecureSite } from './support/https.ts';
import { claim, coloursIn, noWindowed, openSite, PERSON, refusal, runtimeFor, valueIn } from './support/pages.ts';
import { descendantsOf, survivorsOf } from './support/pages-processes.ts';

describe.skipIf(noWindowed)('a windowed browser', () => {
  let site;
  let untrusted;
  let runtime;
  let session;
  const FIELD = '<input aria-label="Pad">';
  const shown = async (each, prefix) =>
    JSON.parse((await each.seen({ type: 'wait', text: prefix })).text.split(prefix)[1].split('\n')[0]);

  /** Whether clicks and keys still reach the page, which an unseen menu or prompt would prevent. */
  async function expectUsable() {
    await session.click('textbox', 'Pad');
    const observation = await session.seen({ type: 'press', keys: 'x' });
    expect([valueIn(observation, 'Pad'), observation.tabs.length]).toEqual([expect.stringMatching(/x$/), 1]);
  }

  beforeAll(async () => {
    site = await openSite();
    untrusted = await openSecureSite('Inside', await (await createAuthority()).forSite());
    runtime = await runtimeFor([site, untrusted]);
    session = await claim(runtime, { settings: { windowed: true, allowDomains: ['127.0.0.1'] } });
  });
  afterAll(() => session.computer.close());

  it('does not call itself headless, and does not hide that it is automated', async () => {
    const headers = [];
    const worker = `new Promise((done) => { new Worker(URL.createObjectURL(new Blob(['postMessage(navigator.userAgent)']))).onmessage = ({ data }) => done(data) })`;
    const url = site.add((request, response) => {
      headers.push(request.headers);
      response.writeHead(200, { 'content-type': 'text/html' });
      response.end(`<body><script>Promise.all([navigator.userAgent, navigator.userAgentData.getHighEntropyValues(['fullVersionList']), ${worker},
        navigator.webdriver, innerWidth, innerHeight, document.hasFocus(), document.visibilityState, !!document.createElement('canvas').getContext('webgl')])
        .then((all) => document.body.append('Got ' + JSON.stringify(all)))</script>`);
    });
    await session.go(url);
    const facts = await shown(session, 'Got ');
    expect(JSON.stringify([headers, facts])).not.toMatch(/headless/i);
    expect(headers[0]['user-agent']).toContain(' Chrome/');
    expect(facts.slice(3)).toEqual([true, 1280, 720, true, 'visible', true]);
  });

  it.each([
    ['navigator.mediaDevices.getUserMedia({ video: true })'],
    ['navigator.mediaDevices.getDisplayMedia()'],
    ['Notification.requestPermission()'],
    ['navigator.clipboard.readText()'],
    ['navigator.usb.requestDevice({ filters: [] })'],
    ['navigator.serial.requestPort()'],
    ['navigator.hid.requestDevice({ filters: [] })'],
    ['new EyeDropper().open()'],
    ['getScreenDetails()'],
    ['document.documentElement.requestFullscreen()'],
    ["location = 'mailto:ann@shop.example'"],
    ['print()'],
    ["document.execCommand('print')"],
  ])('settles %s with no prompt in the way', async (call) => {
    const asking = `(async () => ${call})().catch(() => {}).then(() => this.append(' settled'))`;
    await session.go(site.add(`<button onclick="${asking}">Ask</button>${FIELD}`));
    await session.click('button', 'Ask');
    await session.seen({ type: 'wait', text: 'settled' });
    await expectUsable();
  });

  it("opens none of the window's menus, tools or dialogs", async () => {
    await session.go(site.add(`<p>Words</p>${FIELD}`));
    await session.act({ type: 'click', x: 300, y: 300, button: 'right' });
    await expectUsable();
    for (const keys of [
      'Control+T',
      'Control+W',
      'Control+P',
      'Control+S',
      'Control+O',
      'Control+F',
      'Control+U',
      'F12',
      'F7',
    ])
      await session.act({ type: 'press', keys });
    await expectUsable();
  });

  it('submits a password with no offer to save it, and downloads PDFs', async () => {
    const next = site.add(FIELD);
    await session.go(
      site.add(
        `<form action="${next}" method="post"><input aria-label="Name" name="u"><input aria-label="Word" name="p" type="password"><button>Go</button></form>`,
      ),
    );
    await session.fill('Name', 'ann');
    await session.fill('Word', 'plum-tree-4471\n');
    await expectUsable();
    const pdf = site.add((_request, response) =>
      response.writeHead(200, { 'content-type': 'application/pdf' }).end('%PDF-1.4'),
    );
    await session.act({ type: 'navigate', url: pdf });
    await expect
      .poll(async () => (await session.files.list()).map(({ name }) => name))
      .toContain(`${pdf.split('/').at(-1)}.pdf`);
  });

  it('offers no way past a bad certificate', async () => {
    await expect(session.go(untrusted.url)).rejects.toThrow(/not trusted/);
    await session.seen({ type: 'wait', text: 'Advanced' });
    expect((await session.click('button', 'Advanced')).text).not.toMatch(/Proceed/);
  });

  it('pastes nothing that a person copied or selected', async () => {
    await session.go(site.add(`<input aria-label="Key" value="key-77">${FIELD}`));
    const fence = await session.control.takeOver(PERSON);
    const person = session.control.person(PERSON, fence);
    await person.act({ type: 'click', target: { name: 'Key' } });
    for (const keys of ['Control+A', 'Control+C', 'Delete']) await person.act({ type: 'press', keys });
    await session.control.handBack(PERSON, fence);
    await session.act({ type: 'click', target: { name: 'Pad' }, button: 'middle' });
    await session.click('textbox', 'Pad');
    expect(valueIn(await session.seen({ type: 'press', keys: 'Control+V' }), 'Pad').trim()).toBe('');
  });

  it('gives a popup the whole viewport, and has sent nothing of its own by then', async () => {
    const popup = site.add(
      "<body><script>setTimeout(() => document.body.append('Got ' + JSON.stringify([innerWidth, innerHeight])), 300)</script>",
    );
    await session.go(site.add(`<button onclick="window.open('${popup}', '', 'width=300,height=200')">Open</button>`));
    await session.click('button', 'Open');
    expect(await shown(session, 'Got ')).toEqual([1280, 720]);
    // Anything but the test's site would have been refused by the proxy, with an event.
    expect(session.events.filter(({ kind }) => kind === 'error')).toEqual([]);
  });

  it('shows all of a large viewport, and leaves no process behind', async () => {
    const before = new Set(descendantsOf(process.pid).map(({ pid }) => pid));
    const settings = { windowed: true, viewport: { width: 1900, height: 1400 }, allowDomains: ['127.0.0.1'] };
    const large = await claim(runtime, { settings });
    await large.go(
      site.add(
        '<button style="position:fixed;right:0;bottom:0;width:90px;height:90px;background:#00f" onclick="document.title=1"></button>',
      ),
    );
    const corner = { x: 1860, y: 1360 };
    const frame = await new Promise((resolve) => large.computer.onFrame(resolve));
    expect((await large.seen({ type: 'click', ...corner })).title).toBe('1');
    const { colours, size } = await coloursIn(session, site, frame, [corner]);
    expect([size, colours[0][0] < 50]).toEqual([[1900, 1400], true]);
    expect(large.events.filter(({ kind }) => kind === 'error')).toEqual([]);
    const own = descendantsOf(process.pid).filter(({ pid }) => !before.has(pid));
    const displays = own.filter(({ command }) => /^\S*Xvfb/.test(command));
    expect(displays).toHaveLength(1);
    await large.computer.close();
    await expect.poll(() => survivorsOf(displays)).toEqual([]);
  });

  it('is refused where there is no jail for its display', async () => {
    const unjailed = await openRuntime({ isolation: 'process', warm: 0 });
    onTestFinished(() => unjailed.close());
    expect(unjailed.windowed).toEqual({ available: false, missing: expect.stringContaining('need a jail') });
    await expect(claim(unjailed, { settings: { windowed: true } })).rejects.toMatchObject(
      refusal('invalid_request', /windowed/),
    );
  });
});
