import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { newCommerce, noChains, PRICE, shopOf, signMinute, stockPayer, THREE_PRICE } from './support/chains.ts';
import { newDatabase } from './support/databases.ts';
import { openRoughCommerce } from './support/rough-network/rough-commerce.ts';

let db;
let commerce;

const decode = (header) => JSON.parse(atob(header));
const refusal = (code) => expect.objectContaining({ code });

describe.skipIf(noChains)('payments on the local chains', () => {
  beforeAll(async () => {
    db = await newDatabase();
    commerce = await newCommerce(db, { kind: 'local' });
  });

  test('one challenge offers USDC on both chains and $THREE at its own price', async () => {
    const { x402Version, accepts } = await shopOf(commerce).challenge({ prepayMinutes: 3 });
    expect(x402Version).toBe(2);
    expect(accepts.map(({ network, amount }) => [network.split(':')[0], Number(amount)])).toEqual([
      ['eip155', 3 * PRICE],
      ['solana', 3 * PRICE],
      ['solana', 3 * THREE_PRICE],
    ]);
  });

  test('an asset or network that is not offered is refused by name', async () => {
    const shop = shopOf(commerce, { price: { usd: '0.02' } });
    await expect(shop.verify(undefined, { asset: 'THREE' })).rejects.toThrow(/^asset: this agent takes USDC on/);
    await expect(shop.verify(undefined, { network: 'eip155:1' })).rejects.toThrow(/^network: /);
  });

  test('a payer is asked to sign for as long as the session may queue', async () => {
    const { accepts } = await shopOf(commerce).challenge({ queueTimeoutS: 600 });
    expect(accepts[0].maxTimeoutSeconds).toBe(720);
  });

  test('an EVM payer can sign minutes ahead and leave', async () => {
    const payer = await stockPayer('evm');
    await commerce.faucet(payer.address);
    const bill = await shopOf(commerce).withPayer(payer);
    await bill.beginMinute(0);
    for (const index of [3, 1, 2]) {
      const beginsAt = Date.now() + index * 3_600_000;
      expect(await bill.pay(index, beginsAt, await signMinute(bill, payer, index, beginsAt), '')).toBe('held');
    }
    for (const index of [1, 2, 3]) expect((await bill.beginMinute(index)).state).toBe('paid');
    const forEver = await signMinute(bill, payer, 4, Date.now() + 100 * 3_600_000);
    await expect(bill.pay(4, Date.now(), forEver, '')).rejects.toThrow(/must expire within 48 hours/);
  });

  test('the faucet refuses what is no address, and a wallet is funded once', async () => {
    await expect(commerce.faucet('0x1234')).rejects.toThrow(/^address: /);
    await expect(commerce.faucet('0x036cbD53842c5426634e7929541eC2318f3dCF7e')).rejects.toThrow(/typing error/);
    await Promise.all([commerce.fundForTesting('once'), commerce.fundForTesting('once')]);
    const { testMoney, balances } = await commerce.wallets.describe('once');
    expect([testMoney, ...balances.map(({ amount }) => amount)]).toEqual([
      true,
      '100000000',
      '100000000',
      '100000000000',
    ]);
  });

  test.each([0, 1])("the operator's key writes a memo on chain %i", async (index) => {
    const transaction = await commerce.chains[index].writeMemo('receipt abc');
    const [url, method, expected] = [
      [commerce.localChain.rpcUrl, 'eth_getTransactionByHash', Buffer.from('receipt abc').toString('hex')],
      [commerce.localSolana.rpcUrl, 'getTransaction', 'receipt abc'],
    ][index];
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: [transaction] });
    expect(await (await fetch(url, { method: 'POST', body })).text()).toContain(expected);
  });

  test('the ledger check passes, and names a payment or a credit that the chain does not back', async () => {
    const [shop, payer] = [shopOf(commerce), await stockPayer('evm')];
    await commerce.faucet(payer.address);
    const bill = await shop.withPayer(payer, { prepayMinutes: 2 });
    await bill.beginMinute(0);
    await bill.close();
    expect(await commerce.checkLedger()).toMatchObject({ ok: true, problems: [] });

    await db.updateTable('payments').set({ amount: '50000' }).where('payer', '=', payer.address).execute();
    const { ok, problems } = await commerce.checkLedger();
    expect([ok, ...problems]).toEqual([
      false,
      expect.stringMatching(/has a credit of 20000 .* payments less minutes are 30000/),
      expect.stringMatching(/has 1 payment\(s\) of 50000 .* shows 0/),
    ]);
  });
});

