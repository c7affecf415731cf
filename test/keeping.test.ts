import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import { listen } from './support/loopback.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { startSmallSite, typeNote } from './support/small-site.ts';

describe.skipIf(noBrowser || noChains)('what a session keeps', () => {
  let server;
  let site;
  let computer;
  let reply;

  beforeAll(async () => {
    site = await startSmallSite();
    const model = await startModelServer((request) => reply(request));
    const flags = ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl];
    server = await serve([...flags, '--allow-private', site.endpoint]);
    computer = new AgentComputer(server);
    return () => Promise.all([site.close(), model.close()]);
  });

  const hire = (request) => server.hire({ record: false, ...request });
  const answerEach = ({ text }) =>
    finish(
      `Answer ${text
        .match(/Question \w+/g)
        .at(-1)
        .slice(9)}`,
    );
  const pairsIn = ({ results }) =>
    results.map(({ instructions, result }) => [instructions.map(({ text }) => text), result?.summary]);

  test('each instruction keeps its own result, in the session and in the receipt', async () => {
    reply = answerEach;
    const session = await computer.startSession({ task: 'Question A', keepAlive: true, record: false });
    expect((await session.result()).summary).toBe('Answer A');
    for (const name of ['B', 'C']) expect((await session.act(`Question ${name}`)).summary).toBe(`Answer ${name}`);
    const pairs = ['A', 'B', 'C'].map((name) => [[`Question ${name}`], `Answer ${name}`]);
    expect(pairsIn(await session.info())).toEqual(pairs);
    await session.stop();
    const receipt = await verifyReceipt(await session.bundle(), await computer.jwks());
    expect(receipt).toMatchObject({ task: 'Question A', result: { summary: 'Answer A' } });
    expect(pairsIn(receipt)).toEqual(pairs);
  });

  test('an instruction that comes as a run is ending gets its own result, and not that one', async () => {
    // A run ends by waiting for downloads, so one that stalls holds it between its verdict and its result.
    let response;
    site.server.prependListener('request', (request, outgoing) => {
      if (request.url !== '/slow') return;
      response = outgoing;
      outgoing.setHeader('content-disposition', 'attachment; filename=slow.txt');
      outgoing.end = () => outgoing.write('x'.repeat(4096));
    });
    const script = [call('navigate', { url: `${site.url}/slow` }), finish('Answer A'), finish('Answer A')];
    let hasFinished = false;
    reply = (request) => {
      if (request.text.includes('Question B')) return answerEach(request);
      hasFinished = script.length < 3;
      return script.shift();
    };
    const session = await computer.startSession({ task: 'Question A', keepAlive: true, record: false });
    await expect.poll(() => hasFinished).toBe(true);
    await session.tokens();
    const acting = session.act('Question B');
    await expect.poll(async () => pairsIn(await session.info()).flat(2)).toContain('Question B');
    Object.getPrototypeOf(response).end.call(response);
    expect((await acting).summary).toBe('Answer B');
    await session.stop();
  });

  test.each([
    ['caller', {}],
    ['playbook', { playbook: [{ type: 'wait', ms: 1 }], keepAlive: true }],
  ])('drivenBy is no longer %s once a model has taken an instruction', async (drivenBy, request) => {
    reply = answerEach;
    const session = await computer.startSession({ ...request, record: false });
    expect(await session.info()).toMatchObject({ drivenBy });
    if (request.playbook) await session.result();
    await session.act('Question B');
    const summary = request.playbook ? "Ran the playbook's 1 step." : 'Answer B';
    expect(await session.stop()).toMatchObject({ drivenBy: 'model', result: { summary } });
  });

  test('a hirer who fills the queue and then instructs the brain ends nothing, and is refunded nothing', async () => {
    reply = answerEach;
    const session = await hire({});
    // The first action lasts until its page is let through, however long the queue takes to fill.
    let release;
    site.server.prependListener('request', (request, outgoing) => {
      if (request.url !== '/held') return;
      release = outgoing.end.bind(outgoing, 'Here');
      outgoing.end = () => outgoing;
    });
    const first = session.act({ type: 'navigate', url: `${site.url}/held` });
    await expect.poll(() => release).toBeDefined();
    const queued = Array.from({ length: 101 }, () => session.act({ type: 'wait', ms: 1 }));
    await expect.poll(async () => (await session.info()).control.waiting.length).toBe(100);
    const answer = computer.getSession(session.id).act('Question A');
    await expect.poll(async () => JSON.stringify(await session.events())).toContain('Question A');
    release();
    expect((await answer).summary).toBe('Answer A');
    await Promise.all([first, ...queued]);
    expect((await session.stop()).receipt).toMatchObject({ endReason: 'stopped', minutesBilled: 1, creditLeft: '0' });
  });

  test('a refused action is logged in short', async () => {
    const session = await hire({ startUrl: site.url });
    const values = Array.from({ length: 200 }, (_, index) => `${index}`.padEnd(1000, 'x'));
    const target = { role: 'combobox', name: 'Size' };
    expect((await session.act({ type: 'select', target, values })).status).toBe(422);
    const logged = (await session.events()).find(({ action }) => action?.type === 'select');
    expect(JSON.stringify(logged).length).toBeLessThan(8000);
    await session.stop();
  });

  test('results cannot grow a receipt without end', async () => {
    reply = () => finish('Big.', { filler: 'x'.repeat(900_000) });
    const session = await computer.startSession({ record: false });
    for (let count = 0; count < 5; count++) await session.act('More');
    await expect(session.act('More')).rejects.toMatchObject({ code: 'too_large' });
    expect((await session.stop()).results).toHaveLength(5);
  });

  test('logged addresses lose their credentials, and a playbook asks for such an address again', async () => {
    const startUrl = `${site.url.replace('//', '//ada:hunter2@')}/?code=one-time-77&page=2`;
    const session = await hire({ startUrl });
    await session.act(typeNote('hello'));
    const { receipt } = await session.stop();
    const { playbook } = (await session.get('/playbook')).body;
    const stored = JSON.stringify([receipt, await session.events(), playbook]);
    expect(stored).toContain('page=2');
    expect(stored).not.toMatch(/hunter2|one-time-77/);
    expect(playbook).toMatchObject({ params: { address: null }, steps: [{ url: '{{address}}' }, { type: 'type' }] });
  });

  test("a playbook's failure does not quote the credentials of an address", async () => {
    const denied = await listen();
    onTestFinished(denied.close);
    const url = `http://ada:hunter2@${denied.endpoint}/?token=abc123def`;
    const session = await hire({ playbook: [{ type: 'navigate', url }] });
    const { result } = await session.ended();
    expect(result).toMatchObject({ status: 'failed', summary: expect.stringContaining(denied.endpoint) });
    expect(JSON.stringify((await session.get('/bundle')).body)).not.toMatch(/hunter2|abc123def/);
  });

  describe('in a profile', () => {
    const saving = (profile) => hire({ profile, saveProfile: true });
    const cookiesOf = async (name) =>
      (await server.api.get(`/api/profiles/${name}`)).body.cookies?.map((cookie) => cookie.name);

    test('a session that changed nothing leaves the login that another saved', async () => {
      await server.api.put('/api/profiles/shop', { cookies: [{ name: 'old', value: '1', domain: 'a.example' }] });
      const [idle, signingIn] = [await saving('shop'), await saving('shop')];
      await signingIn.act({ type: 'navigate', url: `${site.url}/login` });
      await signingIn.stop();
      await idle.stop();
      expect(await cookiesOf('shop')).toEqual(['old', 'user']);
    });

    test('a deleted login does not come back, not even into a new profile of its name', async () => {
      const sessions = [await saving('gone'), await saving('gone')];
      for (const session of sessions) await session.act({ type: 'navigate', url: `${site.url}/login` });
      expect((await server.api.delete('/api/profiles/gone')).status).toBe(204);
      await sessions[0].stop();
      expect(await cookiesOf('gone')).toBeUndefined();
      expect(await sessions[0].events()).toContainEqual(expect.objectContaining({ code: 'profile_not_saved' }));
      await server.api.put('/api/profiles/gone', { cookies: [] });
      await sessions[1].stop();
      expect(await cookiesOf('gone')).toEqual([]);
    });
  });
});
