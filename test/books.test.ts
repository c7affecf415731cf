import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { beforeAll, describe, expect, test } from 'vitest';
import { ensureOwner } from '../src/accounts/accounts.ts';
import { newCommerce, noChains, PRICE, shopOf, stockPayer } from './support/chains.ts';
import { newDatabase } from './support/databases.ts';
import { startRoughNetwork } from './support/rough-network/index.ts';
import { leapingClock } from './support/rough-network/leaping-clock.ts';

const FAMILIES = ['evm', 'solana'];
const clock = leapingClock();
const atomic = (cell) => Math.round(Number(cell) * 1e6);
const total = (rows, column) => rows.reduce((sum, row) => sum + atomic(row[column]), 0);

async function openBooks(mainnet) {
  const [db, networks] = await Promise.all([newDatabase(), startRoughNetwork({ clock, mainnet })]);
  const settings = { kind: 'public', evm: networks.evm.settings, solana: networks.solana.settings };
  const commerce = await newCommerce(db, settings, { clock });
  async function newOwner(family, funds = 50 * PRICE) {
    const id = randomUUID();
    const { balances } = await commerce.wallets.describe(id);
    const { address } = balances.find(({ network }) => network === networks[family].network);
    await networks[family].give(address, funds);
    return { id, address };
  }
  return { db, networks, commerce, wallets: commerce.wallets, newOwner };
}

describe.skipIf(noChains)('the books, with real money', () => {
  let books;

  beforeAll(async () => {
    books = await openBooks(true);
  });

  test('a new wallet stops at $10 a day, until its owner lifts that cap', async () => {
    const { commerce, wallets, newOwner } = books;
    const { id } = await newOwner('evm', 30_000_000);
    const shop = shopOf(commerce, { price: { usd: '4' } });
    await wallets.setCaps(id, { perSessionUsd: '20' });
    const results = await Promise.allSettled([1, 2, 3].map(() => shop.withWallet(id)));
    expect(results.map(({ reason }) => reason?.code ?? 'ok').sort()).toEqual(['daily_exceeded', 'ok', 'ok']);
    expect((await wallets.caps(id)).perDayUsd).toBe('10.00');
    expect((await wallets.setCaps(id, { perDayUsd: null })).perDayUsd).toBe(null);
    const bills = [...results.flatMap(({ value }) => value ?? []), await shop.withWallet(id)];
    for (const bill of bills) await bill.close();
  });

  test.each(FAMILIES)('a withdrawal on %s has a minimum, which the wallet shows', async (family) => {
    const { networks, wallets, newOwner } = books;
    const [{ id, address }, { address: to }] = [await newOwner(family), await newOwner(family, 0)];
    const { minWithdrawal } = (await wallets.describe(id)).balances.find((balance) => balance.address === address);
    expect(Number(minWithdrawal)).toBeGreaterThanOrEqual(100_000);
    const withdraw = (amount) => wallets.withdraw(id, randomUUID(), { to, asset: 'USDC', amount: String(amount) });
    await expect(withdraw(minWithdrawal - 1)).rejects.toThrow(`at least ${minWithdrawal} (`);
    expect((await withdraw(minWithdrawal)).state).toBe('settled');
    expect(await networks[family].balanceOf(to)).toBe(Number(minWithdrawal));
  });

  test('after a crash, the wallet, the caps, the export and the earnings tell one story', async () => {
    const { commerce, wallets, newOwner } = books;
    const { id, address } = await newOwner('evm');
    const shop = shopOf(commerce, { price: { usd: '0.02' } });
    async function readAll() {
      const rows = parse(await text(wallets.spendCsv(id)), { columns: true, bom: true });
      const [{ earned, received, ...where }] = (await wallets.earnings(shop.listing.agentId)).earnings;
      expect(where).toMatchObject({ walletOf: shop.listing.agentId, symbol: 'USDC' });
      const { credits } = await wallets.describe(id);
      for (const credit of credits) expect(credit).toMatchObject({ payer: address, payTo: where.payTo });
      return {
        paid: [total(rows, 'usd'), atomic((await wallets.caps(id)).spentTodayUsd), Number(received)],
        spent: [total(rows, 'spend'), Number(earned), where.minutes * PRICE],
        credit: [total(rows, 'credit_change'), Number(credits[0]?.amount ?? 0)],
      };
    }
    const minutes = (paid, spent) => ({
      paid: Array(3).fill(paid * PRICE),
      spent: Array(3).fill(spent * PRICE),
      credit: Array(2).fill((paid - spent) * PRICE),
    });

    const crashed = await shop.withWallet(id, { prepayMinutes: 4 });
    for (const index of [0, 1]) await crashed.beginMinute(index);
    await crashed.close(true);
    expect(await readAll()).toEqual(minutes(4, 1));
    const next = await shop.withWallet(id);
    for (const index of [0, 1, 2, 3]) await next.beginMinute(index);
    await next.close();
    expect(await readAll()).toEqual(minutes(5, 5));
  });

  test("the owner's fees are all that the operator's keys lost, with anchors and rent", async () => {
    const { db, commerce, newOwner } = await openBooks(true);
    const owner = await ensureOwner(db);
    const readGas = async () => {
      clock.skip(61_000);
      return Promise.all(commerce.chains.map(async (chain) => Number((await chain.status()).gas.balance)));
    };
    const before = await readGas();
    for (const chain of commerce.chains) {
      await chain.writeMemo('An anchor');
      const bill = await shopOf(commerce, { price: { usd: '0.02' } }).withWallet((await newOwner(chain.family)).id);
      await bill.beginMinute(0);
    }
    await Promise.all([commerce.countFees(owner), commerce.countFees(owner)]);
    const after = await readGas();
    const { rows } = await commerce.usage(owner, 2);
    const feesIn = (unit) => rows.reduce((sum, row) => sum + (row.unit === unit ? Number(row.amount) : 0), 0);
    expect(feesIn('ETH') / 1e18).toBeCloseTo(before[0] - after[0], 12);
    expect(feesIn('SOL') / 1e9).toBeCloseTo(before[1] - after[1], 9);
    expect(feesIn('SOL')).toBeGreaterThan(2_000_000);
  });

  test('no trial payment is made', () => {
    expect(() => books.commerce.tryPayments('owner', shopOf(books.commerce).listing)).toThrow(/never made with real/);
  });
});

