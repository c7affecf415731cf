import { spawn } from 'node:child_process';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import { expect, onTestFinished, test } from 'vitest';
import { sumOf, toAtomic, toDecimal } from '../src/base/amounts.ts';
import { Sealer } from '../src/guard/sealer.ts';
import { openDatabase } from '../src/store/database.ts';
import { migrateUp } from '../src/store/migrator.ts';
import { movableClock, newCommerce, noChains, PRICE, startChains } from './support/chains.ts';
import { newPostgresUrl, noPostgres } from './support/databases.ts';
import { LATE_OPTIMISING } from './support/node-flags.js';

const KILLS = Number(process.env.KILLS ?? 10);
const WORKER = fileURLToPath(new URL('./support/soak-worker.js', import.meta.url));
const FUNDS = 10 ** 9;

/** Runs the worker, and kills it once `moment` has come. */
async function runAndKill(settings, heard, moment) {
  const child = spawn(process.execPath, [...LATE_OPTIMISING, WORKER], {
    env: { SOAK: JSON.stringify(settings) },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  createInterface({ input: child.stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    if (message.ready) moment().finally(() => child.kill('SIGKILL'));
    else heard.push(message);
  });
  expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
}

test.skipIf(noChains || noPostgres)(`the books match anvil after ${KILLS} SIGKILLs`, { timeout: 0 }, async () => {
  const clock = movableClock();
  const { evm } = await startChains({ clock });
  const url = await newPostgresUrl();
  const db = await openDatabase({ kind: 'postgres', url });
  onTestFinished(() => db.destroy());
  await migrateUp(db);
  const masterKey = randomBytes(32);
  const options = { clock, sealer: new Sealer(masterKey) };
  const { billing, wallets, checkLedger } = await newCommerce(db, { kind: 'public', evm: evm.settings }, options);
  const payerKey = generatePrivateKey();
  const [stranger, till, savings] = [payerKey, generatePrivateKey(), generatePrivateKey()].map(privateKeyToAddress);
  const [{ address: wallet }] = (await wallets.describe('account')).balances;
  for (const address of [stranger, wallet]) await evm.give(address, FUNDS);

  const listing = { agentId: 'agent', price: { usd: toDecimal(PRICE) }, payTo: { evm: till } };
  const settings = { url, masterKey: masterKey.toString('hex'), evm: evm.settings, listing, payerKey };
  const payments = (state) => db.selectFrom('payments').selectAll().where('state', '=', state).execute();
  const heard = [];
  const caught = new Set();
  const anyMoment = () => sleep(randomInt(100, 1500));
  async function duringASettlement() {
    const isNew = ({ id, sessionId }) => sessionId && !caught.has(id);
    for (let polls = 0; polls < 300 && !(await payments('pending')).some(isNew); polls++) await sleep(5);
    await sleep(randomInt(120));
  }
  for (let kill = 1; kill <= KILLS; kill++) {
    // Just above what is spent, so that the hires keep running into it.
    const cap = Number(toAtomic((await wallets.caps('account')).spentTodayUsd)) + randomInt(1, 3) * PRICE;
    await wallets.setCaps('account', { perDayUsd: toDecimal(cap) });
    const withdrawal = { key: `key ${kill % 15}`, request: { to: savings, asset: 'USDC', amount: '1' } };
    await runAndKill({ ...settings, withdrawal }, heard, kill % 2 ? duringASettlement : anyMoment);
    for (const { id } of await payments('pending')) caught.add(id);
    expect(FUNDS - (await evm.balanceOf(wallet)) - (await evm.balanceOf(savings))).toBeLessThanOrEqual(cap);
  }

  clock.skip(600_000);
  for (const { sessionId } of await db
    .selectFrom('bills')
    .select('sessionId')
    .where('closedAt', 'is', null)
    .execute()) {
    await billing.closeBill(sessionId, { refundLastMinute: true });
  }
  await billing.recover();
  expect(await checkLedger()).toMatchObject({ problems: [], unresolved: [] });

  const settled = await payments('settled');
  const minutes = await db.selectFrom('minutes').selectAll().execute();
  const used = sumOf(minutes.filter((minute) => !minute.refundedAt));
  const credit = sumOf(await db.selectFrom('credits').select('amount').execute());
  expect(await evm.balanceOf(till)).toBe(Number(used + credit));
  for (const payer of [stranger, wallet]) {
    expect(FUNDS - (await evm.balanceOf(payer))).toBe(Number(sumOf(settled.filter((row) => row.payer === payer))));
  }
  const withdrawals = settled.filter((row) => row.withdrawalKey);
  expect(await evm.balanceOf(savings)).toBe(new Set(withdrawals.map((row) => row.withdrawalKey)).size);
  const served = heard.flatMap((message) => message.served ?? []);
  const billed = new Set(minutes.map(({ sessionId, index }) => `${sessionId}/${index}`));
  expect(served.filter((minute) => !billed.has(minute))).toEqual([]);
  expect(served.length).toBeGreaterThan(0);

  const refusals = (code) => heard.filter((message) => message.refused === code).length;
  console.log({
    kills: KILLS,
    payments: settled.length - withdrawals.length,
    withdrawals: withdrawals.length,
    minutesServed: served.length,
    pendingAtAKill: caught.size,
    ofThoseSettled: settled.filter(({ id }) => caught.has(id)).length,
    replaysRefused: refusals('payment_used'),
    capRefusals: refusals('daily_exceeded'),
  });
});
