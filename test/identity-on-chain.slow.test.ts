import { createPublicClient, http, parseAbi, zeroAddress } from 'viem';
import { beforeAll, describe, expect, test } from 'vitest';
import { IdentityRegistry } from '../src/commerce/chains/agent-registry.ts';
import { DEPLOYED_REGISTRIES } from '../src/commerce/chains/networks.ts';
import { IDENTITY_REGISTRY_BYTECODE } from '../src/commerce/local/test-identity-registry.ts';
import { noChains, stockPayer } from './support/chains.ts';
import { freePort } from './support/loopback.ts';
import { serveOnEvm } from './support/public-server.ts';
import { startRoughNetwork } from './support/rough-network/index.ts';
import { noBrowser } from './support/server.ts';
import { newSmartWallet } from './support/smart-wallets.ts';
import { signChallenge, signInWith } from './support/wallet-sign-in.ts';

const abi = parseAbi([
  'function getAgentWallet(uint256) view returns (address)',
  'function tokenURI(uint256) view returns (string)',
  'function ownerOf(uint256) view returns (address)',
]);

describe.skipIf(noBrowser || noChains)('identity on a public network', () => {
  let evm;
  let server;
  let read;

  beforeAll(async () => {
    ({ evm } = await startRoughNetwork());
    const { identity: address } = DEPLOYED_REGISTRIES[evm.network];
    const chain = createPublicClient({ transport: http(evm.rpcUrl) });
    read = (functionName, id) => chain.readContract({ abi, address, functionName, args: [id] });
    server = await serveOnEvm(evm, ['--signup', 'open']);
  });

  /** Each start has another public address. */
  async function restart() {
    await server.stop();
    const port = String(await freePort());
    server = await serveOnEvm(evm, ['--port', port, '--public-url', `http://127.0.0.1:${port}`], {
      dataDir: server.dataDir,
    });
  }
  const register = (id = 'default') => server.api.post(`/api/agents/${id}/registrations`);
  const newAgent = async (settings) => (await server.api.post('/api/agents', { name: 'Scout', ...settings })).body.id;

  test('a smart wallet signs in before it is deployed and after, and nobody else signs for it', async () => {
    const [signer, other] = [await newSmartWallet(evm), await newSmartWallet(evm)];
    const wallet = { address: signer.address, signer };
    const { id } = await signInWith(server, wallet);
    const forged = await signChallenge(server, { ...wallet, signer: other });
    expect(forged.message).toContain('Chain ID: 84532');
    expect((await server.as().post('/api/sign-in/wallet', forged)).status).toBe(401);

    await evm.give(wallet.address, 100_000);
    const payer = await stockPayer('evm', undefined, 'USDC', signer);
    const hired = await server.as(undefined, payer.fetch).post('/api/sessions', { record: false });
    expect(hired.status).toBe(201);
    signer.isDeployed = true;
    const member = await signInWith(server, wallet);
    expect(member.id).toBe(id);
    expect((await member.get('/api/sessions')).body.sessions.map((session) => session.id)).toEqual([hired.body.id]);
  });

  test('nothing is minted without a public address or a registry, and a mistyped registry stops the start', async () => {
    expect((await register()).body.message).toMatch(/--public-url/);
    await restart();
    expect((await register()).body.message).toMatch(/no identity registry at 0x8004A818/);
    const mistyped = serveOnEvm(evm, ['--identity-registry', `0x${'1'.repeat(40)}`]);
    await expect(mistyped).rejects.toThrow(/--identity-registry: there is no contract/);
    await evm.install(DEPLOYED_REGISTRIES[evm.network].identity, IDENTITY_REGISTRY_BYTECODE);
  });

  test("a kill after the mint was sent mints no second token, and the wallet shown is the agent's own", async () => {
    evm.set({ failRate: 1, failMethods: /Receipt/, failures: ['bad gateway'] });
    const sent = () => evm.calls.filter(({ method }) => method === 'eth_sendRawTransaction').length;
    const before = sent();
    const lost = register().catch(() => 'lost');
    await expect.poll(sent).toBeGreaterThan(before);
    await server.stop('SIGKILL');
    expect(await lost).toBe('lost');
    evm.set();
    await restart();

    const [{ address }] = (await server.api.get('/api/agents/default/wallet')).body.balances;
    expect((await register()).body).toMatchObject({ agentId: 1, agentWallet: address });
    expect([await read('getAgentWallet', 1), await read('ownerOf', 2)]).toEqual([address, zeroAddress]);
    const { services } = (await server.api.get('/api/agents/default/registration.json')).body;
    expect(services).toContainEqual({ name: 'agentWallet', endpoint: `${evm.network}:${address}` });
  });

  test('an outside payTo is shown only with its signature, and never after it has changed', async () => {
    const [payee, other] = [await stockPayer('evm'), await stockPayer('evm')];
    const id = await newAgent({ payTo: { evm: payee.address } });
    const { agentId, agentWallet, toSign } = (await register(id)).body;
    expect([agentWallet, await read('getAgentWallet', agentId)]).toEqual([null, zeroAddress]);

    const consent = async ({ signer }) =>
      server.api.post(`/api/agents/${id}/registrations/wallet`, {
        deadline: toSign.message.deadline,
        signature: await signer.signTypedData(toSign),
      });
    expect(await consent(other)).toMatchObject({ status: 400, body: { detail: { field: 'signature' } } });
    expect((await consent(payee)).body.agentWallet).toBe(payee.address);
    expect(await read('getAgentWallet', agentId)).toBe(payee.address);

    // Nobody asks for the registry to follow these two changes.
    await server.api.patch(`/api/agents/${id}`, { payTo: { evm: other.address } });
    await restart();
    await expect.poll(() => read('getAgentWallet', agentId), { timeout: 20_000 }).toBe(zeroAddress);
    expect(await read('tokenURI', agentId)).toBe(`${server.url}/api/agents/${id}/registration.json`);
  });

  test("behind lagging replicas, the operator's key never stays an agent's wallet", async () => {
    for (let agents = 0; agents < 5; agents++) {
      evm.set({ lagBlocks: 1, lagRate: 0.4 });
      const id = await newAgent({ payTo: { evm: (await stockPayer('evm')).address } });
      await expect.poll(async () => (await register(id)).status, { timeout: 60_000 }).toBe(200);
      // The test's own question must not reach a replica that is behind.
      evm.set();
      expect(await read('getAgentWallet', (await register(id)).body.agentId)).toBe(zeroAddress);
    }
  });

  test('a token that the node does not have yet is not taken for one that was given away', async () => {
    const client = createPublicClient({ transport: http(evm.rpcUrl) });
    const registry = new IdentityRegistry(client, {}, evm.network, DEPLOYED_REGISTRIES[evm.network].identity);
    await expect(registry.read('999')).rejects.toMatchObject({ code: 'chain_unavailable' });
  });

  test("an agent's owner cannot spend the operator's gas on endless changes", async () => {
    const id = await newAgent({});
    const statuses = [];
    for (let change = 0; change < 11; change++) {
      await server.api.patch(`/api/agents/${id}`, { payTo: { evm: (await stockPayer('evm')).address } });
      statuses.push((await register(id)).status);
    }
    expect(statuses).toEqual([...Array(10).fill(200), 429]);
  });
});
