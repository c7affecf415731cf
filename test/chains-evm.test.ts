import { encodeFunctionData, hexToBytes, parseAbi, parseGwei, parseTransaction } from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { noChains, PRICE } from './support/chains.ts';
import { methodsOf, settle, startRig } from './support/rough-network/rig.ts';
import { newSmartWallet } from './support/smart-wallets.ts';

const MINT = parseAbi(['function mint(address, uint256)']);

describe.skipIf(noChains)('Base', () => {
  let rig;
  let evm;
  let chain;

  const broadcasts = () =>
    evm.calls
      .filter(({ method }) => method === 'eth_sendRawTransaction')
      .map(({ params }) => parseTransaction(params[0]));

  beforeAll(async () => {
    rig = await startRig({ mainnet: true });
    evm = rig.evm;
    chain = await rig.open('evm');
  });

  afterEach(() => {
    rig.calm();
    evm.calls.length = 0;
  });

  test('two nodes that send at once take a nonce each, although the pending count omits the pool', async () => {
    const nodes = [chain, await rig.open('evm')];
    const customer = await rig.newCustomer(chain);
    const payments = await Promise.all(Array.from({ length: 8 }, () => customer.sign()));
    evm.set({ blockMs: 2000, omitsPool: true });
    const outcomes = await Promise.all(payments.map((payment, index) => settle(nodes[index % 2], payment)));
    expect(outcomes.map(({ state }) => state)).toEqual(Array(8).fill('settled'));
    expect(new Set(broadcasts().map(({ nonce }) => nonce)).size).toBe(8);
    expect(new Set(broadcasts().map(({ nonce, data }) => `${nonce}/${data}`)).size).toBe(8);
  });

  test('after a restart, a transaction that nobody waits for is sent on by the upkeep', async () => {
    const customer = await rig.newCustomer(chain);
    const { payload, position } = await customer.sign();
    evm.set({ dropRate: 1 });
    expect((await chain.send(payload)).state).toBe('unknown');
    evm.set();
    const restarted = await rig.open('evm');
    rig.clock.skip(6000);
    await restarted.upkeep();
    expect((await restarted.lookUp(payload, position)).state).toBe('settled');
    expect(new Set(broadcasts().map(({ nonce }) => nonce)).size).toBe(1);
  });

  test('a pause of USDC is no verdict on a payment, and takes the network off offer for a while', async () => {
    const [own, customer] = [await rig.open('evm'), await rig.newCustomer(chain)];
    evm.set({ isPaused: true });
    await expect(own.verify((await customer.sign()).payload)).rejects.toMatchObject({ code: 'chain_unavailable' });
    const readCause = async () => (await own.status()).obstacle?.cause;
    rig.clock.skip(31_000);
    await expect.poll(readCause).toBe('token_unusable');
    rig.clock.skip(120_000);
    await expect.poll(readCause).toBeUndefined();
  });

  test('a nonce that another program took is passed over', async () => {
    const customer = await rig.newCustomer(chain);
    const account = privateKeyToAccount(evm.settings.operatorKey);
    const nonce = await chain.client.getTransactionCount(account);
    const fees = { maxFeePerGas: parseGwei('1'), maxPriorityFeePerGas: parseGwei('1'), gas: 21_000n };
    const raw = await account.signTransaction({ chainId: 8453, to: account.address, nonce, ...fees });
    await chain.client.sendRawTransaction({ serializedTransaction: raw });
    expect((await chain.send((await customer.sign()).payload)).state).toBe('settled');
  });

  test('in a fee spike the bid is raised, but never above what the payment is worth', async () => {
    const customer = await rig.newCustomer(chain);
    const payment = await customer.sign();
    evm.set({ blockMs: 2000, baseFeeGwei: '0.03' });
    expect((await settle(chain, payment)).state).toBe('settled');
    expect(broadcasts().at(-1).maxFeePerGas).toBeGreaterThan(broadcasts()[0].maxFeePerGas);
    for (const { gas, maxFeePerGas } of broadcasts())
      expect(Number(gas * maxFeePerGas) * 3000e-18).toBeLessThanOrEqual(0.02);

    evm.set({ blockMs: 2000, baseFeeGwei: '0.5' });
    rig.clock.skip(11_000);
    evm.calls.length = 0;
    const outcome = await chain.send((await customer.sign()).payload);
    expect([outcome, broadcasts()]).toEqual([{ state: 'unknown', reason: expect.stringMatching(/network fee/) }, []]);
  });

  test('a payment that is not worth the fee holds up no other, and settles when fees fall', async () => {
    const customer = await rig.newCustomer(chain, { funds: 1000 * PRICE });
    const [small, large] = [await customer.sign(), await customer.sign(45 * PRICE)];
    evm.set({ blockMs: 2000, baseFeeGwei: '0.2' });
    expect((await chain.send(small.payload)).state).toBe('unknown');
    expect(evm.pool.size).toBe(1);
    expect((await settle(chain, large)).state).toBe('settled');
    expect(await customer.earned()).toBe(45 * PRICE);
    evm.set({ blockMs: 2000 });
    rig.clock.skip(11_000);
    expect((await settle(chain, small)).state).toBe('settled');
    expect(await customer.earned()).toBe(46 * PRICE);
  });

  test('a flashblock receipt is not a settlement', async () => {
    const customer = await rig.newCustomer(chain);
    const { payload, position } = await customer.sign();
    evm.set({ blockMs: 50_000, flashblocks: true });
    const { state, transaction } = await chain.send(payload);
    expect(await chain.client.getTransactionReceipt({ hash: transaction })).toMatchObject({ status: 'success' });
    expect([state, await chain.lookUp(payload, position, transaction)]).toEqual(['unknown', { state: 'open' }]);
    rig.clock.skip(30_000);
    expect((await chain.send(payload)).state).toBe('settled');
  });

  test('a settlement that a reorganisation lost is sent again under the same hash', async () => {
    const customer = await rig.newCustomer(chain);
    const { payload, position } = await customer.sign();
    const settled = await chain.send(payload);
    await evm.reorganise(3, true);
    expect(await customer.earned()).toBe(0);
    rig.clock.skip(16_000);
    await chain.upkeep();
    expect([await chain.lookUp(payload, position), await customer.earned()]).toEqual([settled, PRICE]);
  });

  test.each([5, 10])('a payment is found although a search may span only %i blocks', async (logRange) => {
    const customer = await rig.newCustomer(chain);
    const { payload, position } = await customer.sign();
    const settled = await chain.send(payload);
    evm.set({ blockMs: 2000, logRange });
    rig.clock.skip(50_000);
    const restarted = await rig.open('evm');
    expect(await restarted.lookUp(payload, position)).toEqual(settled);
    evm.calls.length = 0;
    await restarted.lookUp(payload, position);
    const spans = evm.calls
      .filter(({ method }) => method === 'eth_getLogs')
      .map(({ params: [range] }) => range.toBlock - range.fromBlock + 1);
    expect(Math.max(...spans)).toBe(logRange);
  });

  test('a purpose is sent once, and its receipt outlasts a restart and pruning', async () => {
    const { address } = await chain.newKey();
    const mint = (node) =>
      node.operator.transact(
        chain.tokens[0].asset,
        encodeFunctionData({ abi: MINT, args: [address, 7n] }),
        'mint once',
      );
    const other = await rig.open('evm');
    evm.set({ dropRate: 1 });
    await expect(mint(chain)).rejects.toMatchObject({ code: 'chain_unavailable' });
    evm.set({ blockMs: 2000 });
    const [receipt, same] = await Promise.all([mint(chain), mint(other)]);
    expect([same, receipt.logs.length]).toEqual([receipt, 1]);

    evm.set();
    await chain.writeMemo('an old memo');
    rig.clock.skip(3_600_000);
    await chain.writeMemo('a new memo');
    rig.clock.skip(16_000);
    await chain.upkeep();
    expect(await rig.db.selectFrom('operatorTransactions').select('nonce').execute()).toHaveLength(2);
    const restarted = await rig.open('evm');
    evm.calls.length = 0;
    expect([await mint(restarted), methodsOf(evm), await evm.balanceOf(address)]).toEqual([receipt, [], 7]);
  });

  test('a gateway that repeats a broadcast does not make a purpose land twice', async () => {
    const { address } = await chain.newKey();
    const data = encodeFunctionData({ abi: MINT, args: [address, 7n] });
    evm.set({ sendsTwice: true });
    await chain.operator.transact(chain.tokens[0].asset, data, 'repeated by the gateway');
    expect([await evm.balanceOf(address), broadcasts().length]).toEqual([7, 1]);
  });

  test('a purpose that was cancelled is sent anew, and a caller who learns of that late leaves it alone', async () => {
    const { address } = await chain.newKey();
    const data = encodeFunctionData({ abi: MINT, args: [address, 7n] });
    const mint = () => chain.operator.transact(chain.tokens[0].asset, data, 'cancelled once');
    evm.set({ dropRate: 1 });
    await expect(mint()).rejects.toThrow(/has not confirmed/);
    const cancelled = await chain.operator.sender.find('cancelled once');
    evm.set();
    rig.clock.skip(121_000);
    await expect(mint()).rejects.toThrow(/did not take the transaction/);
    const receipt = await mint();
    await chain.operator.sender.release(cancelled);
    expect([await mint(), await evm.balanceOf(address)]).toEqual([receipt, 7]);
  });

  test('the crumb that credit leaves of a minute is sent, although its fee is above it', async () => {
    const customer = await rig.newCustomer(chain);
    expect((await chain.send((await customer.sign(100)).payload)).state).toBe('settled');
  });

  describe('a smart wallet', () => {
    test('pays before it is deployed, and after', async () => {
      const signer = await newSmartWallet(evm);
      const customer = await rig.newCustomer(chain, { signer });
      const payments = [await customer.sign(), await customer.sign()];
      signer.isDeployed = true;
      const plain = await customer.sign();
      expect(await chain.verify(plain.payload)).toMatchObject({ reason: 'invalid_signature' });
      for (const { payload } of [...payments, plain]) {
        expect([await chain.verify(payload), (await chain.send(payload)).state]).toEqual([null, 'settled']);
      }
      expect(await customer.earned()).toBe(3 * PRICE);
    });

    test('is deployed only through a known factory, and only with its payment', async () => {
      const factory = `0x${'fa'.repeat(20)}`;
      const signer = await newSmartWallet(evm, { factory });
      const { payload } = await (await rig.newCustomer(chain, { signer, funds: 0 })).sign();
      expect((await chain.verify(payload)).reason).toContain(`does not deploy wallets of the factory 0x`);
      const willing = await rig.open('evm', { walletFactories: [factory] });
      expect(await willing.send(payload)).toMatchObject({ state: 'refused', insufficientFunds: true });
      expect(broadcasts()).toEqual([]);
      await evm.give(signer.address, PRICE);
      expect((await willing.send(payload)).state).toBe('settled');
    });

    test("that would burn the operator's gas is refused unsent", async () => {
      const signer = await newSmartWallet(evm, { work: 1_500_000n });
      const { payload } = await (await rig.newCustomer(chain, { signer })).sign();
      expect(await chain.send(payload)).toMatchObject({
        state: 'refused',
        reason: expect.stringMatching(/too_costly/),
      });
      expect(broadcasts()).toEqual([]);
    });

    test('signs a message, deployed or not, and a node that fails says nothing of it', async () => {
      const signer = await newSmartWallet(evm);
      const verify = async (text) =>
        chain.verifyMessage(signer.address, text, hexToBytes(await signer.signMessage({ message: 'hello' })));
      expect([await verify('hello'), await verify('other')]).toEqual([true, false]);
      await chain.send((await (await rig.newCustomer(chain, { signer })).sign()).payload);
      signer.isDeployed = true;
      expect([await verify('hello'), await verify('other')]).toEqual([true, false]);
      evm.set({ failRate: 1 });
      await expect(verify('hello')).rejects.toMatchObject({ code: 'chain_unavailable' });
    });
  });
});
