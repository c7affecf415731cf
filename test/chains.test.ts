import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import { newCommerce, noChains, PRICE, shopOf, signMinute, stockPayer } from './support/chains.ts';
import { FAILURE_NAMES, ROUGH } from './support/rough-network/index.ts';
import { methodsOf, settle, startRig } from './support/rough-network/rig.ts';

// What holds on both chains, whatever their nodes do. The networks carry the main networks' ids, so fees count.

const UNAVAILABLE = { code: 'chain_unavailable', message: expect.not.stringContaining('api-key') };
let rig;

describe.skipIf(noChains).each(['evm', 'solana'])('on %s', (family) => {
  const isEvm = family === 'evm';
  let network;
  let chain;

  beforeAll(async () => {
    rig ??= await startRig({ mainnet: true });
    network = rig[family];
    chain = await rig.open(family);
  });

  afterEach(async () => {
    rig.calm();
    await network.setGas('1');
  });

  test.each(FAILURE_NAMES)("a node's trouble is no verdict: %s", async (failure) => {
    const customer = await rig.newCustomer(chain);
    const payment = await customer.sign();
    network.set({ failRate: 1, failures: [failure] });
    await expect(chain.verify(payment.payload)).rejects.toMatchObject(UNAVAILABLE);
    await expect(chain.balanceOf(customer.address, chain.tokens[0].asset)).rejects.toMatchObject(UNAVAILABLE);
    const { payload, position } = await customer.sign();
    expect((await chain.send(payload)).state).toBe('unknown');
    await expect(chain.lookUp(payload, position)).rejects.toMatchObject(UNAVAILABLE);
    network.set();
    expect((await settle(chain, { payload, position })).state).toBe('settled');
    expect(await customer.earned()).toBe(PRICE);
  });

  test('a second URL takes over, and the first is left alone for a while', async () => {
    const backup = await network.addProvider();
    const both = await rig.open(family, { rpcUrls: [network.url, backup.url] });
    const customer = await rig.newCustomer(both);
    const { payload } = await customer.sign();
    network.set({ failRate: 1, failures: ['bad gateway'] });
    network.calls.length = 0;
    expect([await both.verify(payload), (await both.send(payload)).state]).toEqual([null, 'settled']);
    expect(network.calls).toHaveLength(1);
  });

  test('a replica that lags refuses no good payment, and a bad one is still refused', async () => {
    network.set(isEvm ? { blockMs: 2000, lagBlocks: 3, lagRate: 0.7 } : { lagSlots: 5 });
    const [customer, pauper] = [await rig.newCustomer(chain), await rig.newCustomer(chain, { funds: PRICE - 1 })];
    rig.clock.skip(4000);
    const payment = await customer.sign();
    expect(await chain.verify(payment.payload)).toBeNull();
    expect((await settle(chain, payment)).state).toBe('settled');
    network.set();
    expect(await chain.verify((await pauper.sign()).payload)).toMatchObject({ insufficientFunds: true });
  });

  test.each(['a stock client', 'a managed wallet'])('a minute paid by %s takes at most 8 calls', async (who) => {
    const commerce = await newCommerce(rig.db, { kind: 'public', [family]: network.settings }, { clock: rig.clock });
    const { signer, payTo } = await rig.newCustomer(chain);
    const payer = await stockPayer(family, rig.solana.rpcUrl, 'USDC', signer);
    const shop = shopOf(commerce, { price: { usd: '0.02' }, payTo: { [family]: payTo } });
    const isManaged = who === 'a managed wallet';
    await network.give((await commerce.wallets.describe(who)).balances[0].address, 100 * PRICE);
    const bill = await (isManaged ? shop.withWallet(who) : shop.withPayer(payer));
    await bill.beginMinute(0);
    network.set(isEvm ? { blockMs: 2000, flashblocks: true } : { confirmMs: 800 });
    for (let minute = 1; minute <= 4; minute++) {
      // The server reads the status every 30 s, whether or not anyone pays.
      rig.clock.skip(31_000);
      await network.setGas(String(minute + 1));
      await expect.poll(async () => Number((await commerce.chains[0].status()).gas.balance)).toBe(minute + 1);
      // Each minute begins at another point between two blocks.
      rig.clock.skip(10_000 + minute * 500);
      network.calls.length = 0;
      await bill.announce(minute);
      if (!isManaged) await bill.pay(minute, Date.now(), await signMinute(bill, payer, minute), '');
      expect((await bill.beginMinute(minute)).state).toBe('paid');
      expect(await commerce.chains[0].readFee(bill.events.at(-1).transaction)).toBeGreaterThan(0n);
      if (process.env.SHOW_CALLS) console.log(family, who, network.calls.length, methodsOf(network).join(' '));
      expect(network.calls.length, methodsOf(network).join(' ')).toBeLessThanOrEqual(8);
    }
    await bill.close();
  });

  test('a transaction that was dropped is broadcast again', async () => {
    const customer = await rig.newCustomer(chain);
    const { payload } = await customer.sign();
    network.set({ dropRate: 1 });
    network.calls.length = 0;
    const sending = chain.send(payload);
    await expect
      .poll(() => methodsOf(network).some((method) => /Receipt|Statuses/.test(method)), { interval: 1 })
      .toBe(true);
    network.set();
    const outcome = await sending;
    expect((outcome.state === 'unknown' ? await chain.send(payload) : outcome).state).toBe('settled');
    expect(methodsOf(network).filter((method) => /send/.test(method)).length).toBeGreaterThan(1);
    expect(await customer.earned()).toBe(PRICE);
  });

  test('payments on a bad day each move their money once', async () => {
    const customer = await rig.newCustomer(chain);
    network.set({ ...ROUGH[family], failStreak: 3 });
    const outcomes = [];
    for (let round = 0; round < 3; round++) {
      const payments = [await customer.sign(), await customer.sign(), await customer.sign()];
      outcomes.push(...(await Promise.all(payments.map((payment) => settle(chain, payment)))));
    }
    expect(outcomes.map(({ state }) => state)).toEqual(Array(9).fill('settled'));
    await rig.clock.sleep(6000);
    expect(await customer.earned()).toBe(9 * PRICE);
  });

  test('gas is warned of early, and named as the cause when it is out', async () => {
    const customer = await rig.newCustomer(chain);
    await expect.poll(() => chain.status()).toMatchObject({ obstacle: null, gas: { balance: '1.00', warning: null } });
    await network.setGas(isEvm ? '0.0004' : '0.006');
    rig.clock.skip(31_000);
    await expect.poll(async () => (await chain.status()).gas.warning).not.toBeNull();
    const { obstacle, gas } = await chain.status();
    expect([obstacle, gas.warning]).toEqual([null, expect.stringContaining(`to ${gas.address}`)]);

    await network.setGas('0');
    const payment = await customer.sign();
    expect(await chain.send(payment.payload)).toEqual({
      state: 'unknown',
      reason: expect.stringMatching(/run out of/),
    });
    await expect.poll(async () => (await chain.status()).obstacle?.cause).toBe('out_of_gas');
    await network.setGas('1');
    rig.clock.skip(5000);
    await expect.poll(async () => (await chain.status()).obstacle).toBeNull();
    expect((await settle(chain, payment)).state).toBe('settled');
  });

  test('the status names a node that is down, and a fee above what a payment earns', async () => {
    const { feeUsd } = await chain.status();
    expect(feeUsd).toBeGreaterThan(1000n);
    expect((await chain.status(feeUsd)).obstacle).toBeNull();
    expect((await chain.status(feeUsd - 1n)).obstacle.cause).toBe('fee_too_high');
    network.set({ failRate: 1 });
    rig.clock.skip(31_000);
    await expect.poll(async () => (await chain.status()).obstacle?.cause).toBe('node_down');
    network.set();
    rig.clock.skip(5000);
    await expect.poll(async () => (await chain.status()).obstacle).toBeNull();
  });

  test('transfers are listed once each, payments with their ids', async () => {
    const customer = await rig.newCustomer(chain);
    rig.clock.skip(3000);
    const since = rig.clock.now() - 1500;
    const made = [];
    for (let count = 0; count < 11; count++) {
      const { payload } = await customer.sign(PRICE + count);
      const { transaction } = await chain.send(payload);
      const { id: paymentId, payer } = chain.read(payload);
      made.push({ transaction, paymentId, payer, payTo: customer.payTo, amount: String(PRICE + count) });
    }
    await network.give(customer.payTo, 99_999);
    network.set({ logRange: 5, hasV1: true });
    const listed = [];
    let page;
    do {
      page = await chain.listTransfers({ addresses: [customer.payTo, customer.address], since, cursor: page?.cursor });
      listed.push(...page.transfers);
    } while (page.cursor);
    listed.sort((one, other) => one.amount - other.amount);
    expect(listed).toMatchObject([...made, { amount: '99999', payTo: customer.payTo, paymentId: null }]);
    expect(page.isCutShort).toBe(false);

    network.set({ logRange: 5, historyBlocks: 2, historyMs: 1000 });
    do page = await chain.listTransfers({ addresses: [customer.payTo], since, cursor: page.cursor ?? undefined });
    while (page.cursor);
    expect(page.isCutShort).toBe(true);
  });

  test('a settled payment that a node has pruned is not called dead, and an unsent one is', async () => {
    const customer = await rig.newCustomer(chain);
    const [sent, unsent] = [await customer.sign(), await customer.sign()];
    const { transaction } = await chain.send(sent.payload);
    expect(await chain.lookUp(unsent.payload, unsent.position)).toEqual({ state: 'open' });
    for (let blocks = 0; blocks < 4; blocks++) await network.give(customer.address, 1);
    rig.clock.skip(700_000);
    network.set({ historyBlocks: 1, historyMs: 60_000 });
    const pruned = await chain.lookUp(sent.payload, sent.position, transaction).catch((error) => error);
    expect(pruned.state ?? pruned.code).toBe(isEvm ? 'chain_unavailable' : 'open');

    const archive = await network.addProvider();
    const both = await rig.open(family, { rpcUrls: [network.url, archive.url] });
    expect(await both.lookUp(sent.payload, sent.position)).toEqual({ state: 'settled', transaction });
    expect(await both.lookUp(unsent.payload, unsent.position)).toEqual({ state: 'dead' });
  });
});
