import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createBrain, openModels } from '../src/brain/index.ts';
import { parseEndpoint } from '../src/guard/address-policy.ts';
import { createGuardedFetch } from '../src/guard/guarded-fetch.ts';
import { listen } from './support/loopback.ts';
import { call, finish, startModelServer, together } from './support/model-server.ts';
import { instantClock, paperDriver } from './support/paper-driver.ts';
import { OPERATOR_KEY, scriptedBrain } from './support/scripted-brain.ts';

const click = call('click', { ref: 'e1' });

describe.each(['anthropic', 'openai', 'google', 'openai-compatible'])('%s', (provider) => {
  const start = (script, options) => scriptedBrain(script, { provider, ...options });

  it('runs several calls in a turn, and counts tokens', async () => {
    const { run, driver, requests, events } = await start([
      { ...together(call('type', { ref: 'e2', text: 'lamp' }), click), text: 'Searching.' },
      { ...finish('Bought.', '{"order": 7}'), usage: { input: 300, cached: 100, output: 5 } },
    ]);
    expect(await run()).toEqual({
      status: 'succeeded',
      summary: 'Bought.',
      output: { order: 7 },
      artifacts: [],
      steps: 2,
      usage: { inputTokens: 400, cachedInputTokens: 100, outputTokens: 15 },
    });
    expect(driver.acted.map(({ type }) => type)).toEqual(['type', 'click']);
    expect(events).toEqual([{ kind: 'log', topic: 'thought', message: 'Searching.' }]);
    expect(requests.map((request) => [request.provider, request.key])).toEqual(Array(2).fill([provider, OPERATOR_KEY]));
  });

  it('sends back signed reasoning, and a picture only once it is asked for', async () => {
    const { run, requests } = await start([{ ...call('screenshot'), thinking: 'Hm.' }, finish('Seen.')]);
    await run();
    const picture = Buffer.from('a picture').toString('base64');
    expect(requests[0].text).not.toContain(picture);
    expect(requests[1].news).toContain(picture);
    expect(requests[1].text).toContain('signed-reasoning');
  });

  it('waits as long as a 429 says, and backs off after a 5xx or a dropped socket', async () => {
    const { run, clock } = await start([
      { status: 429, headers: { 'retry-after': '7' } },
      { status: provider === 'anthropic' ? 529 : 503 },
      { drop: true },
      finish('Done.'),
    ]);
    expect((await run()).status).toBe('succeeded');
    expect(clock.sleeps).toHaveLength(3);
    expect(clock.sleeps[0]).toBe(7000);
    expect(clock.sleeps[2]).toBeGreaterThan(clock.sleeps[1]);
  });

  it('gives up on lasting 5xx after two minutes, with the result so far', async () => {
    const { run, clock } = await start([click, { status: 500, message: 'Out of order' }]);
    await expect(run()).rejects.toMatchObject({
      code: 'model_failed',
      message: expect.stringContaining('HTTP 500: Out of order'),
      detail: { result: { status: 'failed', steps: 1 } },
    });
    const waitedMs = clock.sleeps.reduce((sum, ms) => sum + ms);
    expect(waitedMs).toBeGreaterThanOrEqual(120_000);
    expect(waitedMs).toBeLessThan(140_000);
  });

  it('does not retry a wrong key, or quote it', async () => {
    const { run, requests } = await start({ status: 401, message: `Incorrect API key: ${OPERATOR_KEY.slice(0, 12)}` });
    const error = await run().catch((thrown) => thrown);
    expect(error.message).toContain('refused the key');
    expect(error.message).not.toContain('operator-key');
    expect(requests).toHaveLength(1);
  });

  it('ends at a refusal', async () => {
    const { run, requests } = await start({ refusal: 'I cannot help with that.' });
    expect(await run()).toMatchObject({ status: 'failed', summary: expect.stringContaining('declined') });
    expect(requests).toHaveLength(1);
  });

  it('runs no call of a reply that was cut off', async () => {
    const { run, driver, requests } = await start([
      { ...call('type', { text: 'Dear S' }), cutOff: true },
      finish('No.'),
    ]);
    await run();
    expect(driver.acted).toEqual([]);
    expect(requests[1].news).toContain('cut off');
  });

  it('answers malformed and unknown calls, and goes on', async () => {
    const { run, driver, requests } = await start([
      call('click', '{"ref": "e'),
      call('teleport'),
      call('click', { ref: 'e1', count: 9 }),
      click,
      finish('Done.'),
    ]);
    expect((await run()).status).toBe('succeeded');
    expect(driver.acted).toEqual([{ type: 'click', ref: 'e1' }]);
    expect(requests[2].news).toContain('no tool "teleport"');
    expect(requests[3].news).toContain('count');
  });

  it('stops a model that returns nothing', async () => {
    const { run, requests } = await start({});
    expect(await run()).toMatchObject({ status: 'failed', summary: expect.stringContaining('no action') });
    expect(requests).toHaveLength(3);
  });
});

