import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { noChains, stockPayer } from './support/chains.ts';
import { listen } from './support/loopback.ts';
import { usdcBalance } from './support/main-job.ts';
import { noBrowser, serve, sessionOf } from './support/server.ts';
import { signChallenge, signInWith } from './support/wallet-sign-in.ts';

/** A `fetch` whose requests the server, which trusts one proxy, takes to be from this address. */
const from =
  (address, send = fetch) =>
  (url, init) =>
    send(url, { ...init, headers: { ...init.headers, 'x-forwarded-for': address } });

const KILLED = { status: 'killed', endReason: 'operator' };
const BANNED = { status: 403, body: { error: 'banned' } };

describe.skipIf(noBrowser || noChains)('abuse', () => {
  let server;
  /** A site that answers only when a test lets it. */
  let gate;
  beforeAll(async () => {
    const held = [];
    gate = { held, ...(await listen((_request, response) => held.push(response))) };
    server = await serve([
      '--trust-proxy',
      '1',
      '--signup',
      'open',
      '--ffmpeg',
      'off',
      '--allow-private',
      gate.endpoint,
    ]);
  });
  afterAll(() => gate.close());

  const ban = (kind, subject, reason?) => server.api.post('/api/bans', { kind, subject, reason });
  const hireAs = async (api, request = {}) => sessionOf(server.url, await api.post('/api/sessions', request));

  async function newMember() {
    const signer = privateKeyToAccount(generatePrivateKey());
    const wallet = { address: signer.address, signer };
    const member = await signInWith(server, wallet);
    await server.api.patch(`/api/accounts/${member.id}`, { approved: true });
    const { balances } = (await member.get('/api/wallet')).body;
    for (const { address } of balances) await server.api.post('/api/faucet', { address });
    return { ...member, wallet };
  }

  async function newPayer() {
    const payer = await stockPayer('evm');
    await server.api.post('/api/faucet', { address: payer.address });
    return payer;
  }

  test('the operator hears of a private session and kills it, but cannot watch it', async () => {
    const member = await newMember();
    const session = await hireAs(member, {});
    const text = '<script>alert(1)</script> it sends spam';
    expect((await server.as().post(`${session.path}/reports`, { text })).status).toBe(404);
    const watcher = server.as(session.watchToken, from('192.0.2.1'));
    expect((await watcher.post(`${session.path}/reports`, { text })).status).toBe(204);

    const seen = { id: session.id, task: null, hirer: { account: member.id, wallet: null, address: '127.0.0.1' } };
    const { reports } = (await server.api.get('/api/reports')).body;
    expect(reports).toMatchObject([{ text, address: '192.0.2.1', session: seen }]);
    expect((await server.api.get('/api/open-sessions')).body.sessions).toMatchObject([seen]);

    const killed = await server.api.post(`${session.path}/kill`);
    expect(killed.body).toMatchObject(KILLED);
    expect((await server.api.post(`${session.path}/kill`)).body).toEqual(killed.body);
    const { receipt } = (await session.get('/receipt')).body;
    expect(receipt).toMatchObject({ endReason: 'operator', minutesBilled: 1, charged: '20000', creditLeft: '0' });
    expect(JSON.stringify(await session.events())).not.toContain('spam');
    for (const route of ['', '/receipt']) expect((await server.api.get(session.path + route)).status).toBe(404);

    expect((await server.api.delete(`/api/reports/${reports[0].id}`)).status).toBe(204);
    expect((await server.api.delete(`/api/reports/${reports[0].id}`)).status).toBe(404);
    expect((await server.api.post('/api/sessions/ses_none/kill')).status).toBe(404);
  });

  test('reports are bounded in length and in rate, also when they race', async () => {
    const session = await server.hire({ visibility: 'public' });
    await session.stop();
    const report = async (address, text) =>
      (await server.as(undefined, from(address)).post(`${session.path}/reports`, { text })).status;
    for (const text of [' ', 'a'.repeat(2001), 'a\0b']) expect(await report('192.0.2.2', text)).toBe(400);
    const statuses = await Promise.all(Array.from({ length: 8 }, () => report('192.0.2.2', 'Spam')));
    expect(statuses.sort()).toEqual([204, 204, 204, 204, 204, 429, 429, 429]);
    expect(await report('192.0.2.3', 'Spam')).toBe(204);
    const first = (await server.api.get('/api/reports?limit=4')).body;
    expect((await server.api.get(`/api/reports?cursor=${first.next}`)).body.reports).toHaveLength(2);
  });

  test('a banned account loses its sessions, sign-in and API, and keeps its receipts and its money', async () => {
    const member = await newMember();
    const session = await hireAs(member);
    const room = `/api/rooms/${(await member.post('/api/rooms', {})).body.id}`;
    const agentId = (await member.post('/api/agents', { name: 'Scout' })).body.id;
    const { token } = (await member.post(`${room}/members`, { agentId, outside: true })).body;
    const link = (await member.post('/api/sign-in-links')).body.url;
    const made = await ban('account', member.id, 'Spam');
    expect(made.body.killed).toEqual([session.id]);
    expect(await session.info()).toMatchObject(KILLED);

    const refusal = await member.post('/api/sessions', {});
    expect(refusal).toMatchObject(BANNED);
    expect(refusal.body.message).toContain('Spam');
    expect(await member.post('/api/keys', {})).toMatchObject(BANNED);
    expect(await server.as(token).post(`${room}/leases`)).toMatchObject(BANNED);
    expect((await fetch(link, { redirect: 'manual' })).status).toBe(403);
    const signIn = async (more) =>
      server.as().post('/api/sign-in/wallet', { ...(await signChallenge(server, member.wallet)), ...more });
    expect(await signIn({})).toMatchObject(BANNED);

    const leaving = server.as((await signIn({ toWithdraw: true })).body.token);
    expect((await leaving.get('/api/sessions')).body.sessions).toHaveLength(1);
    expect((await leaving.get(`${session.path}/receipt`)).body.receipt.endReason).toBe('operator');
    const request = { to: member.wallet.address, asset: 'USDC', amount: '1000' };
    const withdrawal = await leaving.post('/api/wallet/withdrawals', request, { 'idempotency-key': 'out' });
    expect(withdrawal).toMatchObject({ status: 200, body: { amount: '1000' } });

    await server.api.delete(`/api/bans/${made.body.id}`);
    expect((await member.post('/api/keys', {})).status).toBe(201);
    expect((await leaving.post('/api/keys', {})).body.error).toBe('forbidden');
  });

  test('a banned wallet loses its sessions, and is refused before it pays', async () => {
    const payer = await newPayer();
    const api = server.as(undefined, payer.fetch);
    const session = await hireAs(api);
    const account = await signInWith(server, payer);
    expect((await ban('wallet', payer.address.toLowerCase())).body.killed).toEqual([session.id]);
    expect((await session.get('/receipt')).body.receipt.endReason).toBe('operator');

    const before = await usdcBalance(server.chain, payer.address);
    expect(await api.post('/api/sessions', {})).toMatchObject(BANNED);
    expect(await usdcBalance(server.chain, payer.address)).toBe(before);
    expect(await account.delete(`/api/me/wallets/${payer.address}`)).toMatchObject(BANNED);
  });

  test('a banned address loses its sessions and is asked for no payment, and its neighbours are spared', async () => {
    const member = await newMember();
    const { key } = (await member.post('/api/keys', {})).body;
    const session = await hireAs(server.as(key, from('2001:db8:0:1::5')));
    const spared = await hireAs(server.as(key, from('2001:db8:0:2::5')));
    const { hirer } = (await server.api.get('/api/open-sessions?limit=1')).body.sessions[0];
    expect(hirer.address).toBe('2001:db8:0:2');
    expect((await ban('address', '2001:DB8:0:1::9')).body).toMatchObject({ killed: [session.id] });

    const there = from('2001:db8:0:1::6');
    for (const secret of [undefined, key])
      expect(await server.as(secret, there).post('/api/sessions', {})).toMatchObject(BANNED);
    expect((await server.as(session.token, there).get(`${session.path}/receipt`)).status).toBe(200);
    expect(await server.as(session.token, there).post(`${session.path}/reports`, { text: 'a' })).toMatchObject(BANNED);
    expect((await server.as(server.apiKey, there).get('/api/bans')).status).toBe(200);
    expect((await ban('address', hirer.address)).body.killed).toEqual([spared.id]);
  });

  test('a ban that comes while a session starts still ends it', async () => {
    const member = await newMember();
    const { key } = (await member.post('/api/keys', {})).body;
    const hiring = server.as(key, from('192.0.2.9')).post('/api/sessions', { startUrl: gate.url });
    await expect.poll(() => gate.held.length).toBeGreaterThan(0);
    await ban('address', '192.0.2.9');
    for (const response of gate.held) response.end('Open');
    expect(await sessionOf(server.url, await hiring).info()).toMatchObject(KILLED);
  });

  test('the owner cannot be banned, and a subject must be what it says', async () => {
    const { id } = (await server.api.get('/api/me')).body.account;
    const wallet = await stockPayer('evm');
    await server.api.post('/api/me/wallets', await signChallenge(server, wallet));
    for (const [kind, subject] of Object.entries({ account: id, wallet: wallet.address, address: '127.0.0.1' }))
      expect((await ban(kind, subject)).status, kind).toBe(409);
    expect((await ban('account', 'acc_none')).status).toBe(404);
    for (const subject of ['192.0.2', '192.0.2.0/24', 'example.com'])
      for (const kind of ['wallet', 'address']) expect((await ban(kind, subject)).status, subject).toBe(400);
    expect((await server.api.delete('/api/bans/first')).status).toBe(404);
  });
});
