import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { verifyReceipt } from '../src/verify/receipt.ts';
import { openInput } from './support/input-socket.ts';
import { listen } from './support/loopback.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';

const PRIVATE = /hush/i;
const attachment = (name) => ({ 'content-disposition': `attachment; filename="${name}"` });

describe.skipIf(noBrowser)('what a takeover keeps from watchers', () => {
  const delivered = [];
  let site;
  let search;
  let model;
  let receiver;
  let server;

  beforeAll(async () => {
    site = await openSite();
    search = `${site.add('<input type="file" aria-label="File">')}?q=hush-search`;
    model = await startModelServer([
      call('ask_human', { reason: 'Sign in' }),
      call('reload'),
      call('upload', { target: { role: 'button', name: 'File' }, files: ['hush passport.txt'] }),
      finish(`I sent hush passport.txt to ${search}.`),
    ]);
    receiver = await listen(async (request, response) => {
      delivered.push(await text(request));
      response.end();
    });
    server = await serve([
      ...['--price', '0', '--allow-private', site.endpoint, '--allow-private', receiver.endpoint],
      ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    ]);
  });
  afterAll(() => Promise.all([model?.close(), receiver?.close()]));

  const hire = (request = {}) => server.hire({ record: false, allowDomains: ['127.0.0.1'], ...request });
  const eventsOf = async (session, kind) => (await session.events()).filter((event) => event.kind === kind);
  const addressesOf = async (session) => (await eventsOf(session, 'nav')).map(({ url }) => url);

  /** A route that answers only when the test says so. */
  function heldRoute(answer) {
    const waiting = [];
    const url = site.add((_, response) => waiting.push(response));
    return { url, asked: () => expect.poll(() => waiting.length).toBe(1), answer: () => answer(waiting[0]) };
  }

  test.each([
    ['one field', '<input name="c" autocomplete="one-time-code" autofocus>'],
    [
      'split boxes',
      `<p oninput="event.target.nextSibling?.focus()">${'<input maxlength="1" autofocus>'.repeat(6)}</p>`,
    ],
  ])('a one-time code that a person types into %s is hidden when the site repeats it', async (_, fields) => {
    const sending = `const code = [...elements].map(({ value }) => value).join('');
      if (code.length === 6) document.body.textContent = 'Thanks for ' + code`;
    const session = await hire({ startUrl: site.add(`<form oninput="${sending}">${fields}</form>`) });
    const person = await openInput(server.url, session.id, { token: session.token });
    await person.take();
    for (const text of '318842') person.send({ type: 'text', text });
    await person.act({ type: 'wait', text: 'Thanks for' });
    await person.release();
    expect((await session.act({ type: 'wait', ms: 1 })).body.observation.text).toContain('Thanks for [hidden]');
    await session.stop();
  });

  test("a person's addresses and file names reach no stream, log, result, webhook or receipt", async () => {
    const startUrl = site.add('Welcome');
    const webhook = { url: receiver.url, secret: `whsec_${randomBytes(32).toString('base64')}` };
    const session = await hire({ task: 'Send my passport.', startUrl, webhook, visibility: 'public' });
    const stream = await watch(`${server.url}${session.path}/stream`);
    await expect.poll(async () => (await session.info()).needsHuman).toEqual({ reason: 'Sign in' });
    const person = await openInput(server.url, session.id, { token: session.token });
    const fence = await person.take();

    const blocked = await person.act({ type: 'navigate', url: 'http://hush-clinic.test/' });
    expect(blocked.problem.message).toContain('hush-clinic.test');
    const statement = site.add((_, response) => response.writeHead(200, attachment('hush-bank.csv')).end('1,2'));
    const huge = site.add((_, response) =>
      response.writeHead(200, { ...attachment('hush.iso'), 'content-length': 2 ** 31 }).write(Buffer.alloc(4096)),
    );
    for (const url of [`${statement}?hush`, huge, search]) await person.act({ type: 'navigate', url });
    await person.next('view', ({ tabs }) => tabs[0].url === search);
    await session.put(`/files/hush passport.txt?fence=${fence}`, 'passport');
    await person.release();
    expect((await session.ended()).result.status).toBe('succeeded');
    await stream.closed;
    await expect.poll(() => delivered.join()).toContain('session.ended');

    const stranger = server.as();
    const [summary, bundle] = await Promise.all(['', '/bundle'].map((rest) => stranger.get(session.path + rest)));
    expect(summary.body.result.summary).toBe('I sent [redacted] to [redacted].');
    expect(stream.event.length).toBe(bundle.body.events.length);
    expect(JSON.stringify([summary.body, bundle.body, stream.event, stream.open, delivered])).not.toMatch(PRIVATE);
    expect(await addressesOf(session)).toEqual([startUrl, '[redacted]']);
    expect((await eventsOf(session, 'error')).map(({ code }) => code)).toEqual(['egress_denied', 'download_failed']);

    const receipt = await verifyReceipt(bundle.body, (await stranger.get('/.well-known/jwks.json')).body);
    const { files } = (await session.get('/files')).body;
    expect(files.map(({ name }) => name)).toEqual(['hush-bank.csv', 'hush passport.txt']);
    const listed = await runCli(['sessions', 'files', session.id, '--data-dir', server.dataDir]);
    expect(listed.stdout).toContain('3\thush-bank.csv\tprivate\n');
    expect(receipt.files.map(({ sha256 }) => sha256)).toEqual(files.map(({ sha256 }) => sha256));
    expect(receipt.result.artifacts).toEqual(receipt.files);
    for (const { name } of [files[0], receipt.files[0]]) {
      expect(String((await session.get(`/files/${name}`)).body)).toBe('1,2');
      expect((await stranger.get(`${session.path}/files/${name}`)).status).toBe(403);
    }
  });

  test("what a person began stays private when it arrives after the hand-back, and the agent's own does not", async () => {
    const file = heldRoute((response) => response.writeHead(200, attachment('hush-late.csv')).end('late'));
    const landing = `${site.add('Signed in')}?hush`;
    const page = heldRoute((response) => response.writeHead(302, { location: landing }).end());
    const startUrl = site.add(`<a href="${file.url}" download>File</a><a href="${page.url}" target="_blank">Page</a>`);
    const session = await hire({ startUrl });
    const person = await openInput(server.url, session.id, { token: session.token });
    const fence = await person.take();
    const { elements } = (await session.get(`/observation?fence=${fence}`)).body;
    expect(elements).toHaveLength(2);
    person.click(15, 15);
    await file.asked();
    person.click(50, 15);
    await page.asked();
    await person.release();

    const own = site.add((_, response) => response.writeHead(200, attachment('own.csv')).end('own'));
    const next = site.add(`<a href="${own}">Own</a>`);
    await session.act({ type: 'tab', op: 'new', url: next });
    await session.act({ type: 'click', target: { role: 'link', name: 'Own' } });
    file.answer();
    page.answer();
    await expect.poll(async () => JSON.stringify((await session.get('/observation')).body.tabs)).toContain(landing);
    await expect.poll(() => eventsOf(session, 'download')).toMatchObject([{ file: { name: 'own.csv' }, url: own }, {}]);
    const { receipt } = await session.stop();
    expect((await addressesOf(session)).at(-1)).toBe(next);
    expect(JSON.stringify([receipt, await session.events()])).not.toMatch(PRIVATE);
  });

  test("an agent's addresses are logged without their credentials", async () => {
    const session = await hire();
    const page = site.add('Hello');
    const url = `${page.replace('//', '//hush:hush@')}?code=hush&step=2#access_token=hush`;
    expect((await session.act({ type: 'navigate', url })).status).toBe(200);
    await session.act({ type: 'navigate', url: 'http://blocked.test/?token=hush&ticket=hush&key=hush' });
    await session.stop();
    expect(site.requests).toContain(`${new URL(page).pathname}?code=hush&step=2`);
    expect((await addressesOf(session))[0]).toContain('?code=[redacted]&step=2#access_token=[redacted]');
    expect(JSON.stringify(await session.events())).not.toMatch(PRIVATE);
  });

  test("a value from a person's address is redacted from the addresses that an agent opens later", async () => {
    const change = site.add('Change');
    const list = site.add((request, response) => {
      const filters = encodeURIComponent(new URL(request.url, site.url).search.slice(1));
      response.writeHead(200, { 'content-type': 'text/html' });
      response.end(`<a href="${request.url}&p=2">Next</a><a href="${change}?filters=${filters}&tab=main">Change</a>`);
    });
    const session = await hire({ startUrl: `${list}?sort=name` });
    const person = await openInput(server.url, session.id, { token: session.token });
    await person.take();
    await person.act({ type: 'navigate', url: `${list}?sort=name&q=hush+hush` });
    await person.release();

    for (const name of ['Next', 'Change']) await session.act({ type: 'click', target: { role: 'link', name } });
    await session.act({ type: 'navigate', url: '?search=Hush%20hush' });
    await session.stop();
    expect(site.requests.at(-1)).toContain('?search=Hush%20hush');
    expect((await addressesOf(session)).slice(2)).toEqual([
      `${list}?sort=name&q=[redacted]&p=2`,
      `${change}?filters=[redacted]&tab=main`,
      `${change}?search=[redacted]`,
    ]);
    expect(JSON.stringify(await session.events())).not.toMatch(PRIVATE);
  });

  test('the hirer takes control from another person, and a revoked token loses it at once', async () => {
    const session = await hire();
    const { id, token } = (await session.post('/tokens', { scopes: ['control'] })).body;
    const guest = await openInput(server.url, session.id, { token });
    const hirer = await openInput(server.url, session.id, { token: session.token });
    const takeAsGuest = () => server.as(token).post(`${session.path}/control`);
    for (const take of [() => hirer.take(), async () => (await session.post('/control')).body.fence]) {
      await guest.take();
      const fence = await take();
      expect((await guest.next('released')).problem.message).toBe('The hirer has taken control.');
      expect((await takeAsGuest()).body.error).toBe('control_held');
      expect((await session.delete(`/control?fence=${fence}`)).status).toBe(200);
    }

    expect((await takeAsGuest()).status).toBe(200);
    expect((await session.delete(`/tokens/${id}`)).status).toBe(204);
    expect((await session.info()).control.holder).toBeNull();
    await session.stop();
  });
});
