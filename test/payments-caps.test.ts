import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { movableClock, newCommerce, noChains, PRICE, shopOf, stockPayer } from './support/chains.ts';
import { newDatabase, noPostgres } from './support/databases.ts';

const codesOf = (results) => results.map(({ reason }) => reason?.code ?? 'ok');
const refusal = (code) => expect.objectContaining({ code });

describe.skipIf(noChains || noPostgres)('caps, on real Postgres', () => {
  const clock = movableClock();
  let commerce;
  let shop;

  beforeAll(async () => {
    commerce = await newCommerce(await newDatabase('postgres'), { kind: 'local' }, { clock });
    shop = shopOf(commerce);
  });

  async function ownerWith(caps) {
    const ownerId = randomUUID();
    await commerce.fundForTesting(ownerId);
    await commerce.wallets.setCaps(ownerId, caps);
    return ownerId;
  }

  test('of 24 racing hires in three currencies, exactly those that fit the daily cap get through', async () => {
    const ownerId = await ownerWith({ perDayUsd: '0.10' });
    const ways = [{}, { network: commerce.localSolana.network }, { asset: 'THREE' }];
    const results = await Promise.allSettled(
      Array.from({ length: 24 }, (_, n) => shop.withWallet(ownerId, ways[n % 3])),
    );
    expect(codesOf(results).sort()).toEqual([...Array(19).fill('daily_exceeded'), ...Array(5).fill('ok')]);
    expect((await commerce.wallets.caps(ownerId)).spentTodayUsd).toBe('0.10');

    const [released, ...bills] = results.flatMap(({ value }) => value ?? []);
    await released.close();
    bills.push(await shop.withWallet(ownerId));
    for (const bill of bills) expect((await bill.beginMinute(0)).state).toBe('paid');
    expect(await bills[0].beginMinute(1)).toEqual({
      state: 'capped',
      cap: 'daily_exceeded',
      message: expect.stringMatching(/cap of \$0.10/),
    });
  });

  test.each(['evm', 'solana'])('36 purchases at once on %s are each counted once', async (family) => {
    const payer = await stockPayer(family, commerce.localSolana.rpcUrl);
    await commerce.faucet(payer.address);
    const own = shopOf(commerce);
    const buy = async () => {
      const bill = await own.withPayer(payer);
      await bill.beginMinute(0);
      return bill.close();
    };
    const statements = await Promise.all(Array.from({ length: 36 }, buy));
    expect(statements.map(({ minutesBilled, payments }) => [minutesBilled, payments.length])).toEqual(
      Array(36).fill([1, 1]),
    );
    const { balances } = await commerce.wallets.describe(own.listing.agentId);
    expect(balances.reduce((sum, { amount }) => sum + Number(amount), 0)).toBe(36 * PRICE);
  });

  test('minutes that never began come back as credit, beside one that was cut short', async () => {
    const bill = await shop.withWallet(await ownerWith({}));
    for (const index of [0, 1, 2, 3]) await bill.beginMinute(index);
    const report = (event) => bill.events.push(event);
    const statement = await commerce.billing.closeBill(bill.id, { refundLastMinute: true, unservedMinutes: 2, report });
    expect(statement).toMatchObject({ minutesBilled: 1, creditLeft: String(3 * PRICE) });
    expect(bill.events.filter(({ state }) => state === 'refunded').map(({ minute }) => minute)).toEqual([1, 2, 3]);
  });

  test('racing sessions use one credit once', async () => {
    const ownerId = await ownerWith({});
    const first = await shop.withWallet(ownerId);
    await first.beginMinute(0);
    await first.close(true);
    const bills = await Promise.all(Array.from({ length: 6 }, () => shop.withWallet(ownerId)));
    await Promise.all(bills.map((bill) => bill.beginMinute(0)));
    expect(bills.flatMap((bill) => bill.states()).sort()).toEqual(['credit', ...Array(5).fill('settled')]);
  });

  test('a payment equal to its cap passes, and a $THREE minute counts at the USDC price', async () => {
    const ownerId = await ownerWith({ perPaymentUsd: '0.04' });
    await shop.withWallet(ownerId, { asset: 'THREE', prepayMinutes: 2 });
    await expect(shop.withWallet(ownerId, { asset: 'THREE', prepayMinutes: 3 })).rejects.toEqual(
      refusal('per_tx_exceeded'),
    );
    await commerce.wallets.setCaps(ownerId, { perPaymentUsd: null });
    await shop.withWallet(ownerId, { prepayMinutes: 3 });
  });

  test.each([
    ["the owner's cap", { perSessionUsd: '0.05' }, {}],
    ['maxSpendUsd', {}, { maxSpendUsd: '0.04' }],
  ])('a session stops at %s, with a warning first', async (_name, caps, terms) => {
    const ownerId = await ownerWith(caps);
    await expect(shop.withWallet(ownerId, { ...terms, prepayMinutes: 3 })).rejects.toEqual(
      refusal('session_cap_exceeded'),
    );
    const bill = await shop.withWallet(ownerId, terms);
    await bill.beginMinute(0);
    await bill.beginMinute(1);
    await bill.announce(2);
    expect(await bill.beginMinute(2)).toMatchObject({ state: 'capped', cap: 'session_cap_exceeded' });
    expect(bill.states()).toEqual(['settled', 'settled', 'near_cap', 'capped']);
  });

  test('a cap that is raised while a session runs lets its next minute begin, and one that is lowered does not', async () => {
    const bill = await shop.withWallet(await ownerWith({}), { maxSpendUsd: '0.02' });
    await bill.beginMinute(0);
    await bill.warnOfCap(1, 14);
    await commerce.billing.setCap(bill.id, '1');
    expect((await bill.beginMinute(1)).state).toBe('paid');
    await commerce.billing.setCap(bill.id, '0.01');
    expect((await bill.beginMinute(2)).state).toBe('capped');
    expect(bill.states()).toEqual(['settled', 'near_cap', 'settled', 'capped']);
    expect((await bill.close()).charged).toBe(String(2 * PRICE));
    await expect(commerce.billing.setCap(bill.id, '1')).rejects.toEqual(refusal('session_ended'));
  });

  test('a freeze blocks new sessions, and ends a prepaid one at its boundary with the rest as credit', async () => {
    const ownerId = await ownerWith({});
    const bill = await shop.withWallet(ownerId, { prepayMinutes: 3 });
    await bill.beginMinute(0);
    await commerce.wallets.setCaps(ownerId, { frozen: true });
    await expect(shop.withWallet(ownerId)).rejects.toEqual(refusal('wallet_frozen'));
    await expect(shop.verify(undefined, { accountId: ownerId })).rejects.toEqual(refusal('wallet_frozen'));
    expect(await bill.beginMinute(1)).toMatchObject({ state: 'capped', cap: 'wallet_frozen' });
    expect((await bill.close()).creditLeft).toBe(String(2 * PRICE));
  });

  test("an account's caps also hold when it pays over x402", async () => {
    const accountId = await ownerWith({ perDayUsd: '0.02' });
    const payer = await stockPayer('evm');
    await commerce.faucet(payer.address);
    await shop.withPayer(payer, { accountId });
    await expect(shop.withPayer(payer, { accountId })).rejects.toEqual(refusal('daily_exceeded'));
  });

  test("an agent hires another from its own wallet under its own caps, and stops with its account's freeze", async () => {
    const [accountId, agentId] = [await ownerWith({ perDayUsd: '0' }), await ownerWith({ perDayUsd: '0.02' })];
    await (await shop.withWallet(agentId, { accountId })).beginMinute(0);
    await expect(shop.withWallet(agentId, { accountId })).rejects.toEqual(refusal('daily_exceeded'));
    await commerce.wallets.setCaps(accountId, { frozen: true });
    await expect(shop.withWallet(agentId, { accountId })).rejects.toEqual(refusal('wallet_frozen'));
  });

  test('a wallet makes twenty withdrawals a day, however they race', async () => {
    const ownerId = await ownerWith({});
    const request = { to: (await stockPayer('evm')).address, asset: 'USDC', amount: '1' };
    const all = Array.from({ length: 22 }, (_, n) => commerce.wallets.withdraw(ownerId, `key ${n}`, request));
    expect(codesOf(await Promise.allSettled(all)).sort()).toEqual([
      ...Array(20).fill('ok'),
      'rate_limited',
      'rate_limited',
    ]);
    expect(await commerce.checkLedger()).toMatchObject({ ok: true, unresolved: [] });
  });

  // Last, because the chains' clock cannot be put back.
  test('the daily cap rolls', async () => {
    const ownerId = await ownerWith({ perDayUsd: '0.02' });
    await (await shop.withWallet(ownerId)).beginMinute(0);
    clock.skip(23 * 3_600_000);
    await expect(shop.withWallet(ownerId)).rejects.toEqual(refusal('daily_exceeded'));
    clock.skip(3_600_000);
    expect((await commerce.wallets.caps(ownerId)).spentTodayUsd).toBe('0.00');
    await shop.withWallet(ownerId);
  });
});