describe.skipIf(noChains)('the books, on test networks', () => {
  let books;

  beforeAll(async () => {
    books = await openBooks(false);
  });

  test('a trial payment stops at the step that fails, says what to do, and then goes through', async () => {
    const { commerce, networks } = books;
    const ownerId = randomUUID();
    const { listing } = shopOf(commerce);
    const lastSteps = async () => (await commerce.tryPayments(ownerId, listing)).map(({ steps }) => steps.at(-1));
    const failed = (name, note) => ({ name, state: 'failed', note: expect.stringMatching(note) });
    expect(await lastSteps()).toEqual(Array(2).fill(failed('payer', /Send test USDC to the owner's wallet/)));

    for (const { network, address, symbol } of (await commerce.wallets.describe(ownerId)).balances) {
      if (symbol === 'USDC') await networks[network.startsWith('eip') ? 'evm' : 'solana'].give(address, PRICE);
    }
    await networks.evm.setGas('0');
    clock.skip(61_000);
    expect(await lastSteps()).toMatchObject([failed('fees', /send .* ETH/), { name: 'on chain', state: 'ok' }]);
    await networks.evm.setGas('1');
    clock.skip(61_000);
    expect(await lastSteps()).toMatchObject(Array(2).fill({ name: 'on chain', state: 'ok' }));
    const { balances } = await commerce.wallets.describe(listing.agentId);
    expect(balances.map(({ amount }) => amount)).toEqual(['1000', '2000']);
  });

  test("one network's outage leaves the other's balance in the wallet, and is named in the challenge", async () => {
    const { commerce, networks } = books;
    const { id } = await books.newOwner('solana');
    networks.evm.set({ failRate: 1, failures: ['bad gateway'] });
    clock.skip(61_000);
    const message = expect.stringContaining('The node of Base Sepolia did not answer');
    expect(await commerce.wallets.describe(id)).toMatchObject({
      balances: [{ network: networks.solana.network }],
      unavailable: [{ network: networks.evm.network, message }],
    });
    await expect(shopOf(commerce).verify(undefined)).rejects.toMatchObject({ detail: { outages: [message] } });
    networks.evm.set();
    clock.skip(61_000);
    await expect.poll(async () => (await commerce.wallets.describe(id)).unavailable).toEqual([]);
  });

  test('the check finds the transfers that a restore lost, at the rate that it was given, and no deposit', async () => {
    const { db, commerce, networks, wallets, newOwner } = books;
    const shop = shopOf(commerce, { price: { usd: '0.02' } });
    const bills = [];
    const lost = [];
    for (const family of FAMILIES) {
      const [owner, payer] = [await newOwner(family), await stockPayer(family, networks.solana.rpcUrl)];
      await networks[family].give(payer.address, PRICE);
      const bill = await shop.withPayer(payer);
      await bill.beginMinute(0);
      bills.push(bill.id);
      const sent = await wallets.withdraw(owner.id, 'key', { to: payer.address, asset: 'USDC', amount: '5' });
      lost.push((await bill.close()).payments[0].transaction, sent.transaction);
    }
    networks.evm.set({ logRange: 5 });
    clock.skip(60_000);
    const check = () => commerce.checkLedger({ days: 1, rate: 2 });
    const [began, before] = [clock.now(), networks.solana.calls.length];
    expect(await check()).toMatchObject({ ok: true, problems: [] });
    expect((networks.solana.calls.length - before) / ((clock.now() - began) / 1000)).toBeLessThanOrEqual(2);

    await db.deleteFrom('minutes').where('sessionId', 'in', bills).execute();
    await db.deleteFrom('payments').where('transaction', 'in', lost).execute();
    await db.deleteFrom('bills').where('sessionId', 'in', bills).execute();
    const { ok, problems } = await check();
    expect(ok).toBe(false);
    expect(problems.map((problem) => /^The ledger lacks .*, in (\S+) on/.exec(problem)?.[1]).sort()).toEqual(
      lost.sort(),
    );
  });
});
