import { text as bodyOf } from 'node:stream/consumers';
import { TOTP } from 'otpauth';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  AGENT,
  claim,
  noChromium,
  openSite,
  PERSON,
  refusal,
  runtimeFor,
  valueIn,
} from '../../../../test/support/pages.ts';

const PASSWORD = 'tr0ub4dor &3/é';
const TOKEN = 'WWWW-iiii-0042-WWWW';
const SEED = 'JBSWY3DPEHPK3PXP';

describe.skipIf(noChromium)('secrets', () => {
  let site;
  let session;
  const logs = [];
  const open = (html, host = 'shop.localhost') => session.go(site.add(html, host));
  const type = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });
  const echo = `<script>
    const said = new URLSearchParams(location.search).get('p');
    console.log(said);
    document.title = said;
    document.write('<p>Plain ' + said + '<p>Encoded ' + encodeURIComponent(said) + '<p>Split <b>' + said.slice(0, 5) + '</b>' + said.slice(5));
    document.write('<p><a href="?' + encodeURIComponent(said) + '">' + 'x'.repeat(190) + ' ' + said + '</a><button>Warn</button>');
    document.querySelector('button').onclick = () => alert(said);
  </script>`;
  const loginForm = () =>
    `<form action="${site.add(echo, 'shop.localhost')}"><input type="password" name="p" aria-label="Password"></form>`;

  beforeAll(async () => {
    site = await openSite();
    const log = (...entry) => logs.push(entry);
    const runtime = await runtimeFor([site], { logger: { debug: log, info: log, warn: log, error: log } });
    const domains = ['shop.localhost'];
    session = await claim(runtime, {
      secrets: { PW: { value: PASSWORD, domains }, TOKEN: { value: TOKEN, domains }, OTP: { totp: SEED } },
    });
  });

  it('gives the site the value, and everyone else its name', async () => {
    await open(loginForm());
    const seen = [await session.act(type('Password', '{{PW}}')), await session.act({ type: 'press', keys: 'Enter' })];
    expect(site.requests.some((url) => new URL(url, site.url).searchParams.get('p') === PASSWORD)).toBe(true);
    expect(seen[1].observation.text).toMatch(/Plain \{\{PW\}\}\nEncoded \{\{PW\}\}\nSplit \{\{PW\}\}/);
    seen.push(
      await session.driver.observe({ mode: 'text' }),
      await session.act({ type: 'click', target: { role: 'button', name: 'Warn' } }),
    );
    seen.push(await session.act({ type: 'reload' }).catch(({ message, detail }) => ({ message, detail })));
    await session.act({ type: 'dialog', accept: true });
    expect(JSON.stringify([seen, session.events, logs])).not.toMatch(/tr0ub|4dor/);
  });

  it('cannot be guessed by searching, waiting or pointing', async () => {
    await open(`<button>${TOKEN}</button>`);
    expect(await session.text({ find: 'WWWW-i' })).toContain('Nothing on the page matches');
    await expect(session.act({ type: 'wait', text: 'WWWW-i', ms: 0 })).rejects.toMatchObject(refusal('action_failed'));
    await expect(session.click('text', 'iiii')).rejects.toMatchObject(refusal('action_failed'));
    await session.click('button', '{{TOKEN}}');
  });

  it("is typed only on its own domains, going by the field's frame", async () => {
    const foreign = site.add('<input aria-label="Foreign">', 'other.localhost');
    await open(`<iframe src="${foreign}"></iframe>`);
    await expect(session.act(type('Foreign', '{{PW}}'))).rejects.toMatchObject(
      refusal('action_failed', /only on shop.localhost.*other.localhost/),
    );
    await session.click('textbox', 'Foreign');
    await expect(session.act({ type: 'type', text: '{{PW}}' })).rejects.toMatchObject(
      refusal('action_failed', /only on/),
    );
    expect(valueIn(await session.driver.observe(), 'Foreign')).toBe('');
  });

  it('stops when the page moves the focus to another site part-way', async () => {
    await open(
      `<input aria-label="Own" oninput="frames[0].focus()"><iframe src="${site.add('<body onfocus="f.focus()"><input id="f" aria-label="Foreign">', 'other.localhost')}"></iframe>`,
    );
    await expect(session.act(type('Own', '{{TOKEN}}'))).rejects.toMatchObject(refusal('action_failed', /only on/));
    expect(valueIn(await session.driver.observe(), 'Foreign')).toBe('');
  });

  it('never reads a password out, even once it is shown', async () => {
    await open(
      `<input type="password" id="p" aria-label="Saved" value="from-the-site"><button onclick="p.type='text'">Show</button>`,
    );
    expect(JSON.stringify([await session.driver.observe(), await session.click('button', 'Show')])).not.toContain(
      'from-the-site',
    );
  });

  it('masks a field that holds one, however it got there or was changed', async () => {
    const field = (more) =>
      `<input aria-label="Key" style="font:40px monospace;width:900px;caret-color:transparent;outline:0" ${more}>`;
    await open(field(`value="${PASSWORD}"`));
    const covered = await session.driver.screenshot();
    await open(field(`value="${TOKEN}"`));
    expect((await session.driver.screenshot()).bytes.equals(covered.bytes)).toBe(true);
    await open(
      field(
        'oninput="document.title = getComputedStyle(this).webkitTextSecurity + (value.length === 1 ? \'\' : document.title)"',
      ),
    );
    const typed = await session.fill('Key', '{{TOKEN}}');
    expect([valueIn(typed, 'Key'), typed.title.replaceAll('disc', '')]).toEqual(['{{TOKEN}}', '']);
    await expect(session.act({ type: 'press', keys: 'Control+C' })).rejects.toMatchObject(
      refusal('action_failed', /cannot be copied/),
    );
    expect(valueIn(await session.seen({ type: 'press', keys: 'Backspace' }), 'Key')).toBe('[hidden]');
    expect(valueIn(await session.fill('Key', 'plain'), 'Key')).toBe('plain');
    await open(field('maxlength="12"'));
    await expect(session.act(type('Key', '{{TOKEN}}'))).rejects.toMatchObject(refusal('action_failed', /only part/));
    const cutShort = await session.driver.observe();
    expect(valueIn(cutShort, 'Key')).toBe('[hidden]');
    expect(JSON.stringify([cutShort, session.events.at(-1)])).not.toContain('WWWW');
  });

  it('types a current code into one box for each digit, and a secret that was added later', async () => {
    const received = [];
    const sink = site.add(
      async (request, response) => response.end(String(received.push(await bodyOf(request)))),
      'shop.localhost',
    );
    await open(`<div oninput="event.target.nextSibling?.focus()">${[...'abcdef'].map((name) => `<input maxlength="1" aria-label="${name}">`).join('')}</div>
      <input aria-label="Late"><button onclick="fetch('${sink}', { method: 'POST', body: [...document.querySelectorAll('input')].map((i) => i.value).join('') })">Send</button>`);
    const { elements } = await session.fill('a', '{{OTP}}');
    expect(elements.slice(0, 6).map(({ value }) => value)).toEqual(Array(6).fill('[hidden]'));
    session.vault.add({ SMS: { value: '771-204', domains: ['*'] } });
    await session.fill('Late', '{{SMS}}');
    await session.click('button', 'Send');
    await expect.poll(() => received[0]?.slice(6)).toBe('771-204');
    expect(new TOTP({ secret: SEED }).validate({ token: received[0].slice(0, 6), window: 2 })).not.toBeNull();
  });

  it('lets an agent enter no password but a given one, by any route', async () => {
    await open(
      '<input aria-label="User"><input type="password" aria-label="Password"><input aria-label="Hop" oninput="previousSibling.focus()">',
    );
    const turn = await session.control.takeTurn(AGENT);
    const refused = (action) => expect(turn.act(action)).rejects.toMatchObject(refusal('action_failed', /ask_human/));
    try {
      await refused(type('Password', 'guess123'));
      await refused(type('Password', '{{PW}}1'));
      await refused(type('Password', '{{OTHER}}'));
      await refused(type('Hop', 'guess123'));
      await refused({ type: 'type', text: 'guess123' });
      await refused({ type: 'press', keys: 'g' });
      await refused({ type: 'press', keys: 'Control+V' });
      expect(valueIn(await turn.observe(), 'Password')).toBe('');
      expect(valueIn((await turn.act(type('Password', '{{PW}}'))).observation, 'Password')).toBe('[hidden]');
    } finally {
      turn.release();
    }
  });

  it('keeps a password that a caller types in clear out of the log', async () => {
    await open(loginForm());
    await expect(session.fill('Old password', 'callers-own-8')).rejects.toMatchObject(refusal('action_failed'));
    await session.fill('Password', 'callers-own-9');
    expect(session.events.at(-1).action.text).toBe('{{PASSWORD}}');
    expect(JSON.stringify([await session.seen({ type: 'press', keys: 'Enter' }), session.events])).not.toContain(
      'callers-own',
    );
  });

  it.each([
    ['at once', 'whole pass/7', (text) => [{ type: 'type', text }]],
    ['key by key', 'keyed pass/8', (text) => [...text].map((keys) => ({ type: 'press', keys }))],
  ])('keeps what a person types %s from everything, though the page echoes it', async (_, password, actionsFor) => {
    await open(loginForm());
    const fence = await session.control.takeOver(PERSON);
    const person = session.control.person(PERSON, fence);
    const from = session.events.length;
    await person.act({ type: 'click', x: 30, y: 18 });
    for (const action of [...actionsFor(password), { type: 'press', keys: 'Enter' }]) await person.act(action);
    await session.control.handBack(PERSON, fence);
    const observation = await session.seen({ type: 'wait', text: 'Plain' });
    expect(observation.text).toContain('Plain [hidden]');
    expect(JSON.stringify([observation, session.events, logs])).not.toContain(password.slice(0, 5));
    const personal = session.events.slice(from).filter(({ actor }) => actor?.kind === 'person');
    expect(personal.map(({ summary, action }) => [summary, action])).toEqual([
      ['A person used the mouse', undefined],
      ['A person used the keyboard', undefined],
    ]);
  });
});
