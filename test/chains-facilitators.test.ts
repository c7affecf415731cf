import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { noChains, PRICE } from './support/chains.ts';
import { startFacilitator } from './support/chains-facilitator.ts';
import { cdpLogin, payAiLogin } from './support/facilitator-logins.ts';
import { startRig } from './support/rough-network/rig.ts';

describe.skipIf(noChains)('with a hosted facilitator', () => {
  let rig;
  let facilitator;

  const serve = (login?) => {
    const [evm, solana] = [rig.evm, rig.solana].map((side) => ({ ...side, chain: { network: side.network } }));
    return startFacilitator({ evm, solana }, login);
  };
  const open = (family, settings) => rig.open(family, { operatorKey: undefined, facilitator: settings });

  beforeAll(async () => {
    rig = await startRig();
    facilitator = await serve();
  });

  afterEach(() => {
    Object.assign(facilitator, { onSettle: undefined, onVerify: undefined, feePayer: undefined });
    rig.calm();
  });

  test.each([
    ['Coinbase CDP with an Ed25519 key', () => cdpLogin('ed25519')],
    ['Coinbase CDP with an ECDSA key', () => cdpLogin('ec')],
    ['PayAI', payAiLogin],
  ])('%s gets a fresh token with each request', async (_name, newLogin) => {
    const login = newLogin();
    const { url } = await serve(login);
    const chain = await open('evm', { url, apiKey: login.apiKey });
    const customer = await rig.newCustomer(chain);
    rig.clock.skip(600_000);
    const { payload } = await customer.sign();
    expect([await chain.verify(payload), (await chain.send(payload)).state]).toEqual([null, 'settled']);
    const wrong = { ...login.apiKey, secret: newLogin().apiKey.secret };
    await expect(open('evm', { url, apiKey: wrong })).rejects.toThrow(/refuses this server \(HTTP 401\)/);
    await expect(open('evm', { url, apiKey: { id: 'id', secret: 'junk' } })).rejects.toThrow(/neither Coinbase CDP's/);
  });

  describe.each(['evm', 'solana'])('on %s', (family) => {
    let chain;
    let customer;

    beforeAll(async () => {
      chain = await open(family, { url: facilitator.url });
      customer = await rig.newCustomer(chain);
    });

    test("a success counts only once the chain has this payment's transaction", async () => {
      const before = await customer.earned();
      const { transaction: earlier } = await chain.send((await customer.sign()).payload);
      const madeUp = family === 'evm' ? `0x${'ab'.repeat(32)}` : '3'.repeat(87);
      for (const transaction of [earlier, madeUp]) {
        const { payload, position } = await customer.sign();
        facilitator.onSettle = ({ reply }) => reply(200, { success: true, transaction, network: chain.network });
        expect((await chain.send(payload)).state).toBe('unknown');
        expect(await chain.lookUp(payload, position, transaction)).toEqual({ state: 'open' });
      }
      expect((await customer.earned()) - before).toBe(PRICE);
    });

    test.each([
      [400, { errorReason: 'invalid_payload' }],
      [400, { errorReason: 'invalid_exact_evm_payload_authorization_from_address_kyt' }],
      [403, { errorType: 'kyt_risk_detected' }],
    ])('a refusal by its own rules is a verdict: %i %j', async (status, fields) => {
      const body = fields.errorReason ? { success: false, transaction: '', network: chain.network, ...fields } : fields;
      facilitator.onSettle = ({ reply }) => reply(status, body);
      const outcome = await chain.send((await customer.sign()).payload);
      expect(outcome).toMatchObject({ state: 'refused', reason: Object.values(fields)[0] });
    });

    test("the trouble of the facilitator's own node is no verdict", async () => {
      const { payload } = await customer.sign();
      const reason = family === 'evm' ? 'invalid_exact_evm_payload_signature' : 'transaction_simulation_failed';
      facilitator.onVerify = ({ reply }) => reply(200, { isValid: false, invalidReason: reason });
      facilitator.onSettle = ({ reply }) =>
        reply(200, { success: false, errorReason: reason, transaction: '', network: chain.network });
      await expect(chain.verify(payload)).rejects.toMatchObject({ code: 'chain_unavailable' });
      expect((await chain.send(payload)).state).toBe('unknown');
    });

    test('a quota that has run out takes the network off offer for a while', async () => {
      facilitator.onSettle = ({ reply }) => reply(401, { error: 'free tier exhausted' });
      const outcome = await chain.send((await customer.sign()).payload);
      expect(outcome).toEqual({ state: 'unknown', reason: expect.stringMatching(/its quota/) });
      await expect.poll(async () => (await chain.status()).obstacle?.cause).toBe('facilitator_down');
      rig.clock.skip(16_000);
      await expect.poll(() => chain.status()).toEqual({ obstacle: null, feeUsd: 0n, gas: null });
    });
  });

  test('a new Solana fee payer is taken up without a restart', async () => {
    const chain = await open('solana', { url: facilitator.url });
    const { address } = await chain.newKey();
    expect((await chain.extra()).feePayer).not.toBe(address);
    facilitator.feePayer = address;
    rig.clock.skip(61_000);
    expect(await chain.extra()).toEqual({ feePayer: address });
  });
});