describe('what is particular to a provider', () => {
  it("marks Anthropic's system prompt and newest message for caching, and only appends", async () => {
    const { run, requests } = await scriptedBrain([click, click, finish('Done.')]);
    await run();
    const [, second, third] = requests.map(({ body }) => body);
    expect(third.system[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(third.messages.at(-1).content.at(-1).cache_control).toEqual({ type: 'ephemeral' });
    const unmarked = (messages) =>
      JSON.stringify(messages, (key, value) => (key === 'cache_control' ? undefined : value));
    expect(unmarked(third.messages.slice(0, second.messages.length))).toBe(unmarked(second.messages));
    expect(third.tools).toEqual(second.tools);
  });

  it('asks OpenAI to store nothing', async () => {
    const { run, requests } = await scriptedBrain(finish('Done.'), { provider: 'openai' });
    await run();
    expect(requests[0].body.store).toBe(false);
  });

  it("does not retry OpenAI's 429 for a spent quota", async () => {
    const body = {
      error: { message: 'You exceeded your current quota', type: 'insufficient_quota', code: 'insufficient_quota' },
    };
    const { run, requests } = await scriptedBrain({ status: 429, body }, { provider: 'openai' });
    await expect(run()).rejects.toThrow('quota');
    expect(requests).toHaveLength(1);
  });

  it("obeys Google's retry delay, which is in the body", async () => {
    const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '12s' }];
    const body = { error: { code: 429, message: 'Quota', status: 'RESOURCE_EXHAUSTED', details } };
    const { run, clock } = await scriptedBrain([{ status: 429, body }, finish('Done.')], { provider: 'google' });
    await run();
    expect(clock.sleeps).toEqual([12_000]);
  });

  it("knows Google's 400 for a wrong key", async () => {
    const details = [{ '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason: 'API_KEY_INVALID' }];
    const body = { error: { code: 400, message: 'API key not valid.', status: 'INVALID_ARGUMENT', details } };
    const { run } = await scriptedBrain({ status: 400, body }, { provider: 'google' });
    await expect(run()).rejects.toThrow('refused the key');
  });

  it("shortens the conversation when Anthropic's reply says that the context is full", async () => {
    const { run, events } = await scriptedBrain([{ cutOff: 'model_context_window_exceeded' }, finish('Done.')]);
    expect((await run()).status).toBe('succeeded');
    expect(events[0].message).toContain('shortened');
  });

  it('ends, and does not bill for a wait, when told to come back in an hour', async () => {
    const { run, clock } = await scriptedBrain({ status: 429, headers: { 'retry-after': '3600' } });
    await expect(run()).rejects.toThrow('try again in 3600 s');
    expect(clock.sleeps).toEqual([]);
  });
});

describe('an overload', () => {
  const picture = Buffer.from('a picture').toString('base64');
  const overloads = (status) => Array(10).fill({ status, message: 'Overloaded' });

  it.each([429, 500, 503, 529])('of %i is ridden out, and the model keeps its pictures', async (status) => {
    const { run, requests, clock } = await scriptedBrain([call('screenshot'), ...overloads(status), finish('Seen.')]);
    expect((await run()).status).toBe('succeeded');
    expect(clock.sleeps.reduce((sum, ms) => sum + ms)).toBeGreaterThan(90_000);
    expect(requests.at(-1).news).toContain(picture);
  });

  it('that lasts ends the run, and is not blamed on a picture', async () => {
    const { run, requests } = await scriptedBrain([call('screenshot'), { status: 529, message: 'Overloaded' }]);
    await expect(run()).rejects.toThrow('HTTP 529: Overloaded');
    expect(requests.at(-1).news).toContain(picture);
  });

  it('is excused from the failed request to the next, but a garbled reply is not', async () => {
    const { brain, driver, clock } = await scriptedBrain([{ status: 529 }, { status: 200, body: {} }, finish('Done.')]);
    const [from, excuseWait] = [clock.now(), vi.fn(() => true)];
    await brain.run({ driver, excuseWait });
    expect(excuseWait.mock.calls).toEqual([[from, from + clock.sleeps[0]]]);
  });

  it('is not assumed of an address that has never answered', async () => {
    const server = await startModelServer(finish('Done.'));
    await server.close();
    const model = openModels({ env: {}, model: 'ollama/any', baseUrl: server.url }).choose();
    const clock = instantClock();
    const running = createBrain({ task: 'Look', model, clock }).run({ driver: paperDriver() });
    await expect(running).rejects.toThrow('ECONNREFUSED');
    expect(clock.sleeps).toHaveLength(4);
  });

  it('is not assumed of a model that is slower than the HTTP client expects', async () => {
    const usual = getGlobalDispatcher();
    setGlobalDispatcher(new Agent({ headersTimeout: 1 }));
    onTestFinished(() => setGlobalDispatcher(usual));
    // The client looks at its timers about twice a second.
    const { run, requests } = await scriptedBrain(({ index }) => sleep(index === 0 ? 1600 : 0, finish('Done.')));
    await run();
    expect(requests).toHaveLength(1);
  });
});

describe('a model that has taken a picture', () => {
  const countPictures = ({ body }) => JSON.stringify(body).match(/"type":"image"/g)?.length ?? 0;
  const shot = call('screenshot');
  const refusal = { status: 400, message: 'At most 1 image may be provided' };

  it('loses only the older ones when it refuses so many', async () => {
    const { run, requests } = await scriptedBrain([shot, shot, refusal, finish('Seen.')]);
    await run();
    expect(requests.map(countPictures)).toEqual([0, 1, 2, 1]);
  });

  it('is shown the next after it has refused one', async () => {
    const { run, requests } = await scriptedBrain([shot, shot, refusal, refusal, shot, finish('Seen.')]);
    await run();
    expect(requests.map(countPictures)).toEqual([0, 1, 2, 1, 0, 1]);
    expect(requests[4].news).toContain('were refused');
  });
});

describe('keys', () => {
  async function guarded(...allowPrivate) {
    const guard = createGuardedFetch({ allowPrivate });
    onTestFinished(guard.close);
    return guard.fetch;
  }
  async function serve(script) {
    const server = await startModelServer(script);
    onTestFinished(server.close);
    return server;
  }
  const runOn = (model, options) =>
    createBrain({ task: 'Look', model, clock: instantClock(), ...options }).run({ driver: paperDriver() });

  it("sends a hirer's key, never the environment's, and spends no budget on it", async () => {
    vi.stubEnv('ANTHROPIC_API_KEY', OPERATOR_KEY);
    onTestFinished(vi.unstubAllEnvs);
    const server = await serve([click, finish('Done.')]);
    const models = openModels({ env: process.env, guardedFetch: await guarded(parseEndpoint(server.endpoint)) });
    const model = models.choose({ id: 'anthropic/any', apiKey: 'hirer-key', baseUrl: server.baseUrl });
    const clock = instantClock();
    await runOn(model, { clock, tokenBudget: { tokensPerMinute: 1, minuteMs: 60_000 } });
    expect(server.requests.map(({ key }) => key)).toEqual(['hirer-key', 'hirer-key']);
    expect(JSON.stringify([server.requests, model])).not.toContain(OPERATOR_KEY);
    expect(JSON.stringify(model)).not.toContain('hirer-key');
    expect(clock.sleeps).toEqual([]);
  });

  it("keeps a hirer's key and address out of errors", async () => {
    const server = await serve(({ key, headers }) => ({ status: 400, message: `Bad ${key} at ${headers.host}` }));
    const models = openModels({ env: {}, guardedFetch: await guarded(parseEndpoint(server.endpoint)) });
    const model = models.choose({ id: 'openai/any', apiKey: 'hirer-key', baseUrl: server.baseUrl });
    const error = await runOn(model).catch((thrown) => thrown);
    expect(error.message).toContain('Bad [key] at [address]');
    expect(JSON.stringify([error.detail, error.cause])).not.toContain('hirer-key');
  });

  it("makes no connection to a hirer's address that is not allowed", async () => {
    const server = await serve(finish('Done.'));
    const models = openModels({ env: {}, guardedFetch: await guarded() });
    const model = models.choose({ id: 'openai-compatible/any', apiKey: 'k-1', baseUrl: server.baseUrl });
    await expect(runOn(model)).rejects.toThrow('--allow-private');
    expect(server.connections()).toBe(0);
  });

  it('bills a hirer for the overload of their own model', async () => {
    const server = await serve([{ status: 529 }, finish('Done.')]);
    const models = openModels({ env: {}, guardedFetch: await guarded(parseEndpoint(server.endpoint)) });
    const model = models.choose({ id: 'anthropic/any', apiKey: 'hirer-key', baseUrl: server.baseUrl });
    const excuseWait = vi.fn();
    await createBrain({ task: 'Look', model, clock: instantClock() }).run({ driver: paperDriver(), excuseWait });
    expect([server.requests.length, excuseWait.mock.calls]).toEqual([2, []]);
  });

  it('follows no redirect with a key', async () => {
    const other = await listen((_, response) => response.end());
    onTestFinished(other.close);
    const { run } = await scriptedBrain({ status: 307, headers: { location: `${other.url}/v1/messages` } });
    await expect(run()).rejects.toThrow('redirects');
    expect(other.connections()).toBe(0);
  });
});
