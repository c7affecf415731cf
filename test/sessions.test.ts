import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { noticePicture } from '../src/media/notice.ts';
import { freePort, listen } from './support/loopback.ts';
import { noBrowser, serve, sessionOf, watch } from './support/server.ts';
import { ADD_ONE, startSmallSite, typeNote } from './support/small-site.ts';

describe.skipIf(noBrowser)('sessions on a free server', () => {
  let server;
  let site;
  let deadPort;

  beforeAll(async () => {
    site = await startSmallSite();
    deadPort = await freePort();
    const allowed = [site.endpoint, `127.0.0.1:${deadPort}`].flatMap((endpoint) => ['--allow-private', endpoint]);
    server = await serve([
      '--price',
      '0',
      '--max-sessions',
      '2',
      '--desktop',
      'off',
      '--log-level',
      'debug',
      ...allowed,
    ]);
  });
  afterEach(async () => {
    const { sessions } = (await server.api.get('/api/sessions')).body;
    for (const { id, endedAt } of sessions) if (!endedAt) await server.api.post(`/api/sessions/${id}/stop`);
  });
  afterAll(() => site.close());

  const hire = (request) => server.hire({ startUrl: site.url, ...request });

  function storedBytes() {
    const paths = readdirSync(server.dataDir, { recursive: true }).map((name) => join(server.dataDir, name));
    const isFile = (path) => statSync(path, { throwIfNoEntry: false })?.isFile() && !path.endsWith('owner.key');
    return Buffer.concat(paths.filter(isFile).map((path) => readFileSync(path)));
  }

  test('a caller drives every basic action, with no chain at all', async () => {
    expect(server.chain).toBeUndefined();
    expect((await server.api.post('/api/faucet', { address: '0x0' })).status).toBe(404);
    const session = await hire();
    const { elements, title } = (await session.get('/observation')).body;
    expect(title).toBe('Counter');
    const { ref } = elements.find((element) => element.name === 'Add one');
    const textAfter = async (action) => (await session.act(action)).body.observation.text;

    expect(await textAfter({ type: 'click', ref })).toContain('Count: 1');
    expect(await textAfter({ type: 'press', keys: 'Enter' })).toContain('Count: 2');
    expect(await textAfter(typeNote('héllo'))).toContain('Echo: héllo');
    expect(await textAfter({ type: 'select', target: { role: 'combobox', name: 'Size' }, values: ['L'] })).toContain(
      'Chose L',
    );
    expect(await textAfter({ type: 'scroll', dy: 500 })).toContain('showing 500-');
    expect(await textAfter({ type: 'navigate', url: `${site.url}/me` })).toContain('a stranger');
    expect(await textAfter({ type: 'wait', text: 'a stranger' })).toContain('a stranger');
    expect(await session.act(ADD_ONE)).toMatchObject({ status: 422, body: { error: 'action_failed' } });
    expect((await session.get('/screenshot')).body.toString('hex', 0, 2)).toBe('ffd8');

    const ended = await session.stop();
    expect(ended.receipt).toMatchObject({ charged: '0', payments: [], endReason: 'stopped', drivenBy: 'caller' });
    expect(await session.stop()).toEqual(ended);
  });

  test.each([
    [{ maxDurationS: 0 }, 'maxDurationS'],
    [{ startUrl: 'file:///etc/passwd' }, 'startUrl'],
    [{ tsak: 'typo' }, 'tsak'],
    [{ task: 'a\0b' }, 'task'],
    [{ tier: 'desktop' }, 'tier'],
    [{ maxSpendUsd: 5 }, 'maxSpendUsd'],
    [{ prepayMinutes: 16 }, 'prepayMinutes'],
    [{ secrets: { PIN: { value: '1', domains: [] } } }, 'secrets.PIN.domains'],
    [{ secrets: { PIN: { value: 1 } } }, 'secrets.PIN.value'],
    ['{"task": ', 'body'],
    [`${'['.repeat(9000)}${']'.repeat(9000)}`, 'body'],
  ])('invalid request %# gets a 400 that names its field', async (request, field) => {
    const { status, body } = await server.api.post('/api/sessions', request);
    expect({ status, error: body.error, field: body.detail.field }).toEqual({
      status: 400,
      error: 'invalid_request',
      field,
    });
    expect(body.message).toContain(field);
  });

  test('a task with no model says which variable to set', async () => {
    const { body } = await server.api.post('/api/sessions', { task: 'Buy a mug' });
    expect(body).toMatchObject({ error: 'no_model', message: expect.stringContaining('ANTHROPIC_API_KEY') });
  });

  test('a start page that does not load fails the session with a code', async () => {
    const { body } = await server.api.post('/api/sessions', { startUrl: `http://127.0.0.1:${deadPort}` });
    expect(body.error).toBe('start_failed');
    const session = (await server.api.get(`/api/sessions/${body.detail.sessionId}`)).body;
    expect(session).toMatchObject({ status: 'failed', endReason: 'start_failed', minutesBilled: 0 });
  });

  test('no field that takes a URL reaches a server that is not allowed', async () => {
    const denied = await listen((_, response) => response.end());
    const start = await server.api.post('/api/sessions', { startUrl: denied.url });
    expect(start.body).toMatchObject({ error: 'egress_denied', message: expect.stringContaining('--allow-private') });
    expect(
      (await server.api.post('/api/sessions', { startUrl: site.url, proxy: denied.url })).status,
    ).toBeGreaterThanOrEqual(400);
    const byModel = await hire({
      task: 'Look',
      model: { id: 'openai-compatible/x', apiKey: 'own-key', baseUrl: denied.url },
    });
    expect((await byModel.ended()).status).toBe('failed');
    const byPlaybook = await hire({ playbook: [{ type: 'navigate', url: denied.url }] });
    expect((await byPlaybook.ended()).result.status).toBe('failed');
    expect(denied.connections()).toBe(0);
    await denied.close();
  });

  test('racing hires never pass the capacity, and a queued one goes live when a computer comes free', async () => {
    const answers = await Promise.all(Array.from({ length: 6 }, () => server.api.post('/api/sessions', {})));
    expect(answers.map((answer) => answer.status).sort()).toEqual([201, 201, 503, 503, 503, 503]);

    const impatient = await hire({ queueTimeoutS: 1 });
    expect(await impatient.ended()).toMatchObject({
      status: 'failed',
      error: { code: 'at_capacity' },
      minutesBilled: 0,
    });
    const queued = await hire({ queueTimeoutS: 60 });
    expect(queued.status).toBe('provisioning');
    expect((await queued.act(ADD_ONE)).body.error).toBe('session_not_live');
    const stream = await watch(queued.streamUrl);
    await sessionOf(
      server.url,
      answers.find((answer) => answer.status === 201),
    ).stop();
    await expect.poll(() => stream.frame.length).toBeGreaterThan(0);
    expect((await queued.act(ADD_ONE)).status).toBe(200);
  });

  test('over-long and idle sessions end by themselves', async () => {
    const [long, idle] = await Promise.all([hire({ maxDurationS: 1 }), hire({ idleTimeoutS: 1 })]);
    expect(await long.ended()).toMatchObject({ status: 'killed', endReason: 'max_duration' });
    expect(await idle.ended()).toMatchObject({ status: 'completed', endReason: 'idle' });
  });

  test('a stream resumes with no gap or repeat, and an ended session gives no live access', async () => {
    const session = await hire();
    await session.act(ADD_ONE);
    const resumed = await watch(`${session.streamUrl}&frames=0`, { 'last-event-id': '2' });
    await session.act(ADD_ONE);
    await session.stop();
    await resumed.closed;
    const events = await session.events();
    expect(resumed).toMatchObject({ event: events.slice(2), frame: [] });

    const late = await watch(session.streamUrl);
    await late.closed;
    expect(late).toMatchObject({ event: events, frame: [] });
    expect((await watch(session.streamUrl, { 'last-event-id': String(events.length) })).status).toBe(204);
    const firstPage = (await session.get('/events?limit=2')).body;
    expect([...firstPage.events, ...(await session.get(`/events?cursor=${firstPage.next}`)).body.events]).toEqual(
      events,
    );
    for (const answer of [
      await session.act(ADD_ONE),
      await session.get('/observation'),
      await session.post('/control'),
    ]) {
      expect(answer).toMatchObject({ status: 409, body: { error: 'session_ended' } });
    }
  });

  test('a person who takes over is the only one who acts and sees, and what they type is not logged', async () => {
    const session = await hire();
    const { token } = (await session.post('/tokens', { scopes: ['control'] })).body;
    const person = server.as(token);
    const { fence } = (await person.post(`${session.path}/control`)).body;
    const watcher = await watch(session.streamUrl);
    const own = await watch(`${server.url}${session.path}/stream`, { authorization: `Bearer ${token}` });

    expect((await session.info()).control.holder.kind).toBe('person');
    for (const answer of [
      await session.act(ADD_ONE),
      await session.get('/observation'),
      await session.get('/screenshot'),
    ]) {
      expect(answer).toMatchObject({ status: 409, body: { error: 'control_held' } });
    }
    expect((await session.act({ ...ADD_ONE, fence })).status).toBe(409);
    expect((await person.post(`${session.path}/actions`, ADD_ONE)).status).toBe(403);
    expect((await person.post(`${session.path}/actions`, { ...typeNote('typed-by-hand'), fence })).status).toBe(200);
    await expect.poll(() => own.frame.length).toBeGreaterThan(0);
    const notice = `data:image/jpeg;base64,${Buffer.from(noticePicture(session.screen).bytes).toString('base64')}`;
    await expect.poll(() => watcher.frame.map(({ data }) => data)).toEqual([notice]);

    expect((await person.delete(`${session.path}/control?fence=${fence + 1}`)).status).toBe(409);
    expect((await person.delete(`${session.path}/control?fence=${fence}`)).status).toBe(200);
    await expect.poll(() => watcher.frame.length).toBeGreaterThan(1);
    expect((await session.act(ADD_ONE)).body.observation.text).toContain('Count: 1');
    expect(JSON.stringify(await session.events()) + server.logs()).not.toContain('typed-by-hand');
  });

  test("a caller's ask_human returns after a person has handed back, and ends the session if nobody comes", async () => {
    const session = await hire();
    const asking = session.act({ type: 'ask_human', reason: 'Solve the puzzle' });
    await expect.poll(async () => (await session.info()).needsHuman).toEqual({ reason: 'Solve the puzzle' });
    const { fence } = (await server.api.post(`${session.path}/control`)).body;
    await server.api.delete(`${session.path}/control?fence=${fence}`);
    expect((await asking).status).toBe(200);

    expect((await session.act({ type: 'ask_human', reason: 'Again', timeoutS: 1 })).body.error).toBe('human_timeout');
    expect((await session.ended()).endReason).toBe('human_timeout');
  });

  test('secrets, given at the start or mid-run, are in nothing that leaves or is stored', async () => {
    const domains = ['127.0.0.1'];
    const playbook = [typeNote('{{FIRST}}')];
    const secrets = { FIRST: { value: 'first-s3cret', domains } };
    const session = await hire({ task: 'Use first-s3cret', playbook, keepAlive: true, secrets });
    await expect.poll(async () => (await session.info()).result?.status).toBe('succeeded');
    expect((await session.post('/secrets', { secrets: { CODE: { value: 'later-s3cret', domains } } })).status).toBe(
      200,
    );
    const typed = await session.act(typeNote('{{CODE}}'));
    expect(typed.body.observation.text).toContain('Echo: {{CODE}}');
    const everything = [
      typed.body,
      await session.stop(),
      await session.events(),
      (await session.get('/playbook')).body,
    ];
    expect(JSON.stringify(everything) + server.logs()).not.toContain('s3cret');
    const stored = storedBytes();
    for (const secret of ['s3cret', session.token, session.watchToken, server.apiKey])
      expect(stored.includes(secret)).toBe(false);
  });

  test('a profile carries a login to a later session, sealed, and exports and imports as storage state', async () => {
    const whoAmI = async (request) => {
      const session = await hire({ startUrl: `${site.url}/me`, ...request });
      const { text } = (await session.get('/observation')).body;
      await session.stop();
      return text;
    };
    expect((await server.api.post('/api/sessions', { profile: 'shop' })).body.message).toContain('saveProfile');
    await (await hire({ startUrl: `${site.url}/login`, profile: 'shop', saveProfile: true })).stop();
    expect(await whoAmI({ profile: 'shop' })).toContain('user=cookie-value-9');
    expect(await whoAmI({})).toContain('a stranger');
    expect(storedBytes().includes('cookie-value-9')).toBe(false);

    const state = (await server.api.get('/api/profiles/shop')).body;
    expect(state.cookies).toEqual([expect.objectContaining({ name: 'user', httpOnly: true })]);
    expect((await server.api.put('/api/profiles/shop', { name: 'another file' })).status).toBe(400);
    expect((await server.api.put('/api/profiles/copy', state)).status).toBe(200);
    expect((await server.api.delete('/api/profiles/shop')).status).toBe(204);
    expect((await server.api.get('/api/profiles')).body.profiles.map((profile) => profile.name)).toEqual(['copy']);
    expect(await whoAmI({ profile: 'copy' })).toContain('user=cookie-value-9');
  });

  test('files keep their bytes and names, outlast the session, and cannot name a folder', async () => {
    const session = await hire();
    const name = 'résumé "1".html';
    const bytes = new Uint8Array([0, 255, 13, 10]);
    expect((await session.put(`/files/${encodeURIComponent(name)}`, bytes)).body).toMatchObject({ name, size: 4 });
    expect((await session.put('/files/..%2Fescape', bytes)).status).toBe(400);
    expect((await session.stop()).receipt.files).toEqual((await session.get('/files')).body.files);
    const file = await session.get(`/files/${encodeURIComponent(name)}`);
    expect([...file.body]).toEqual([...bytes]);
    expect(file.headers.get('content-type')).toBe('application/octet-stream');
  });

  test('the same Idempotency-Key gives the same answer, and another body a conflict', async () => {
    const key = { 'idempotency-key': 'hire-1' };
    const send = () => server.api.post('/api/sessions', { startUrl: site.url }, key);
    const [first, second] = await Promise.all([send(), send()]);
    expect(second).toMatchObject({ status: 201, body: first.body });
    expect((await server.api.post('/api/sessions', {}, key)).body.error).toBe('idempotency_conflict');

    const session = sessionOf(server.url, first);
    for (const _ of [1, 2]) await session.post('/actions', ADD_ONE, { 'idempotency-key': 'click-1' });
    expect((await session.get('/observation')).body.text).toContain('Count: 1');
  });

  test('the list pages through every session once, newest first', async () => {
    const all = (await server.api.get('/api/sessions?limit=200')).body.sessions.map((session) => session.id);
    const paged = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const { sessions, next } = (await server.api.get(`/api/sessions?limit=3${cursor && `&cursor=${cursor}`}`)).body;
      paged.push(...sessions.map((session) => session.id));
      cursor = next;
    }
    expect(all.length).toBeGreaterThan(3);
    expect(paged).toEqual(all);
  });
});
