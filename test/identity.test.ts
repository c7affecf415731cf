import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import { createWalletClient, http, keccak256, parseAbi, parseEventLogs, publicActions, verifyMessage } from 'viem';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { noChains, stockPayer } from './support/chains.ts';
import { usdcBalance } from './support/main-job.ts';
import { noBrowser, runCli, serve, sessionOf } from './support/server.ts';
import { signChallenge, signInWith, signText } from './support/wallet-sign-in.ts';

const sha256 = (value) => createHash('sha256').update(canonicalize(value)).digest('hex');

describe.skipIf(noBrowser || noChains)('identity, with sign-up open', () => {
  let server;
  const open = [];

  beforeAll(async () => {
    server = await serve(['--signup', 'open', '--sessions-per-hirer', '2']);
  });
  afterEach(() => Promise.all(open.splice(0).map((session) => session.stop())));

  const newWallet = (family = 'evm') => stockPayer(family, server.solana.rpcUrl);
  const newMember = async () => signInWith(server, await newWallet());
  const fund = (address) => server.api.post('/api/faucet', { address });
  const newKey = async (request) => (await server.api.post('/api/keys', request)).body;

  async function hireAs(api, request = {}) {
    const session = sessionOf(server.url, await api.post('/api/sessions', request));
    open.push(session);
    return session;
  }

  async function fundWallet(api, path) {
    const { address } = (await api.get(path)).body.balances.find(({ network }) => network === server.chain.network);
    await fund(address);
    return address;
  }

  test.each(['evm', 'solana'])('a %s wallet signs in, and finds the session that it paid for', async (family) => {
    const wallet = await newWallet(family);
    await fund(wallet.address);
    const session = await hireAs(server.as(undefined, wallet.fetch));
    const member = await signInWith(server, wallet);
    expect(member).toMatchObject({ role: 'member', approved: false, wallets: [wallet.address] });
    expect((await signInWith(server, wallet)).id).toBe(member.id);
    expect((await member.get('/api/sessions')).body.sessions.map(({ id }) => id)).toEqual([session.id]);
    expect((await member.get(`${session.path}/files`)).status).toBe(200);
    for (const other of [await newMember(), server.api]) expect((await other.get(session.path)).status).toBe(404);
  });

  test.each(['evm', 'solana'])(
    'a %s sign-in works once, for this domain, in time, and from its own key',
    async (family) => {
      const wallet = await newWallet(family);
      const send = (signed) => server.as().post('/api/sign-in/wallet', signed);
      const refusal = async (change) => (await send(await signChallenge(server, wallet, change))).body.message;
      expect(await refusal((text) => text.replace(/^\S+/, 'other.example'))).toContain('it is for other.example');
      expect(await refusal((text) => text.replace(/Expiration Time: \d+/, 'Expiration Time: 2001'))).toContain(
        'expired',
      );
      expect(await refusal((text) => text.replace('Nonce: ', 'Nonce: 0'))).toContain('nonce');

      const signed = await signChallenge(server, wallet);
      expect((await send(await signText(await newWallet(family), signed.message))).body.message).toContain('signature');
      expect((await Promise.all([send(signed), send(signed)])).map(({ status }) => status).sort()).toEqual([200, 401]);
    },
  );

  test('only our own pages get a cookie from a sign-in', async () => {
    const from = async (origin) =>
      server.as().post('/api/sign-in/wallet', await signChallenge(server, await newWallet()), { origin });
    const own = await from(server.url);
    expect(own.headers.get('set-cookie')).toContain('HttpOnly');
    expect(own.body.token).toBeUndefined();
    expect((await from('https://other.example')).headers.has('set-cookie')).toBe(false);
  });

  test('a new member gets nothing for free, and pays the operator even for an agent of their own', async () => {
    const member = await newMember();
    const free = (await server.api.post('/api/agents', { name: 'Free', prices: { browser: { usd: '0' } } })).body;
    expect((await member.post('/api/sessions', {})).status).toBe(402);
    expect((await member.post('/api/sessions', { agentId: free.id })).status).toBe(403);
    expect((await member.post('/api/faucet', { address: member.wallets[0] })).status).toBe(403);
    for (const terms of [{ prices: { browser: { usd: '0' } } }, { payTo: { evm: member.wallets[0] } }]) {
      expect((await member.post('/api/agents', { name: 'Mine', ...terms })).status).toBe(403);
    }
    for (const path of ['/api/accounts', '/api/signing-keys']) expect((await member.post(path, {})).status).toBe(403);
    expect((await member.patch(`/api/accounts/${member.id}`, { approved: true })).status).toBe(403);

    const mine = (await member.post('/api/agents', { name: 'Mine' })).body;
    await fundWallet(member, '/api/wallet');
    const { receipt } = await (await hireAs(member, { agentId: mine.id })).stop();
    expect(receipt.payments).toMatchObject([{ payTo: server.chain.payTo, amount: '20000' }]);
  });

  test('an approved account sets its own price and payTo, which lapse with the approval', async () => {
    const member = await newMember();
    const [payTo] = member.wallets;
    const approve = (approved) => server.api.patch(`/api/accounts/${member.id}`, { approved });
    await approve(true);
    const settings = { name: 'Scout', instructions: 'Be brief.', avatar: 'https://example.com/scout.glb' };
    const { id } = (await member.post('/api/agents', settings)).body;
    const edit = (changes) => member.patch(`/api/agents/${id}`, changes);
    expect((await edit({ payTo: { evm: '0x1234' } })).body).toMatchObject({
      error: 'invalid_request',
      detail: { field: 'payTo' },
    });
    expect((await edit({ prices: { browser: { usd: '0.07' } }, payTo: { evm: payTo } })).body).toMatchObject(settings);
    expect((await server.api.patch(`/api/agents/${id}`, { name: 'Taken' })).status).toBe(404);
    expect((await server.as().get(`/api/agents/${id}`)).body).not.toHaveProperty('instructions');

    const hire = { agentId: id, network: server.chain.network };
    await (await server.hire(hire)).stop();
    expect(await usdcBalance(server.chain, payTo)).toBe(70_000n);
    await approve(false);
    expect((await (await server.hire(hire)).stop()).receipt.payments).toMatchObject([
      { payTo: server.chain.payTo, amount: '20000' },
    ]);
  });

  test('a key does what its scopes say, gives away no more, and stops when revoked', async () => {
    const session = await hireAs(server.api);
    const [reader, hirer, admin] = await Promise.all(
      [['read'], ['hire'], ['admin']].map((scopes) => newKey({ scopes })),
    );
    const [asReader, asHirer, asAdmin] = [reader, hirer, admin].map(({ key }) => server.as(key));
    expect((await asReader.get(session.path)).body.access).toBe('watch');
    expect((await asReader.post('/api/sessions', {})).status).toBe(403);
    expect((await asReader.get('/api/profiles')).status).toBe(403);
    expect((await asHirer.get(session.path)).body.access).toBe('own');
    expect((await asHirer.patch('/api/wallet/caps', { frozen: false })).status).toBe(403);
    expect((await asHirer.post('/api/keys', {})).status).toBe(403);
    expect((await asAdmin.post('/api/keys', { scopes: ['wallet'] })).status).toBe(403);
    expect((await asAdmin.post('/api/sign-in-links')).status).toBe(403);
    expect(JSON.stringify((await server.api.get('/api/keys')).body)).not.toContain(reader.key);

    const keys = (...args) => runCli(['keys', ...args, '--data-dir', server.dataDir]);
    const made = JSON.parse((await keys('create', 'deploy', '--scope', 'Read, hire', '--json')).stdout);
    expect((await keys('list')).stdout).toContain(`${made.id}  read,hire  deploy`);
    expect((await (await newMember()).delete(`/api/keys/${made.id}`)).status).toBe(404);
    await keys('revoke', made.id);
    expect((await server.as(made.key).get('/api/sessions')).status).toBe(401);
  });

  test('an agent hires another from its own wallet, under its own caps, and reaches nothing else', async () => {
    const { id } = (await server.api.post('/api/agents', { name: 'Foreman' })).body;
    const agent = server.as((await newKey({ agentId: id })).key);
    const address = await fundWallet(agent, `/api/agents/${id}/wallet`);
    await server.api.patch(`/api/agents/${id}/wallet/caps`, { perDayUsd: '0.02' });
    const ownersSession = await hireAs(server.api);

    const { receipt } = await (await hireAs(agent)).stop();
    expect(receipt.payments).toMatchObject([{ payer: address }]);
    expect((await agent.post('/api/sessions', {})).body.error).toBe('daily_exceeded');
    expect((await agent.get('/api/sessions')).body.sessions.map((session) => session.id)).toEqual([receipt.sessionId]);
    expect((await agent.get(ownersSession.path)).status).toBe(404);
    expect((await agent.patch(`/api/agents/${id}/wallet/caps`, { perDayUsd: '9' })).status).toBe(403);
    for (const path of ['/api/wallet', '/api/profiles', '/api/agents/default/wallet'])
      expect((await agent.get(path)).status).toBe(403);
  });

  test('one payer has a limit on open sessions, and is not charged for a refusal', async () => {
    const wallet = await newWallet();
    await fund(wallet.address);
    const before = await usdcBalance(server.chain, wallet.address);
    const payer = server.as(undefined, wallet.fetch);
    const [first] = [await hireAs(payer), await hireAs(payer)];
    expect(await payer.post('/api/sessions', {})).toMatchObject({ status: 429, body: { error: 'rate_limited' } });
    expect(await usdcBalance(server.chain, wallet.address)).toBe(before - 40_000n);
    await first.stop();
    await hireAs(payer);
  });

  test("a diary is in three.ws's format, holds each receipt's hash and no task, and checks what is written", async () => {
    const wallet = await newWallet();
    const member = await signInWith(server, wallet);
    const { id, address } = (await member.post('/api/agents', { name: 'Diarist' })).body;
    const textOf = ({ type, payload, source_skill: sourceSkill = null }) =>
      `threews:action:v1:${sha256({ v: 'threews:action:v1', agentId: id, type, payload, sourceSkill })}`;
    const signedBy = async (signer, entry) => ({
      ...entry,
      signer_address: signer.address,
      signature: (await signText(signer, textOf(entry))).signature,
    });
    const post = async (entry) => (await member.post('/api/agent-actions', entry)).status;
    const entry = { agent_id: id, type: 'remember', payload: { z: 1, a: 'é' }, source_skill: 'notes' };

    const signed = await signedBy(wallet, entry);
    expect([await post(signed), await post(signed)]).toEqual([201, 201]);
    expect(await post({ ...signed, payload: { z: 2 } })).toBe(400);
    expect(await post(await signedBy(await newWallet(), entry))).toBe(403);
    expect(await post({ ...entry, type: 'session.receipt' })).toBe(400);
    expect((await server.api.post('/api/agent-actions', entry)).status).toBe(404);
    expect(await post({ ...entry, type: 'speak' })).toBe(201);
    const { receipt } = await (
      await server.hire({ agentId: id, task: 'A private task', playbook: [{ type: 'wait', ms: 1 }] })
    ).stop();

    const { entries } = (await server.as().get(`/api/agents/${id}/diary`)).body;
    expect(entries).toMatchObject([
      { type: 'session.receipt', payload: { receiptHash: sha256(receipt) }, signer_address: address },
      { type: 'speak', signer_address: address },
      signed,
    ]);
    expect(JSON.stringify(entries)).not.toContain('private task');
    for (const written of entries) {
      expect(
        await verifyMessage({
          address: written.signer_address,
          message: textOf(written),
          signature: written.signature,
        }),
      ).toBe(true);
    }
  });

  test('an agent registers under ERC-8004, and a hirer puts feedback tied to a receipt on chain', async () => {
    const abi = parseAbi([
      'function tokenURI(uint256) view returns (string)',
      'event NewFeedback(uint256 indexed agentId, address indexed clientAddress, uint64 feedbackIndex, int128 value, uint8 valueDecimals, string indexed indexedTag1, string tag1, string tag2, string endpoint, string feedbackURI, bytes32 feedbackHash)',
    ]);
    const wallet = await newWallet();
    await fund(wallet.address);
    const chain = createWalletClient({ account: wallet.signer, transport: http(server.chain.rpcUrl) }).extend(
      publicActions,
    );
    const register = async () => (await server.api.post('/api/agents/default/registrations')).body;
    const [registered, again] = await Promise.all([register(), register()]);
    expect(again).toEqual(registered);
    const { agentId, agentRegistry } = registered;
    const uri = await chain.readContract({
      abi,
      address: agentRegistry.split(':')[2],
      functionName: 'tokenURI',
      args: [agentId],
    });
    const file = await (await fetch(uri)).json();
    expect(file).toMatchObject({
      type: expect.stringContaining('eip-8004'),
      x402Support: true,
      registrations: [{ agentId, agentRegistry }],
    });
    expect((await fetch(file.image)).status).toBe(200);

    const session = await hireAs(server.as(undefined, wallet.fetch));
    expect((await session.post('/feedback', { score: 90 })).status).toBe(409);
    const { receipt } = await session.stop();
    const { transaction } = (await session.post('/feedback', { score: 90, comment: 'Quick.' })).body;
    expect((await session.post('/feedback', { score: 0 })).status).toBe(409);
    const hash = await chain.sendTransaction({ to: transaction.to, data: transaction.data, chain: null });
    const [{ args }] = parseEventLogs({ abi, logs: (await chain.getTransactionReceipt({ hash })).logs });
    const bytes = Buffer.from(await (await fetch(args.feedbackURI)).arrayBuffer());
    expect(args).toMatchObject({
      agentId: BigInt(agentId),
      clientAddress: wallet.address,
      value: 90n,
      feedbackHash: keccak256(bytes),
    });
    expect(JSON.parse(bytes)).toMatchObject({
      receiptHash: sha256(receipt),
      proofOfPayment: { txHash: receipt.payments[0].transaction },
    });

    const own = await server.hire();
    await own.stop();
    const praise = (await own.post('/feedback', { score: 100, address: wallet.address })).body;
    expect([praise.byOwner, praise.transaction]).toEqual([true, undefined]);
    expect((await server.as().get('/api/agents/default')).body.feedback).toEqual({ count: 1, average: 90 });
    expect((await server.as().get('/api/agents/default/feedback')).body.feedback).toHaveLength(2);
  });
});

