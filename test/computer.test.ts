import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { contentOf, LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { AGENT, claim, noChromium, openSite, PERSON, refOf, refusal, runtimeFor, valueIn } from './support/pages.ts';

const tiers = noChromium ? [] : ['browser', ...(skipWithoutDesktop() ? [] : ['desktop'])];
const UNICODE = 'Zoë 你好 مرحبا 👩‍👩‍👧 <a|b>';

const FORM = `<title>Form</title><h1>Sign up</h1>
  <form onsubmit="event.preventDefault(); out.textContent = 'Sent ' + [who.value, size.value, ok.checked].join('/')">
    <label>Name <input id="who" value="old"></label> <label>Pin <input type="password"></label>
    <label>Size <select id="size"><option>Small<option>Large</select></label>
    <label><input id="ok" type="checkbox"> Agree</label> <button>Send</button> <button disabled>Later</button>
  </form><p id="out"></p>`;

// What every Computer promises, whatever it is made of.
describe.each(tiers)('a %s computer', (tier) => {
  let site;
  let closedSite;
  let session;

  beforeAll(async () => {
    [site, closedSite] = await Promise.all([openSite(), openSite()]);
    const settings = { ...LOOPBACK_ONLY, viewport: { width: 1100, height: 700 } };
    session = await claim(await runtimeFor([site]), { tier, settings, secrets: { PIN: { value: 'pin-738-word' } } });
  });
  afterAll(() => session?.computer.close());
  const shows = (text) => session.seen({ type: 'wait', text, ms: 60_000 });

  it('says what it is, and pictures its screen', async () => {
    const screen = { width: 1100, height: 700 };
    expect(session.computer).toMatchObject({ tier, screen });
    expect(await session.driver.screenshot()).toMatchObject(screen);
  });

  it('fills in a form by refs and targets, and logs targets', async () => {
    const url = site.add(FORM);
    const page = await session.go(url);
    expect(page).toMatchObject({ url, title: expect.stringContaining('Form') });
    await session.act({ type: 'type', ref: refOf(page, 'Name'), text: UNICODE });
    expect(session.events.at(-1)).toMatchObject({ ok: true, action: { target: { role: 'textbox', name: 'Name' } } });
    await session.act({ type: 'select', target: { role: 'combobox', name: 'Size' }, values: ['Large'] });
    await session.click('checkbox', 'Agree');
    await session.click('button', 'Send');
    const sent = await shows('Sent');
    expect(sent.text).toContain(`Sent ${UNICODE}/Large/true`);
    expect(valueIn(sent, 'Agree')).toBe('checked');
  });

  it('refuses in words what would not reach its target', async () => {
    const stale = refOf(await session.go(site.add(FORM)), 'Send');
    await expect(session.click('button', 'Later')).rejects.toMatchObject(refusal('action_failed', /disabled/));
    await expect(session.click('button', 'Nowhere')).rejects.toMatchObject(refusal('action_failed', /Nowhere/));
    await session.go(site.add('<button>Buy</button><div style="position:fixed;inset:0;background:#eee">Cookies</div>'));
    await expect(session.act({ type: 'click', ref: stale })).rejects.toMatchObject(refusal('action_failed'));
    await expect(session.click('button', 'Buy')).rejects.toMatchObject(refusal('action_failed', /Cookies/));
    await expect(session.go(closedSite.add('No'))).rejects.toMatchObject(refusal('egress_denied'));
    await expect(session.go('file:///etc/passwd')).rejects.toMatchObject(refusal('egress_denied'));
    expect(closedSite.requests).toEqual([]);
  });

  it('pages a long page, finds and clicks its last link, and goes back', async () => {
    const rows = Array.from({ length: 150 }, (_, row) => `<p>Row ${row} ${'words '.repeat(20)}</p>`).join('');
    const first = await session.go(site.add(`${rows}<a href="${site.add('<h1>Arrived</h1>')}">The end</a>`));
    expect(first.text.length).toBeLessThanOrEqual(12_000);
    expect(await session.text({ cursor: first.next })).toContain('Row 1');
    await session.act({ type: 'click', ref: refOf(await session.driver.observe({ find: 'The end' }), 'The end') });
    await shows('Arrived');
    await session.act({ type: 'back' });
    await shows('Row 149');
  });

  it('types a secret that no observation or event repeats', async () => {
    await session.go(
      site.add(`<label>Pin <input type="password" oninput="out.textContent = 'Got ' + value"></label><p id="out">`),
    );
    await session.fill('Pin', '{{PIN}}');
    expect(JSON.stringify([await shows('Got {{PIN}}'), session.events])).not.toContain('738-word');
  });

  it("keeps a download among the session's files", async () => {
    const bytes = Buffer.from(Array.from({ length: 700_000 }, (_, index) => index % 251));
    const file = site.add((_request, response) => {
      response.writeHead(200, { 'content-disposition': 'attachment; filename="data.bin"' }).end(bytes);
    });
    await session.go(site.add(`<a href="${file}">Get</a>`));
    await session.click('link', 'Get');
    await expect.poll(async () => (await session.driver.files()).map(({ name }) => name)).toEqual(['data.bin']);
    expect((await contentOf(session.files, 'data.bin')).equals(bytes)).toBe(true);
  });

  it('sends the picture at once, and again when it changes', async () => {
    const frames = [];
    const stop = session.computer.onFrame((frame) => frames.push(frame));
    await expect.poll(() => frames.length).toBeGreaterThan(0);
    const before = Buffer.from(frames.at(-1).bytes);
    await session.go(site.add('<body style="background:teal">Teal'));
    await expect.poll(() => before.equals(frames.at(-1).bytes)).toBe(false);
    stop();
  });

  it('gives a person the keyboard and clipboard, and shuts the agent out meanwhile', async () => {
    await session.go(site.add(FORM));
    await session.fill('Name', '');
    const turn = await session.control.takeTurn(AGENT);
    const fence = await session.control.takeOver(PERSON);
    await expect(turn.act({ type: 'press', keys: 'x' })).rejects.toMatchObject(refusal('control_held'));
    const hands = session.control.openRawInput(PERSON, fence);
    const key = async (key, more) => {
      for (const down of [true, false]) await hands.send({ type: 'key', down, key, ...more });
    };
    for (const letter of 'Hé') await key(letter);
    await hands.send({ type: 'text', text: '你好' });
    await hands.send({ type: 'paste', text: '-pasted' });
    await key('a', { code: 'KeyA', modifiers: 2 });
    await expect.poll(() => hands.copy(false)).toBe('Hé你好-pasted');
    await session.control.handBack(PERSON, fence);
    await expect(hands.send({ type: 'text', text: 'late' })).rejects.toMatchObject(refusal('stale_fence'));
    await expect.poll(async () => valueIn(await turn.observe(), 'Name')).toBe('Hé你好-pasted');
    turn.release();
    expect(JSON.stringify(session.events)).not.toContain('pasted');
  });

  it('reached for no other site by itself, and refuses everything once closed', async () => {
    expect(session.events.filter(({ message }) => message?.includes('allowDomains'))).toEqual([]);
    await session.computer.close();
    expect(await session.computer.ended).toEqual({ reason: 'closed' });
    await expect(session.driver.observe()).rejects.toMatchObject(refusal('session_ended'));
  });
});
