import { randomUUID } from 'node:crypto';
import { extractDiscoveryInfo, validateDiscoveryExtensionSpec } from '@x402/extensions/bazaar';
import {
  appendPaymentIdentifierToExtensions,
  generatePaymentId,
  validatePaymentIdentifier,
} from '@x402/extensions/payment-identifier';
import { beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { noChains, PRICE, startChains, stockPayer, THREE_PRICE } from './support/chains.ts';
import { startFacilitator } from './support/chains-facilitator.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { listen } from './support/loopback.ts';
import { connectHost, httpTransport } from './support/mcp.ts';
import { noBrowser, runCli, serve, sessionOf } from './support/server.ts';

const FAMILIES = ['evm', 'solana'];

const decode = (header) => JSON.parse(atob(header));

/** A header for a hire, signed by a stock client from the server's own 402. */
async function signHire(server, payer) {
  const { status, headers } = await server.as().post('/api/sessions', {});
  expect(status).toBe(402);
  return { 'payment-signature': await payer.sign(JSON.parse(atob(headers.get('payment-required')))) };
}

describe.skipIf(noChains || noBrowser)('a server with local test money', () => {
  const flags = ['--three-price', '5', '--warm', '0'];
  let server;
  let site;

  beforeAll(async () => {
    site = await listen((request, response) => {
      if (request.url === '/') response.setHeader('content-type', 'text/html').end('<a href="/report">Report</a>');
      else response.setHeader('content-disposition', 'attachment; filename="report.txt"').end('the figures');
    });
    server = await serve([...flags, '--minute-ms', '1000', '--allow-private', site.endpoint]);
    return site.close;
  });

  async function newPayer(family, symbol?) {
    const payer = await stockPayer(family, server.solana.rpcUrl, symbol);
    expect((await server.api.post('/api/faucet', { address: payer.address })).status).toBe(200);
    return payer;
  }

  const earnings = async () =>
    (await server.api.get('/api/agents/default/wallet')).body.balances.map(({ amount }) => Number(amount));

  test.each([
    ['evm', 'USDC', [45 * PRICE, 0, 0]],
    ['solana', 'USDC', [0, 45 * PRICE, 0]],
    ['solana', 'THREE', [0, 0, 45 * THREE_PRICE]],
  ])('a stock %s client with no account prepays in %s, leaves, and collects later', async (family, symbol, paid) => {
    const payer = await newPayer(family, symbol);
    const before = await earnings();
    const playbook = [
      { type: 'click', target: { role: 'link', name: 'Report' } },
      { type: 'wait', ms: 2500 },
    ];
    const hired = await server
      .as(undefined, payer.fetch)
      .post('/api/sessions', { prepayMinutes: 45, startUrl: site.url, playbook });
    expect(JSON.parse(atob(hired.headers.get('payment-response')))).toMatchObject({ success: true });
    const session = sessionOf(server.url, hired);

    expect(await session.ended()).toMatchObject({ endReason: 'finished', result: { status: 'succeeded' } });
    expect((await session.get('/files/report.txt')).body.toString()).toBe('the figures');
    const signed = { ...(await session.get('/receipt')).body, events: await session.events() };
    const receipt = await verifyReceipt(signed, (await server.as().get('/.well-known/jwks.json')).body);
    expect(receipt.payments).toMatchObject([{ payer: payer.address }]);
    expect(receipt.minutesBilled).toBeGreaterThan(1);
    expect(Number(receipt.charged) + Number(receipt.creditLeft)).toBe(Math.max(...paid));
    expect((await earnings()).map((amount, index) => amount - before[index])).toEqual(paid);
  });

  test('caps refuse with their own codes, and a freeze ends a running session at its boundary', async () => {
    const setCaps = (caps) => server.api.patch('/api/wallet/caps', caps);
    const refusal = async () => {
      const { status, body } = await server.api.post('/api/sessions', {});
      return [status, body.error];
    };
    expect((await setCaps({ perDayUsd: -1 })).body).toMatchObject({ detail: { field: 'perDayUsd' } });
    await setCaps({ perPaymentUsd: '0.01' });
    expect(await refusal()).toEqual([403, 'per_tx_exceeded']);
    await setCaps({ perPaymentUsd: null, perDayUsd: '0' });
    expect(await refusal()).toEqual([403, 'daily_exceeded']);
    await setCaps({ perDayUsd: null });

    const session = await server.hire({ asset: '$three' });
    await setCaps({ frozen: true });
    expect(await refusal()).toEqual([403, 'wallet_frozen']);
    expect(await session.ended()).toMatchObject({
      status: 'completed',
      endReason: 'budget',
      reachedCap: 'wallet_frozen',
      currency: { symbol: 'THREE' },
    });
    expect((await setCaps({ frozen: false })).body).toMatchObject({ frozen: false, perDayUsd: null });
  });

  test('a session whose cap is raised runs on to the new one, and its receipt names the cap', async () => {
    const computer = new AgentComputer({ url: server.url, apiKey: server.apiKey });
    const session = await computer.startSession({ maxSpendUsd: '0.16' });
    expect((await session.setCap('0.18')).maxSpendUsd).toBe('0.18');
    const setCap = (api, maxSpendUsd) => api.put(`/api/sessions/${session.id}/cap`, { maxSpendUsd });
    expect((await setCap(server.as(session.token), '5')).status).toBe(403);
    expect((await setCap(server.api, '-1')).body.detail).toMatchObject({ field: 'maxSpendUsd' });
    const states = [];
    for await (const event of session.events()) if (event.kind === 'payment') states.push(event.state);
    expect([states.includes('near_cap'), states.at(-1), states.includes('failed')]).toEqual([true, 'capped', false]);
    const ending = { endReason: 'budget', reachedCap: 'session_cap_exceeded', minutesBilled: 9 };
    expect(await session.receipt()).toMatchObject(ending);
    expect((await setCap(server.api, '5')).body.error).toBe('session_ended');
  });

  test('a client with a total cap is refused if the price rises after it has read the listing', async () => {
    const { id: agentId } = (await server.api.post('/api/agents', { name: 'Fickle' })).body;
    async function raiseBeforeHire(url, init) {
      if (init.method === 'POST')
        await server.api.patch(`/api/agents/${agentId}`, { prices: { browser: { usd: '0.03' } } });
      return fetch(url, init);
    }
    const computer = new AgentComputer({
      url: server.url,
      apiKey: server.apiKey,
      maxTotalUsd: 1,
      fetch: raiseBeforeHire,
    });
    const refusal = { status: 409, code: 'price_changed', detail: { priceUsd: '0.03' } };
    await expect(computer.startSession({ agentId })).rejects.toMatchObject(refusal);
  });

  test("x402's payment identifier gets a lost reply again, with one debit, and nothing else does", async () => {
    const [payer, [before]] = [await newPayer('evm'), await earnings()];
    async function sign(id) {
      const challenge = decode((await server.as().post('/api/sessions', {})).headers.get('payment-required'));
      expect(validatePaymentIdentifier(challenge.extensions['payment-identifier'])).toEqual({ valid: true });
      appendPaymentIdentifierToExtensions(challenge.extensions, id);
      return payer.sign(challenge);
    }
    const hire = (header, body = {}) => server.as().post('/api/sessions', body, { 'payment-signature': header });
    const id = generatePaymentId();
    const header = await sign(id);
    const first = await hire(header);
    for (const again of [await hire(header), await hire(await sign(id))]) {
      expect([again.body, again.headers.get('payment-response')]).toEqual([
        first.body,
        first.headers.get('payment-response'),
      ]);
    }
    expect((await hire(await sign(id), { keepAlive: true })).status).toBe(409);
    const withId = (other) =>
      btoa(JSON.stringify({ ...decode(header), extensions: { 'payment-identifier': { info: { id: other } } } }));
    expect((await hire(withId(generatePaymentId()))).body.error).toBe('payment_used');
    for (const weak of ['short', 'a'.repeat(40), 7]) {
      expect((await hire(withId(weak))).body.detail).toMatchObject({ field: 'payment-identifier' });
    }
    await sessionOf(server.url, first).ended();
    expect((await earnings())[0] - before).toBe(PRICE);
  });

  test("an agent's earnings are withdrawn once for a key, by its account alone, and exported", async () => {
    const path = '/api/agents/default/wallet';
    const session = await server.hire();
    await session.stop();
    const request = { to: (await newPayer('evm')).address, amount: '15000' };
    const [before] = await earnings();
    expect((await server.api.post(`${path}/withdrawals`, request)).body.detail).toEqual({ field: 'Idempotency-Key' });
    const withdraw = (api) => api.post(`${path}/withdrawals`, request, { 'idempotency-key': 'payout' });
    expect([(await withdraw(server.as())).status, (await withdraw(server.as(session.token))).status]).toEqual([
      401, 403,
    ]);
    expect((await server.api.get('/api/agents/nobody/wallet')).status).toBe(404);
    const [first, second] = await Promise.all([withdraw(server.api), withdraw(server.api)]);
    expect([first.body.state, second.body]).toEqual(['settled', first.body]);
    expect(before - (await earnings())[0]).toBe(15_000);
    expect((await server.api.get(`${path}/withdrawals`)).body).toEqual({ withdrawals: [first.body] });

    const csv = async (wallet) => (await server.api.get(`${wallet}/spend.csv`)).body.toString();
    expect(await csv(path)).toContain(`,withdrawal,settled,,,${server.chain.network},USDC,0.015,,'0x`);
    expect(await csv('/api/wallet')).toContain(
      `,payment,settled,${session.id},Default agent,${server.chain.network},USDC,0.02,0.02,`,
    );
  });

  test('doctor --payments pays on each network, and reports each step', async () => {
    const before = await earnings();
    const { code, stdout } = await runCli(['doctor', '--payments', '--data-dir', server.dataDir]);
    const steps = ['settings', 'fees', 'payee', 'payer', 'verify', 'settle', 'on chain'];
    expect([...stdout.matchAll(/^ok +(on chain|\w+)/gm)].map(([, name]) => name)).toEqual([...steps, ...steps]);
    expect(code).toBe(0);
    expect((await earnings()).map((amount, index) => amount - before[index])).toEqual([1000, 1000, 0]);
  });

  test('after SIGKILL a lost reply is answered again by its key, with one debit, and the books match both chains', async () => {
    await server.stop();
    server = await serve(flags, { dataDir: server.dataDir });
    const before = await earnings();
    const hires = [];
    for (const family of FAMILIES) {
      const payer = await newPayer(family);
      const headers = { ...(await signHire(server, payer)), 'idempotency-key': randomUUID() };
      hires.push({ payer, headers, answer: (await server.as().post('/api/sessions', {}, headers)).body });
    }
    await server.stop('SIGKILL');
    const ledgerCheck = () => runCli(['ledger', 'check', '--data-dir', server.dataDir]);
    expect(await ledgerCheck()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^The books agree/) });

    server = await serve(flags, { dataDir: server.dataDir });
    const post = (body, headers) => server.as().post('/api/sessions', body, headers);
    for (const [index, { payer, headers, answer }] of hires.entries()) {
      expect(await post({}, headers)).toMatchObject({ status: 201, body: answer });
      expect((await post({ keepAlive: true }, headers)).body.error).toBe('idempotency_conflict');
      const { 'idempotency-key': key, ...bare } = headers;
      for (const replayed of [bare, { ...bare, 'idempotency-key': randomUUID() }]) {
        expect((await post({}, replayed)).body).toEqual({ error: 'payment_used', message: expect.any(String) });
      }
      // A client that retries from the start signs a second payment, which is never settled.
      const again = await stockPayer(FAMILIES[index], server.solana.rpcUrl, 'USDC', payer.signer);
      const retried = await server.as(undefined, again.fetch).post('/api/sessions', {}, { 'idempotency-key': key });
      expect(retried.body.id).toBe(answer.id);
    }
    expect((await earnings()).map((amount, index) => amount - before[index])).toEqual([PRICE, PRICE, 0]);
    expect((await ledgerCheck()).code).toBe(0);
  });
});