describe.skipIf(noBrowser)('identity, with sign-up closed', () => {
  let server;

  beforeAll(async () => {
    server = await serve([
      '--price',
      '0',
      '--hires-per-minute',
      '2',
      '--requests-per-minute',
      '30',
      '--trust-proxy',
      '1',
    ]);
  });

  test('a new wallet is refused, until the operator opens its account or it is added to one', async () => {
    const [invited, owners] = [await stockPayer('evm'), await stockPayer('evm')];
    await expect(signInWith(server, invited)).rejects.toThrow(/sign-up is closed/);
    await server.api.post('/api/accounts', { address: invited.address.toLowerCase() });
    expect((await signInWith(server, invited)).role).toBe('member');

    expect((await server.api.post('/api/me/wallets', await signChallenge(server, invited))).status).toBe(409);
    await server.api.post('/api/me/wallets', await signChallenge(server, owners));
    expect((await signInWith(server, owners)).role).toBe('owner');
    await server.api.delete(`/api/me/wallets/${owners.address}`);
    await expect(signInWith(server, owners)).rejects.toThrow(/sign-up is closed/);
  });

  test('hires are limited for an account, and requests for an address, but not for the owner', async () => {
    const wallet = await stockPayer('evm');
    await server.api.post('/api/accounts', { address: wallet.address, approved: true });
    const member = await signInWith(server, wallet);
    const hire = (api) => api.post('/api/sessions', { startUrl: server.url });
    expect([(await hire(member)).status, (await hire(member)).status]).toEqual([403, 403]);
    const refused = await hire(member);
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);

    const statuses = async (api, address) => {
      const answers = await Promise.all(
        Array.from({ length: 31 }, () => api.get('/api/server', { 'x-forwarded-for': address })),
      );
      return answers.filter(({ status }) => status === 429).length;
    };
    expect(await statuses(server.as(), '127.0.0.2')).toBe(1);
    expect(await statuses(server.as('a-wrong-key'), '127.0.0.3')).toBe(1);
    expect(await statuses(server.api, '127.0.0.2')).toBe(0);
  });
});
