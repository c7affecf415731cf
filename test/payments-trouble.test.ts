import { randomBytes, randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { AgentComputerError } from '../src/base/errors.ts';
import { silentLogger } from '../src/base/logger.ts';
import { createBilling } from '../src/commerce/ledger-billing.ts';
import { createWallets } from '../src/commerce/wallets.ts';
import { Sealer } from '../src/guard/sealer.ts';
import { noChains, PRICE, shopOf, signMinute, startChains, stockPayer } from './support/chains.ts';
import { newDatabase } from './support/databases.ts';

const NO_GAS = { cause: 'out_of_gas', message: 'The operator has run out of ETH.' };
const down = () => Promise.reject(new AgentComputerError('chain_unavailable', 'The node answers 429.'));
const lost = async () => ({ state: 'unknown', reason: 'lost' });
const blocked = async () => ({ obstacle: NO_GAS, feeUsd: 0n, gas: null });

describe.skipIf(noChains)('billing, when a chain misbehaves', () => {
  const sealer = new Sealer(randomBytes(32));
  let [db, locals] = [];

  beforeAll(async () => {
    [db, locals] = await Promise.all([newDatabase(), startChains()]);
  });

  /** Billing on the real local chains, with a clock of its own. A method that is put in `faults` replaces the chain's. */
  async function open(family = 'evm') {
    const [faults, local] = [{}, locals[family]];
    let skippedMs = 0;
    const clock = { now: () => Date.now() + skippedMs, skip: (ms) => (skippedMs += ms) };
    const faulty = new Proxy(local.chain, { get: (chain, name) => faults[name] ?? chain[name] });
    const chains = Object.values(locals).map(({ chain }) => (chain === local.chain ? faulty : chain));
    const context = { db, sealer, clock, chains, logger: silentLogger, testMoney: true, localChain: true };
    const [billing, wallets] = [createBilling, createWallets].map((create) => create({ ...context, minuteMs: 60_000 }));
    const { network } = local.chain;
    const [ownerId, payer] = [randomUUID(), await stockPayer(family, locals.solana.rpcUrl)];
    const { address } = (await wallets.describe(ownerId)).balances.find((balance) => balance.network === network);
    for (const each of [address, payer.address]) await local.give(each, 1000 * PRICE);
    const shop = shopOf({ billing }, { price: { usd: '0.02' } });
    const debits = async (of = address) => (1000 * PRICE - (await local.balanceOf(of))) / PRICE;
    const hire = (terms) => shop.withWallet(ownerId, { network, ...terms });
    return { faults, clock, billing, wallets, shop, ownerId, payer, network, debits, hire, chain: local.chain };
  }

  test('a network with an obstacle is not offered, and a hire on it is told the cause', async () => {
    const { faults, billing, shop, payer, hire } = await open();
    const header = await payer.sign(await shop.challenge());
    faults.status = blocked;
    const offered = [...(await billing.offers(shop.listing)), ...(await shop.challenge()).accepts];
    expect(offered.map(({ network }) => network)).toEqual(Array(2).fill(locals.solana.chain.network));
    const refusal = { code: 'chain_unavailable', message: expect.stringContaining(NO_GAS.message) };
    await expect(hire()).rejects.toMatchObject(refusal);
    await expect(shop.verify(header)).rejects.toMatchObject(refusal);
  });

  test.each([
    ['a node that is down', { balanceOf: down, position: down }, '429'],
    ['a lack of gas', { status: blocked }, NO_GAS.message],
    ['a node that fails as the payment is sent', { send: lost, lookUp: down }, 'does not answer'],
  ])('%s delays a funded minute, which is then paid once', async (_, given, cause) => {
    const { faults, clock, debits, hire } = await open();
    const bill = await hire();
    await bill.beginMinute(0);
    Object.assign(faults, given);
    const delayed = { state: 'delayed', message: expect.stringContaining(cause) };
    expect([await bill.beginMinute(1), await bill.beginMinute(1)]).toEqual([delayed, delayed]);
    for (const name of Object.keys(given)) delete faults[name];
    clock.skip(6000);
    expect((await bill.beginMinute(1)).state).toBe('paid');
    expect([bill.states(), await debits()]).toEqual([['settled', 'delayed', 'settled'], 2]);
  });

  test('an x402 payer whom the node turned away is asked again, and is not called unpaid', async () => {
    const { faults, shop, payer, debits } = await open();
    const bill = await shop.withPayer(payer);
    await bill.beginMinute(0);
    const header = await signMinute(bill, payer, 1);
    faults.verify = down;
    await expect(bill.pay(1, Date.now(), header, '')).rejects.toMatchObject({ code: 'chain_unavailable' });
    expect((await bill.beginMinute(1)).state).toBe('delayed');
    expect(bill.states()).toContain('due');
    delete faults.verify;
    await bill.pay(1, Date.now(), header, '');
    expect([(await bill.beginMinute(1)).state, await debits(payer.address)]).toEqual(['paid', 2]);
  });

  test('a new Solana payment replaces one that is held, and only the new one is sent', async () => {
    const { shop, payer, debits, chain } = await open('solana');
    const bill = await shop.withPayer(payer);
    await bill.beginMinute(0);
    const headers = [await signMinute(bill, payer, 1), await signMinute(bill, payer, 1)];
    for (const header of headers) expect(await bill.pay(1, Date.now(), header, '')).toBe('held');
    expect((await bill.beginMinute(1)).state).toBe('paid');
    const stateOf = (header) =>
      db
        .selectFrom('payments')
        .select('state')
        .where('id', '=', chain.read(JSON.parse(atob(header))).id)
        .executeTakeFirst();
    expect(await Promise.all(headers.map(stateOf))).toEqual([{ state: 'released' }, { state: 'settled' }]);
    expect(await debits(payer.address)).toBe(2);
  });

  test('payments whose look-ups keep failing hold up no other', async () => {
    const { faults, billing, hire, chain } = await open();
    const [bills, sent] = [[], []];
    faults.send = (payload) => sent.push(payload) && lost();
    for (let n = 0; n < 7; n++) {
      bills.push(await hire());
      await bills[n].beginMinute(0);
      await bills[n].close();
    }
    const idOf = (payload) => chain.read(payload).id;
    const last = sent.toSorted((a, b) => idOf(a).localeCompare(idOf(b))).at(-1);
    faults.lookUp = (payload, ...rest) => (idOf(payload) === idOf(last) ? chain.lookUp(payload, ...rest) : down());
    for (let round = 0; round < 4; round++) await billing.recover();
    await chain.send(last);
    await billing.recover();
    const states = await db.selectFrom('payments').select('state').where('id', 'in', sent.map(idOf)).execute();
    expect(states.map(({ state }) => state).sort()).toEqual([...Array(6).fill('pending'), 'settled']);
  });

  test.each([
    ['evm', 31],
    ['solana', 17],
  ])('a withdrawal that was lost on %s is sent again in the background', async (family, afterS) => {
    const { faults, clock, billing, wallets, ownerId, payer, debits } = await open(family);
    faults.send = lost;
    const request = { to: payer.address, asset: 'USDC', amount: String(250 * PRICE) };
    expect((await wallets.withdraw(ownerId, 'key', request)).state).toBe('pending');
    delete faults.send;
    clock.skip(afterS * 1000);
    await billing.recover();
    await billing.recover();
    expect(await debits()).toBe(250);
    expect((await wallets.withdraw(ownerId, 'key', request)).state).toBe('settled');
  });

  test('a computer may run on once for each later minute, as its payment is sent, and never for the first', async () => {
    const { faults, clock, hire } = await open();
    const [bill, ranOn] = [await hire(), []];
    const begin = (index) => bill.beginMinute(index, () => ranOn.push(index));
    for (const index of [0, 1]) await begin(index);
    faults.send = lost;
    for (let tries = 0; tries < 2; tries++, clock.skip(6000)) expect((await begin(2)).state).toBe('unknown');
    expect(ranOn).toEqual([1, 2]);
  });

  test('a hire pays no more than the price that it agreed to', async () => {
    const { shop, hire, debits } = await open();
    const refusal = { code: 'price_changed', detail: { field: 'maxPriceUsd', priceUsd: '0.02' } };
    await expect(hire({ maxPrice: { usd: '0.019999' } })).rejects.toMatchObject(refusal);
    await expect(shop.verify(undefined, { maxPrice: { usd: '0' } })).rejects.toMatchObject(refusal);
    expect(await debits()).toBe(0);
    expect((await (await hire({ maxPrice: { usd: '0.02' } })).beginMinute(0)).state).toBe('paid');
  });
});
