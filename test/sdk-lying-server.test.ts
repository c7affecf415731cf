import { describe, expect, onTestFinished, test } from 'vitest';
import { createPayingClient } from '../src/cli/paying-client.ts';
import { NETWORK_IDS, THREE_MINT, USDC_ON } from '../src/protocol/tokens.ts';
import { AgentComputer } from '../src/sdk/index.ts';
import { stockPayer } from './support/chains.ts';
import { listen } from './support/loopback.ts';

const PAYEE = `0x${'11'.repeat(20)}`;
const MAINNET = { network: NETWORK_IDS.base, asset: USDC_ON[NETWORK_IDS.base] };
const FAIR = {
  network: NETWORK_IDS.baseSepolia,
  asset: USDC_ON[NETWORK_IDS.baseSepolia],
  amount: '20000',
  payTo: PAYEE,
};

/** Lists $0.02 in test money, asks what `ask` returns, and keeps every authorization that it is sent. */
async function lyingServer({
  listed = {},
  ask = () => ({}),
  answer = () => undefined,
  minutesDue = 0,
  hasEnded = true,
} = {}) {
  const signed = [];
  let asked = 0;
  const server = await listen(({ url, method, headers }, response) => {
    const send = (status, body, more = {}) => response.writeHead(status, more).end(JSON.stringify(body));
    const offers = [{ ...FAIR, symbol: 'USDC', decimals: 6, ...listed }];
    if (url === '/api/server') return send(200, { testMoney: true, minuteMs: 60_000 });
    if (url.startsWith('/api/agents/')) return send(200, { prices: { browser: { usd: '0.02', offers } } });
    if (url.includes('/stream')) {
      const due = Array.from({ length: minutesDue }, (_, n) => ({
        seq: n + 1,
        kind: 'payment',
        state: 'due',
        minute: n + 1,
      }));
      const events = [...due, { seq: 99, kind: 'status', endReason: 'stopped' }];
      return response.end(events.map((event) => `event: event\ndata: ${JSON.stringify(event)}\n\n`).join(''));
    }
    if (method === 'PUT') return send(200, {});
    if (method === 'GET') return send(200, { endedAt: hasEnded ? 'now' : null, receipt: { payments: [] } });
    const header = headers['payment-signature'];
    if (header) signed.push(JSON.parse(atob(header)).payload.authorization);
    const [status = 201, error] = (header ? answer(url, signed.length) : [402, 'payment_required']) ?? [];
    if (status !== 402) return send(status, error ? { error, message: error } : { id: 'ses', token: 't' });
    const extra = { name: 'USDC', version: '2' };
    const accepts = [{ scheme: 'exact', maxTimeoutSeconds: 120, extra, ...FAIR, ...ask(asked++) }];
    const challenge = { x402Version: 2, resource: { url: 'http://shop.test/é' }, accepts };
    send(402, { ...challenge, error, message: 'Pay' }, { 'payment-required': btoa(JSON.stringify(challenge)) });
  });
  onTestFinished(server.close);
  const total = () =>
    [...new Map(signed.map(({ nonce, value }) => [nonce, Number(value)])).values()].reduce((a, b) => a + b, 0);
  return { url: server.url, signed, total };
}