describe.skipIf(noChains || noBrowser || noPostgres)('a server on Postgres with a facilitator URL', () => {
  let chains;
  let facilitator;
  let server;
  let start;
  const tills = {};

  beforeAll(async () => {
    chains = await startChains();
    facilitator = await startFacilitator(chains);
    const flags = ['--warm', '0'];
    for (const family of FAMILIES) {
      const { rpcUrl } = chains[family];
      const { network } = chains[family].settings;
      tills[family] = (await stockPayer(family, rpcUrl)).address;
      await chains[family].give(tills[family], 0);
      const settings = { network, 'rpc-url': rpcUrl, 'facilitator-url': facilitator.url, 'pay-to': tills[family] };
      flags.push(...Object.entries(settings).flatMap(([name, value]) => [`--${family}-${name}`, value]));
    }
    const env = { DATABASE_URL: await newPostgresUrl() };
    start = (dataDir?) => serve(flags, { env, dataDir });
    server = await start();
  });

  async function newPayer(family) {
    const payer = await stockPayer(family, chains.solana.rpcUrl);
    await chains[family].give(payer.address, 10 * PRICE);
    const debited = async () => 10 * PRICE - (await chains[family].balanceOf(payer.address));
    return { ...payer, debited, hire: () => server.as(undefined, payer.fetch).post('/api/sessions', {}) };
  }

  test.each(FAMILIES)('a settlement refused on %s leaves no usable session, and says why', async (family) => {
    const payer = await newPayer(family);
    facilitator.onSettle = ({ reply, payload }) =>
      reply(200, {
        success: false,
        errorReason: 'kyt_risk_detected',
        transaction: '',
        network: payload.accepted.network,
      });
    const { status, headers, body } = await payer.hire();
    const failure = { success: false, errorReason: 'kyt_risk_detected' };
    expect(decode(headers.get('payment-response'))).toMatchObject(failure);
    expect([status, body.error, body.token, body.accepts]).toEqual([402, 'payment_failed', undefined, undefined]);
    expect(body.detail).toMatchObject({
      reason: expect.stringContaining('kyt_risk_detected'),
      paymentState: 'refused',
    });
    expect(await payer.debited()).toBe(0);
  });

  test('over MCP, a settlement that is refused is answered with a challenge', async () => {
    const [payer, host] = [await newPayer('evm'), await connectHost(httpTransport(`${server.url}/mcp`))];
    facilitator.onSettle = ({ reply, payload: { accepted } }) =>
      reply(200, { success: false, errorReason: 'kyt_risk_detected', transaction: '', network: accepted.network });
    const payment = decode(await payer.sign((await host.use('session_start')).structuredContent));
    const refused = await host.callTool({ name: 'session_start', arguments: {}, _meta: { 'x402/payment': payment } });
    const challenge = { x402Version: 2, accepts: [payment.accepted], error: expect.stringContaining('refused') };
    expect(refused).toMatchObject({ isError: true, structuredContent: challenge });
  });

  test("the facilitator gets the server's own Bazaar listing and no identifier, and a paid minute has its response", async () => {
    const payer = await newPayer('evm');
    let sent;
    facilitator.onSettle = async ({ settle, reply, payload }) => {
      sent = payload;
      reply(200, await settle());
    };
    const challengeOf = async (body) =>
      decode((await server.as().post('/api/sessions', body)).headers.get('payment-required'));
    expect((await challengeOf({ prepayMinutes: 2 })).extensions.bazaar).toBeUndefined();
    const challenge = await challengeOf({});
    expect(validateDiscoveryExtensionSpec(challenge.extensions.bazaar)).toEqual({ valid: true });
    appendPaymentIdentifierToExtensions(challenge.extensions);
    const header = await payer.sign({ ...challenge, resource: { url: 'https://elsewhere.example' } });
    const session = sessionOf(server.url, await server.as().post('/api/sessions', {}, { 'payment-signature': header }));
    await expect.poll(async () => (await session.info()).status).toBe('live');

    expect(Object.keys(sent.extensions)).toEqual(['bazaar']);
    const listed = { resourceUrl: `${server.url}/api/sessions`, method: 'POST' };
    expect(extractDiscoveryInfo(sent, sent.accepted)).toMatchObject(listed);
    const response = decode((await session.post('/minutes/0')).headers.get('payment-response'));
    const { transaction } = (await session.stop()).receipt.payments[0];
    expect(response).toMatchObject({ success: true, payer: payer.address, transaction });
  });

  test.each(FAMILIES)('a settlement of unknown fate on %s is a 202, and then a live session', async (family) => {
    const payer = await newPayer(family);
    let late;
    facilitator.onSettle = ({ settle, reply }) => {
      late = settle;
      reply(500, { error: 'oops' });
    };
    const hired = await payer.hire();
    expect(hired.status).toBe(202);
    const session = sessionOf(server.url, hired);
    expect((await session.act({ type: 'wait', ms: 1 })).body.error).toBe('session_not_live');
    await late();
    await expect.poll(async () => (await session.info()).status).toBe('live');
    expect((await session.stop()).receipt).toMatchObject({ minutesBilled: 1, payments: [{ state: 'settled' }] });
    expect(await payer.debited()).toBe(PRICE);
  });

  test('SIGKILL in the middle of settling loses no payment on either chain', async () => {
    const payers = await Promise.all(FAMILIES.map(newPayer));
    const stalled = [];
    facilitator.onSettle = ({ settle }) => stalled.push(settle);
    const hires = payers.map((payer) => payer.hire().catch(() => 'no answer'));
    await expect.poll(() => stalled.length).toBe(2);
    await server.stop('SIGKILL');
    expect(await Promise.all(hires)).toEqual(['no answer', 'no answer']);
    for (const settle of stalled) await settle();

    facilitator.onSettle = undefined;
    server = await start(server.dataDir);
    for (const payer of payers) {
      const { receipt } = await sessionOf(server.url, await payer.hire()).stop();
      expect(receipt).toMatchObject({ charged: String(PRICE), creditUsed: String(PRICE), payments: [] });
      expect(await payer.debited()).toBe(PRICE);
    }
    expect((await server.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, problems: [] });
    expect((await server.api.post('/api/faucet', { address: tills.evm })).status).toBe(404);
  });
});
