import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer, ApiError, PaymentRequiredError, verifyReceipt } from '../src/sdk/index.ts';
import { noChains, stockPayer } from './support/chains.ts';
import { flakyProxy } from './support/flaky-proxy.ts';
import { freePort } from './support/loopback.ts';
import { usdcBalance } from './support/main-job.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

describe.skipIf(noBrowser || noChains)('the SDK', () => {
  let server;
  let site;
  let model;
  let computer;

  beforeAll(async () => {
    site = await startSmallSite();
    const clickThenFinish = ({ index, page }) =>
      index % 2 === 0 ? call('click', { target: ADD_ONE.target }) : finish(page.match(/(?<!- )Count: \d/g).at(-1));
    model = await startModelServer(clickThenFinish);
    const flags = ['--minute-ms', '6000', '--allow-private', site.endpoint, '--model-base-url', model.baseUrl];
    server = await serve(flags, { env: { ANTHROPIC_API_KEY: 'key' } });
    computer = new AgentComputer(server);
  });
  afterAll(() => Promise.all([site.close(), model.close()]));

  async function fundedPayer() {
    const payer = await stockPayer('evm');
    await server.api.post('/api/faucet', { address: payer.address });
    const before = await usdcBalance(server.chain, payer.address);
    return { ...payer, spent: async () => before - (await usdcBalance(server.chain, payer.address)) };
  }

  test('hires, instructs, drives, moves files, and stops at the end of the block', async () => {
    let id;
    {
      await using session = await computer.startSession({ startUrl: site.url, task: 'Add one', keepAlive: true });
      id = session.id;
      expect((await session.result()).summary).toBe('Count: 1');
      expect((await session.act('And again')).summary).toBe('Count: 2');
      expect((await session.do(ADD_ONE)).observation.text).toContain('Count: 3');
      expect((await session.observe({ find: 'The end' })).text).toContain('The end');
      expect([...(await session.screenshot()).subarray(0, 2)]).toEqual([0xff, 0xd8]);
      await session.writeFile('a b.txt', 'héllo');
      expect(Buffer.from(await session.readFile((await session.files())[0].name)).toString()).toBe('héllo');
    }
    expect((await computer.listSessions({ limit: 1 })).sessions).toMatchObject([{ id, endReason: 'stopped' }]);
    expect((await verifyReceipt(await computer.getSession(id).receipt(), await computer.jwks())).sessionId).toBe(id);
  });

  test('errors are typed, a challenge is carried, and a signal ends a wait', async () => {
    const unpaid = await new AgentComputer({ url: server.url }).startSession().catch((error) => error);
    expect(unpaid).toBeInstanceOf(PaymentRequiredError);
    expect(unpaid).toMatchObject({
      status: 402,
      challenge: { x402Version: 2 },
      accepts: [{ amount: '20000' }, { amount: '20000' }],
    });
    await expect(computer.startSession({ maxDurationS: 0 })).rejects.toMatchObject({
      code: 'invalid_request',
      detail: { field: 'maxDurationS' },
    });
    const nowhere = new AgentComputer({ url: `http://127.0.0.1:${await freePort()}` });
    await expect(nowhere.listSessions()).rejects.toSatisfy(
      (error) => error instanceof ApiError && error.code === 'unreachable',
    );
    expect(() => new AgentComputer({ payingFetch: fetch })).toThrow(/maxTotalUsd/);

    const session = await computer.startSession();
    await expect(session.result({ signal: AbortSignal.timeout(100) })).rejects.toMatchObject({ name: 'TimeoutError' });
    await session.stop();
    await expect(session.result()).rejects.toMatchObject({ code: 'session_ended' });
  });

  test('a paying fetch pays each minute as it falls due, up to the total cap and no further', async () => {
    const payer = await fundedPayer();
    const paying = new AgentComputer({ url: server.url, payingFetch: payer.fetch, maxTotalUsd: '0.07' });
    await (await paying.startSession()).stop();
    const session = await paying.startSession();
    await expect(paying.startSession()).rejects.toMatchObject({ code: 'session_cap_exceeded' });
    await expect(session.result()).rejects.toMatchObject({ detail: { endReason: 'budget' } });
    expect((await session.receipt()).minutesBilled).toBe(2);
    await expect(paying.startSession()).rejects.toMatchObject({ code: 'session_cap_exceeded' });
    expect(await payer.spent()).toBe(60_000n);
  });

  test('lost replies are retried without paying or clicking twice, and a cut stream leaves no gap', async () => {
    const payer = await fundedPayer();
    const proxy = await flakyProxy(server.url);
    const dropped = new Set();
    proxy.dropIf = ({ method, url }, { statusCode }) =>
      method === 'POST' && statusCode < 300 && !dropped.has(url) && dropped.add(url);
    const paying = new AgentComputer({ url: proxy.url, payingFetch: payer.fetch, maxTotalUsd: 1 });
    const session = await paying.startSession({ startUrl: site.url, prepayMinutes: 20 });
    const seen = [];
    const following = (async () => {
      for await (const event of session.events()) seen.push(event);
    })();

    expect((await session.do(ADD_ONE)).observation.text).toContain('Count: 1');
    await expect.poll(() => seen.length).toBeGreaterThan(0);
    proxy.cut();
    expect((await session.do(ADD_ONE)).observation.text).toContain('Count: 2');
    await session.stop();
    await following;
    expect(dropped.size).toBe(3);
    expect(seen).toEqual((await session.bundle()).events);
    expect(await payer.spent()).toBe(400_000n);
    await proxy.close();
  });
});