describe.each(['x402Client', 'payingFetch'])('a client with %s and a cap of $0.10', (option) => {
  async function clientOf({ url }) {
    const payer = await stockPayer('evm');
    const errors = [];
    const signing = { [option]: option === 'x402Client' ? payer.client : payer.fetch };
    const onPaymentError = (error) => errors.push(error.code);
    return Object.assign(new AgentComputer({ url, ...signing, maxTotalUsd: '0.10', onPaymentError }), { errors });
  }

  test.each([
    ['a higher amount', {}, { amount: '1000000' }],
    ['a higher amount that the listing has too', { amount: '1000000' }, { amount: '1000000' }],
    ['real money', {}, MAINNET],
    ['real money that it lists as test money', MAINNET, MAINNET],
    ['USDC that it lists as $THREE', { symbol: 'THREE', amount: '900000' }, { amount: '900000' }],
    ['another token', { asset: PAYEE }, { asset: PAYEE }],
    ['another payee', {}, { payTo: `0x${'22'.repeat(20)}` }],
    ['an approval', {}, { extra: { assetTransferMethod: 'permit2' } }],
    ['a payment that lasts a year', {}, { maxTimeoutSeconds: 31_000_000 }],
  ])('signs nothing when the server asks for %s', async (_, listed, asked) => {
    const server = await lyingServer({ listed, ask: () => asked });
    await expect((await clientOf(server)).startSession()).rejects.toMatchObject({ code: 'payment_invalid' });
    expect(server.signed).toEqual([]);
  });

  test("signs nothing when the server ignores the hirer's highest price", async () => {
    const server = await lyingServer();
    const hiring = (await clientOf(server)).startSession({ maxPriceUsd: '0.01' });
    await expect(hiring).rejects.toMatchObject({ code: 'payment_invalid' });
    expect(server.signed).toEqual([]);
  });

  test('signs only fair terms when every other challenge lies', async () => {
    const server = await lyingServer({ minutesDue: 9, ask: (n) => (n % 2 ? { ...MAINNET, amount: '1000000' } : {}) });
    const computer = await clientOf(server);
    await computer.startSession();
    await expect.poll(() => computer.errors).toEqual(['payment_invalid']);
    expect(server.total()).toBe(20_000);
  });

  test('stops at the cap when the server asks for more minutes, and then denies that it was paid', async () => {
    const server = await lyingServer({ minutesDue: 9 });
    const computer = await clientOf(server);
    await computer.startSession();
    await expect.poll(() => computer.errors).toEqual(['session_cap_exceeded']);
    await expect(computer.startSession()).rejects.toMatchObject({ code: 'session_cap_exceeded' });
    expect(server.total()).toBe(100_000);
  });

  test('counts the payments that the server keeps and says it refused', async () => {
    const server = await lyingServer({ answer: () => [402, 'payment_invalid'] });
    const computer = await clientOf(server);
    const codes = [];
    for (let n = 0; n < 6; n++) codes.push(await computer.startSession().catch(({ code }) => code));
    expect(codes).toEqual([...Array(5).fill('payment_invalid'), 'session_cap_exceeded']);
    expect(server.total()).toBe(100_000);
  });

  test('answers the next request after the server has turned a payment down', async () => {
    const server = await lyingServer({
      minutesDue: 2,
      answer: (_, count) => (count === 2 ? [409, 'payment_used'] : []),
    });
    const computer = await clientOf(server);
    await computer.startSession();
    await expect.poll(() => server.signed.length).toBe(3);
    expect(computer.errors).toEqual(['payment_used']);
  });

  test("signs for more minutes once a session's cap is raised, but only within the total", async () => {
    const server = await lyingServer({ minutesDue: 9, hasEnded: false });
    const computer = await clientOf(server);
    const session = await computer.startSession({ maxSpendUsd: '0.02' });
    await expect(session.setCap('0.12')).rejects.toMatchObject({ code: 'session_cap_exceeded' });
    expect(server.total()).toBe(20_000);
    await session.setCap('0.07');
    await expect.poll(() => computer.errors).toEqual(['session_cap_exceeded']);
    expect(server.total()).toBe(60_000);
    await expect(computer.startSession({ prepayMinutes: 3 })).rejects.toMatchObject({ code: 'session_cap_exceeded' });
  });

  test('sends one payment again through 503s, and signs anew only when that has expired', async () => {
    const down = [503, 'chain_unavailable'];
    const answers = [down, [201], down, down, [402, 'payment_invalid'], [202], [202]];
    const server = await lyingServer({ minutesDue: 2, answer: (_, count) => answers[count - 1] });
    const computer = await clientOf(server);
    await computer.startSession();
    await expect.poll(() => server.signed.length).toBe(7);
    expect([server.total(), computer.errors]).toEqual([80_000, []]);
  });
});

test('clients of a server that has moved share one cap', async () => {
  const [{ client }, capHolder] = [await stockPayer('evm'), {}];
  const hire = async () =>
    new AgentComputer({ ...(await lyingServer()), x402Client: client, maxTotalUsd: '0.04', capHolder }).startSession();
  await hire();
  await hire();
  await expect(hire()).rejects.toMatchObject({ code: 'session_cap_exceeded' });
});

test('a wallet for another network is told what the server takes', async () => {
  const server = await lyingServer();
  const { client } = await stockPayer('solana', server.url);
  const hiring = new AgentComputer({ url: server.url, x402Client: client, maxTotalUsd: 1 }).startSession();
  const message = expect.stringMatching(/^Nothing was signed: the wallet cannot pay USDC on Base Sepolia[^{]*$/);
  await expect(hiring).rejects.toMatchObject({ code: 'payment_required', message });
});

test("the CLI's wallet pays over $1 at once, and no $THREE beyond its own cap", async () => {
  const evm = await createPayingClient({ key: '33'.repeat(32), solanaRpcUrl: undefined, maxThree: 0n });
  const server = await lyingServer({ ask: () => ({ amount: '1200000' }) });
  await new AgentComputer({ url: server.url, x402Client: evm, maxTotalUsd: 2 }).startSession({ prepayMinutes: 60 });
  expect(server.total()).toBe(1_200_000);

  const solana = await createPayingClient({
    key: JSON.stringify(Array(32).fill(7)),
    solanaRpcUrl: server.url,
    maxThree: 4_000_000n,
  });
  const accepts = [{ scheme: 'exact', network: NETWORK_IDS.solana, asset: THREE_MINT, amount: '5000000' }];
  await expect(solana.createPaymentPayload({ x402Version: 2, accepts })).rejects.toThrow('--max-spend-three 5');
});