// The rough network comes after the local chains, because its clock cannot be put back.
describe.skipIf(noChains).each(['local chains', 'rough network'])('the payment suite on the %s', (where) => {
  beforeAll(async () => {
    if (where === 'local chains') commerce = await newCommerce(await newDatabase(), { kind: 'local' });
    else commerce = await openRoughCommerce(await newDatabase(), Number(process.env.ROUGH_SEED ?? 1));
  });

  afterAll(async () => {
    expect(await commerce.checkLedger()).toMatchObject({ ok: true, problems: [] });
  });

  describe.each([
    { family: 'evm', symbol: 'USDC', price: PRICE },
    { family: 'solana', symbol: 'USDC', price: PRICE },
    { family: 'solana', symbol: 'THREE', price: THREE_PRICE },
  ])('$symbol on $family', ({ family, symbol, price }) => {
    const chain = () => commerce.chains.find((candidate) => candidate.family === family);
    const asset = () => chain().tokens.find((token) => token.symbol === symbol).asset;
    const balanceOf = async (address) =>
      Number(await (commerce.trueBalanceOf?.(family, address, asset()) ?? chain().balanceOf(address, asset())));
    const isWait = (state) => where === 'rough network' && ['unknown', 'delayed'].includes(state);
    const statesOf = (bill) => bill.states().filter((state) => !isWait(state));
    const terms = (more?) => ({ network: chain().network, asset: symbol, ...more });
    const addressOf = async (ownerId) =>
      (await commerce.wallets.describe(ownerId)).balances.find((balance) => balance.asset === asset()).address;
    const earned = async (shop) => balanceOf(await addressOf(shop.listing.agentId));

    async function newPayer(funded = true) {
      const payer = await stockPayer(family, commerce.localSolana.rpcUrl, symbol);
      if (funded) await commerce.faucet(payer.address);
      return payer;
    }

    async function newOwner() {
      const ownerId = randomUUID();
      await commerce.faucet(await addressOf(ownerId));
      return ownerId;
    }

    test('a stock client pays each minute, and both balances move by exactly the payments', async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      const before = await balanceOf(payer.address);
      const bill = await shop.withPayer(payer);
      expect(await earned(shop)).toBe(0);
      const first = await bill.beginMinute(0);
      expect(decode(first.settlement)).toMatchObject({ success: true, payer: payer.address });
      expect(await bill.beginMinute(0)).toEqual(first);

      await bill.announce(1);
      const header = await signMinute(bill, payer, 1);
      expect(await bill.pay(1, Date.now(), header, '')).toBe('held');
      expect(await bill.pay(1, Date.now(), undefined, '')).toBe('held');
      expect(await earned(shop)).toBe(price);
      await bill.beginMinute(1);
      expect(await bill.pay(1, Date.now(), header, '')).toBe('settled');
      await expect(bill.pay(2, Date.now(), header, '')).rejects.toEqual(refusal('payment_used'));
      expect((await bill.beginMinute(2)).state).toBe('unpaid');

      const statement = await bill.close();
      expect(statesOf(bill)).toEqual(['settled', 'due', 'held', 'settled', 'failed']);
      expect(statement).toMatchObject({
        minutesBilled: 2,
        charged: String(2 * price),
        creditUsed: '0',
        creditLeft: '0',
      });
      expect([before - (await balanceOf(payer.address)), await earned(shop)]).toEqual([2 * price, 2 * price]);
      for (const payment of statement.payments) {
        expect(await chain().countTransfers(payment.transaction, payment)).toBe(1);
        expect(await chain().countTransfers(payment.transaction, { ...payment, amount: '1' })).toBe(0);
      }
      expect(await bill.close()).toEqual(statement);
    });

    test('a failed start, and a minute that never begins, cost nothing', async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      expect(await (await shop.withPayer(payer)).close(true)).toMatchObject({
        charged: '0',
        creditLeft: '0',
        payments: [],
      });
      const bill = await shop.withPayer(payer);
      await bill.beginMinute(0);
      await bill.pay(1, Date.now(), await signMinute(bill, payer, 1), '');
      expect((await bill.close()).payments).toHaveLength(1);
      expect((await bill.beginMinute(1)).state).toBe('unpaid');
      expect(await earned(shop)).toBe(price);
    });

    test("prepaid minutes are the session's own until it ends, and then credit", async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      const prepaid = await shop.withPayer(payer, { prepayMinutes: 4 });
      await prepaid.beginMinute(0);
      expect(await prepaid.pay(3, Date.now(), undefined, '')).toBe('held');
      const beside = await shop.withPayer(payer);
      await beside.beginMinute(0);
      expect((await beside.beginMinute(1)).state).toBe('unpaid');
      await prepaid.beginMinute(1);
      expect((await prepaid.close()).creditLeft).toBe(String(2 * price));

      const next = await shop.withPayer(payer);
      expect([await next.beginMinute(0), await next.beginMinute(1)]).toEqual([{ state: 'paid' }, { state: 'paid' }]);
      expect(await next.close()).toMatchObject({ creditUsed: String(2 * price), creditLeft: '0', payments: [] });
      expect(await earned(shop)).toBe(5 * price);
    });

    test('a managed wallet pays by itself, and a minute that we cut short comes back as credit', async () => {
      const [shop, ownerId] = [shopOf(commerce), await newOwner()];
      const bill = await shop.withWallet(ownerId, terms());
      await bill.beginMinute(0);
      await Promise.all([bill.beginMinute(1), bill.beginMinute(1)]);
      await expect(bill.pay(2, Date.now(), undefined, '')).rejects.toEqual(refusal('conflict'));
      const statement = await bill.close(true);
      expect(statement).toMatchObject({ minutesBilled: 1, creditLeft: String(price), currency: { symbol } });
      expect(await bill.close(true)).toEqual(statement);

      const next = await shop.withWallet(ownerId, terms({ prepayMinutes: 3 }));
      await next.beginMinute(0);
      expect((await next.close()).payments.map(({ amount }) => Number(amount))).toEqual([2 * price]);
      expect((await commerce.wallets.caps(ownerId)).spentTodayUsd).toBe('0.08');
    });

    test('one header sent three times at once, in any spelling, buys one session', async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      const header = await payer.sign(await shop.challenge());
      const respelled = decode(header);
      const { authorization } = respelled.payload;
      if (authorization) authorization.nonce = `0x${authorization.nonce.slice(2).toUpperCase()}`;
      const headers = [header, header, btoa(JSON.stringify(respelled, null, 1))];
      const results = await Promise.allSettled(headers.map((text) => shop.withHeader(text)));
      expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['payment_used', 'payment_used', undefined]);
      await results.find(({ value }) => value).value.beginMinute(0);
      expect((await shop.verify(header)).payment.used).toBe(true);
      expect(await earned(shop)).toBe(price);
    });

    test('a payment on other terms than ours gets a new challenge that says why', async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      const challenge = await shop.challenge();
      const signFor = (change) =>
        payer.sign({ ...challenge, accepts: challenge.accepts.map((offer) => ({ ...offer, ...change })) });
      const honest = decode(await signFor({}));
      const disguised = async (change) =>
        btoa(JSON.stringify({ ...honest, payload: decode(await signFor(change)).payload }));
      const headers = [
        'not base64 JSON',
        'A'.repeat(20_000),
        btoa(JSON.stringify({ ...honest, x402Version: 1 })),
        btoa(JSON.stringify({ ...honest, payload: { transaction: 'AAAA' } })),
        await signFor({ amount: '1' }),
        await disguised({ amount: '1' }),
        await disguised({ payTo: payer.address }),
      ];
      for (const header of headers) {
        const error = await shop.verify(header).catch((thrown) => thrown);
        expect(error).toMatchObject({ code: 'payment_invalid', detail: { challenge: { error: error.message } } });
      }
      await expect(shop.withPayer(await newPayer(false))).rejects.toEqual(refusal('insufficient_funds'));
      await expect(shop.withWallet(randomUUID(), terms())).rejects.toThrow(/holds 0.00 .* send some to/);
    });

    test('a later minute must come from the same payer, and outlast its wait', async () => {
      const [shop, payer] = [shopOf(commerce), await newPayer()];
      const bill = await shop.withPayer(payer);
      await bill.beginMinute(0);
      const strangers = await signMinute(bill, await newPayer(), 1);
      await expect(bill.pay(1, Date.now(), strangers, '')).rejects.toEqual(refusal('forbidden'));
      const early = await signMinute(bill, payer, 9);
      await expect(bill.pay(9, Date.now() + 9 * 60_000, early, '')).rejects.toThrow(/would expire before/);
    });

    test('a low balance raises an event before the stop', async () => {
      const [shop, ownerId, elsewhere] = [shopOf(commerce), await newOwner(), await newPayer()];
      const amount = String((await balanceOf(await addressOf(ownerId))) - 2 * price);
      await commerce.wallets.withdraw(ownerId, 'most', { to: elsewhere.address, asset: symbol, amount });
      const bill = await shop.withWallet(ownerId, terms());
      await bill.beginMinute(0);
      await bill.announce(1);
      await bill.beginMinute(1);
      expect((await bill.beginMinute(2)).state).toBe('unpaid');
      expect(statesOf(bill)).toEqual(['settled', 'due', 'low_balance', 'settled', 'failed']);
    });

    test('a wallet emptied between verifying and settling is refused at once', async () => {
      const [shop, ownerId, elsewhere] = [shopOf(commerce), await newOwner(), await newPayer()];
      const bill = await shop.withWallet(ownerId, terms());
      const amount = String(await balanceOf(await addressOf(ownerId)));
      await commerce.wallets.withdraw(ownerId, 'all', { to: elsewhere.address, asset: symbol, amount });
      expect(await bill.beginMinute(0)).toMatchObject({
        state: 'refused',
        message: expect.stringMatching(/insufficient/),
      });
      expect(await bill.close()).toMatchObject({ minutesBilled: 0, payments: [] });
    });

    test('a withdrawal is sent once, however often it is asked for, frozen or not', async () => {
      const [ownerId, { address: to }] = [await newOwner(), await newPayer()];
      await commerce.wallets.setCaps(ownerId, { frozen: true, perDayUsd: '0' });
      const before = await balanceOf(to);
      const amount = symbol === 'USDC' ? '700000' : '70000000';
      const withdraw = (key, change?) =>
        commerce.wallets.withdraw(ownerId, key, { to, asset: symbol, amount, ...change });
      await Promise.all([withdraw('rent'), withdraw('rent'), withdraw('rent')]);
      expect(await withdraw('rent')).toMatchObject({ state: 'settled', payTo: to, amount });
      expect((await balanceOf(to)) - before).toBe(Number(amount));
      await expect(withdraw('rent', { amount: `${amount}1` })).rejects.toEqual(refusal('idempotency_conflict'));
      await expect(withdraw('more', { amount: '9'.repeat(15) })).rejects.toThrow(/^amount: the wallet holds only/);
      await expect(withdraw('huge', { amount: '9'.repeat(30) })).rejects.toThrow(/^amount: the wallet holds only/);
      await expect(withdraw('typo', { to: `${to}0` })).rejects.toThrow(/^to: is not an address/);
      const nowhere = family === 'evm' ? `0x${'0'.repeat(40)}` : (await newPayer(false)).address;
      await expect(withdraw('lost', { to: nowhere })).rejects.toThrow(/^to: cannot receive/);
      expect(await commerce.wallets.withdrawals(ownerId)).toHaveLength(1);
    });
  });
});

test('with no chain a free agent still counts its minutes, and a priced one is refused', async () => {
  const none = await newCommerce(await newDatabase(), { kind: 'none' });
  const bill = await shopOf(none, { price: { usd: '0.00' } }).withWallet('account');
  await bill.beginMinute(0);
  await bill.beginMinute(1);
  expect(await bill.close()).toMatchObject({ minutesBilled: 2, charged: '0', currency: null, payments: [] });
  expect([none.faucet, none.localChain, bill.events]).toEqual([null, null, []]);
  await expect(shopOf(none).withWallet('account')).rejects.toEqual(refusal('chain_unavailable'));
});
