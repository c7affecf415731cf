import { createHash } from 'node:crypto';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { wrapFetchWithPayment, x402Client } from '@x402/fetch';
import canonicalize from 'canonicalize';
import { compactVerify, createLocalJWKSet } from 'jose';
import { createPublicClient, erc20Abi, http } from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { expect } from 'vitest';
import { sessionOf, watch } from './server.ts';
import { treeHash } from './tree-hash.ts';

/** The flags that `doMainJob` needs: a minute short enough to cross, and long enough to pay on a busy machine. */
export const MAIN_JOB_FLAGS = ['--price', '0.05', '--minute-ms', '4000'];

export function usdcBalance({ rpcUrl, usdc }, owner) {
  const chain = createPublicClient({ transport: http(rpcUrl) });
  return chain.readContract({ address: usdc, abi: erc20Abi, functionName: 'balanceOf', args: [owner] });
}

/** A stranger with a stock x402 client hires, watches, pays across at least two boundaries, stops, and checks the receipt. */
export async function doMainJob(server) {
  const { chain, url } = server;
  const payer = privateKeyToAccount(generatePrivateKey());
  const paying = wrapFetchWithPayment(fetch, new x402Client().register(chain.network, new ExactEvmScheme(payer)));
  expect((await server.api.post('/api/faucet', { address: payer.address })).status).toBe(200);
  const balances = () => Promise.all([payer.address, chain.payTo].map((owner) => usdcBalance(chain, owner)));
  const [payerBefore, payeeBefore] = await balances();

  const { demo } = (await server.as().get('/api/server')).body;
  const hired = await server.as(undefined, paying).post('/api/sessions', { ...demo, keepAlive: true });
  expect(hired.status).toBe(201);
  expect(hired.headers.get('payment-response')).toBeTruthy();
  const session = sessionOf(url, hired);
  const stream = await watch(session.streamUrl);

  // Paid ahead, so that how busy this machine is cannot decide whether a minute is paid in time.
  const payMinute = (minute) => server.as(session.token, paying).post(`${session.path}/minutes/${minute}`);
  const paidAhead = 12;
  for (let minute = 1; minute <= paidAhead; minute++) expect([200, 202]).toContain((await payMinute(minute)).status);
  await expect.poll(() => stream.event.find((event) => event.result), { timeout: 60_000 }).toBeTruthy();
  await expect.poll(async () => (await session.info()).minutesBilled).toBeGreaterThanOrEqual(3);

  const { receipt, jws, ...ended } = await session.stop();
  await stream.closed;
  expect(ended).toMatchObject({ status: 'completed', endReason: 'stopped' });
  expect(receipt.result, receipt.result?.summary).toMatchObject({ status: 'succeeded', output: { total: '$38.00' } });
  const invoice = await session.get(`/files/${receipt.files[0].name}`);
  expect(invoice.body.toString()).toContain('Stoneware mug,2,29.00');
  expect(createHash('sha256').update(invoice.body).digest('hex')).toBe(receipt.files[0].sha256);

  expect(stream.open).toEqual([expect.objectContaining({ sessionId: session.id, agentId: 'default' })]);
  expect(new Set(stream.frame.map((frame) => frame.data)).size).toBeGreaterThan(2);
  expect(stream.frame[0].data).toMatch(/^data:image\/jpeg;base64,\/9j\//);
  expect(stream.event).toEqual(await session.events());
  expect(stream.ids).toEqual(stream.event.map((_, index) => index + 1));

  const keys = createLocalJWKSet((await server.as().get('/.well-known/jwks.json')).body);
  expect(Buffer.from((await compactVerify(jws, keys)).payload).toString()).toBe(canonicalize(receipt));
  const root = treeHash(stream.event.map((event) => canonicalize(event))).toString('hex');
  expect(receipt.log).toEqual({ size: stream.event.length, root });

  const paid = receipt.payments.reduce((sum, payment) => sum + BigInt(payment.amount), 0n);
  expect(receipt.payments.map((payment) => payment.state)).toEqual(Array(receipt.minutesBilled).fill('settled'));
  expect(receipt.minutesBilled).toBeLessThanOrEqual(paidAhead + 1);
  expect(paid).toBe(50_000n * BigInt(receipt.minutesBilled));
  expect(receipt).toMatchObject({ charged: String(paid), creditLeft: '0', testMoney: true });
  expect(await balances()).toEqual([payerBefore - paid, payeeBefore + paid]);
  return receipt;
}
