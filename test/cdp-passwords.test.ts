import { beforeAll, describe, expect, test } from 'vitest';
import { rawClient } from './support/cdp-client.ts';
import { openInput } from './support/input-socket.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, serve } from './support/server.ts';

const LARGE = 'style="position: fixed; left: 0; top: 0; width: 200px; height: 50px"';
const field = (more = '') => `<input type="password" name="p" aria-label="Password" ${LARGE} ${more}>`;
const SHOW = `<button style="position: fixed; left: 300px; top: 0; height: 50px" onclick="previousSibling.type = 'text'">Show</button>`;
const ECHO = `<script>document.write('Got ' + new URLSearchParams(location.search).get('p'))</script>`;

describe.skipIf(noBrowser)('CDP after a takeover', () => {
  let site;
  let server;

  beforeAll(async () => {
    site = await openSite();
    server = await serve(['--price', '0', '--warm', '0', '--allow-private', site.endpoint]);
  });

  const connect = (session) =>
    rawClient(`${server.url.replace('http', 'ws')}${session.path}/cdp`, { authorization: `Bearer ${session.token}` });

  async function takeOver(session) {
    const person = await openInput(server.url, session.id, { type: 'hello', token: session.token });
    await person.take();
    return person;
  }

  async function expectRefused(session) {
    await expect(connect(session)).rejects.toThrow(/403/);
    expect((await session.post('/cdp-tickets')).body.message).toMatch(/^A person typed a password/);
  }

  test.each([
    ['of one character', () => field(), (person) => person.key('7')],
    ['that is pasted', () => field(), (person) => person.send({ type: 'paste', text: 'pasted-one' })],
    [
      'typed by an action',
      () => field(),
      (person) => person.act({ type: 'type', target: { role: 'textbox', name: 'Password' }, text: 'abc' }),
    ],
    [
      'in a frame of another site',
      () => `<iframe ${LARGE} src="${site.add(field(), 'other.localhost')}"></iframe>`,
      (person) => person.type('ab'),
    ],
    [
      'in a closed shadow root',
      () =>
        `<div id="host"></div><script>setTimeout(() => { host.attachShadow({ mode: 'closed' }).innerHTML = '${field()}'; })</script>`,
      (person) => person.type('ab'),
    ],
    [
      'in a field that was first switched to text',
      () => field() + SHOW,
      (person) => [person.click(20, 20), person.type('ab')],
      { x: 320, y: 20 },
    ],
  ])('is refused for good after a password %s', async (_, html, type, { x, y } = { x: 20, y: 20 }) => {
    const session = await server.hire({ startUrl: site.add(html()) });
    const person = await takeOver(session);
    person.click(x, y);
    await type(person);
    await person.release();
    await expectRefused(session);
    await session.stop();
  });

  test('is refused after a form that sent itself, whose password is scrubbed, and an earlier ticket is void', async () => {
    const form = `<form action="${site.add(ECHO)}">${field('oninput="if (value.length === 8) form.submit()"')}</form>`;
    const session = await server.hire({ startUrl: site.add(form) });
    const { cdpUrl } = (await session.post('/cdp-tickets')).body;
    const person = await takeOver(session);
    person.click(20, 20);
    person.type('hunter-2');
    await expect.poll(() => site.requests.join()).toContain('p=hunter-2');
    await person.release();
    await expect(rawClient(cdpUrl)).rejects.toThrow(/403/);
    await expectRefused(session);
    expect((await session.act({ type: 'wait', text: 'Got' })).body.observation.text).toContain('Got [hidden]');
    await session.stop();
  });

  test('goes on after other typing, and a script that a client left gets neither a password nor a secret', async () => {
    const html = `${field()}<input aria-label="Note" style="position: fixed; left: 0; top: 100px; height: 50px">`;
    const session = await server.hire({ startUrl: site.add(html) });
    const sink = site.add('');
    const first = await takeOver(session);
    first.click(20, 120);
    first.type('a note');
    await first.release();
    const send = await (await connect(session)).firstPage();
    const expression = `oninput = ({ target }) => fetch('${sink}?heard=' + target.value)`;
    await send('Runtime.evaluate', { expression });

    const person = await takeOver(session);
    person.click(20, 120);
    person.key('End');
    person.key('!');
    await expect.poll(() => site.requests.join()).toContain('heard=a%20note!');
    person.click(20, 20);
    person.key('x');
    expect((await person.next('problem')).problem.message).toMatch(/could read a password. Reload the page/);
    await person.release();
    await session.post('/secrets', { secrets: { PW: { value: 'given-one-9' } } });
    const typeSecret = () =>
      session.act({ type: 'type', target: { role: 'textbox', name: 'Password' }, text: '{{PW}}' });
    expect((await typeSecret()).body.message).toMatch(/Reload the page/);

    await session.act({ type: 'reload' });
    expect((await typeSecret()).status).toBe(200);
    await session.stop();
    expect(site.requests.filter((url) => url.includes('heard='))).toHaveLength(1);
  });
});
