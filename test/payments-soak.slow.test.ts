import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sumOf, toAtomic, toDecimal } from '../src/base/amounts.ts';
import { noChains, PRICE } from './support/chains.ts';
import { noPostgres } from './support/databases.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { ROUGH } from './support/rough-network/index.ts';
import { FAMILIES, openRoughShop } from './support/rough-shop.ts';
import { noBrowser } from './support/server.ts';

const KILLS = Number(process.env.KILLS ?? 3);
/** A life that reaches its second minute mostly waits, so several servers share the kills, each with its own chains. */
const SERVERS = Number(process.env.SERVERS ?? 1);
const WITHDRAWN = 5_000_000;

/** Waits until a payment for that minute is being sent, and then for part of the time that it takes to confirm. */
async function aimAtSettlement({ db }, minute, since, giveUpAfterMs) {
  const sending = db
    .selectFrom('payments')
    .select('id')
    .where((row) => row.and({ state: 'pending', minute }))
    .where('createdAt', '>', new Date(since));
  while (Date.now() < since + giveUpAfterMs && !(await sending.executeTakeFirst())) await sleep(50);
  await sleep(randomInt(3000));
}

/** The kills take these in turn. The last meets a computer that runs on into its second minute. */
const MOMENTS = [
  (shop, since) => aimAtSettlement(shop, 0, since, 30_000),
  () => sleep(randomInt(500, 15_000)),
  (shop, since) => aimAtSettlement(shop, 0, since, 30_000),
  (shop, since) => aimAtSettlement(shop, 1, since, 100_000),
];

/** Hires in each of the four ways, replays the last life's payment, and withdraws. Returns the way to stop. */
function keepBusy(shop, { payers, savings, seen }, life) {
  const { server, network } = shop;
  const over = new AbortController();
  const note = ({ code }) => over.signal.aborted || seen.refusals.push(code);
  const ignore = () => {};
  const send = (url, init) => {
    const payment = String(url).endsWith('/api/sessions') && new Headers(init?.headers).get('payment-signature');
    if (payment) seen.lastPayment = payment;
    // The next server may be given this one's port.
    return over.signal.aborted ? Promise.reject(new TypeError('The server was killed.')) : fetch(url, init);
  };
  async function hire(payer, family) {
    const request = { network: network[family].network, prepayMinutes: randomInt(4) ? 1 : 2, record: false };
    const session = await shop.sdkOf(payer, { fetch: send }).startSession(request, { signal: over.signal });
    for await (const event of session.events({ signal: over.signal })) {
      if (event.status === 'live') return seen.served.push(session.id);
    }
  }
  if (seen.lastPayment) {
    const replayed = server.as().post('/api/sessions', {}, { 'payment-signature': seen.lastPayment });
    replayed.then(({ body }) => body.error && note({ code: body.error }), ignore);
  }
  for (const family of FAMILIES) for (const payer of [undefined, payers[family]]) hire(payer, family).catch(note);
  // Each key is used in two lives running.
  const [family, key] = [FAMILIES[(life >> 1) % 2], `key ${life >> 1}`];
  const request = { to: savings[family], amount: String(WITHDRAWN) };
  server.api.post('/api/wallet/withdrawals', request, { 'idempotency-key': key }).catch(ignore);
  return () => over.abort();
}

async function soak(kills, seed, onFinished) {
  const shop = await openRoughShop({ seed, onFinished });
  const { db, network } = shop;
  const seen = { served: [], refusals: [], pending: new Set(), browsersKilled: 0 };
  const cast = { payers: {}, savings: {}, seen };
  for (const family of FAMILIES) {
    cast.payers[family] = await shop.newPayer(family);
    cast.savings[family] = await shop.newAddress(family);
    // Until a network has settled once, a node that fails at start is taken for a wrong setting.
    const first = await shop.sdkOf().startSession({ network: network[family].network, record: false });
    for await (const event of first.events()) if (event.status === 'live') break;
    await first.stop();
  }
  shop.setFaults(ROUGH);
  const payments = db.selectFrom('payments').selectAll();

  for (let life = 0; life < kills; life++) {
    const { server } = shop;
    // The cap is just above what is spent, so that hires and minutes keep running into it.
    const { spentTodayUsd } = (await server.api.get('/api/wallet/caps')).body;
    const cap = toAtomic(spentTodayUsd) + BigInt(randomInt(1, 7) * PRICE);
    await server.api.patch('/api/wallet/caps', { perDayUsd: toDecimal(cap) });
    const stop = keepBusy(shop, cast, life);
    await MOMENTS[(life + seed) % MOMENTS.length](shop, Date.now());
    const processes = descendantsOf(server.pid);
    await server.stop('SIGKILL');
    stop();
    await expect.poll(() => stillRunning(processes)).toEqual([]);
    if (processes.some(({ name }) => /chrom/i.test(name))) seen.browsersKilled++;
    for (const { id } of await payments.where('state', '=', 'pending').execute()) seen.pending.add(id);
    const fromWallet = await payments.where('spenderId', 'is not', null).where('state', '<>', 'released').execute();
    expect(sumOf(fromWallet.filter(({ sessionId }) => sessionId))).toBeLessThanOrEqual(cap);
    await shop.restart();
  }

  const { settled, minutes } = await shop.checkBooks();
  const withdrawals = settled.filter(({ withdrawalKey }) => withdrawalKey);
  const saved = await Promise.all(FAMILIES.map((family) => network[family].balanceOf(cast.savings[family])));
  expect(saved[0] + saved[1]).toBe(WITHDRAWN * new Set(withdrawals.map(({ withdrawalKey }) => withdrawalKey)).size);
  expect(seen.served.filter((id) => !minutes.some(({ sessionId }) => sessionId === id))).toEqual([]);
  expect(await db.selectFrom('sessions').select('id').where('endedAt', 'is', null).execute()).toEqual([]);
  expect(seen.refusals).not.toContain('internal');
  const refusals = (code) => seen.refusals.filter((refusal) => refusal === code).length;
  return {
    kills,
    killsWithBrowsers: seen.browsersKilled,
    payments: settled.length - withdrawals.length,
    withdrawals: withdrawals.length,
    minutesBilled: minutes.length,
    pendingAtAKill: seen.pending.size,
    ofThoseSettled: settled.filter(({ id }) => seen.pending.has(id)).length,
    replaysRefused: refusals('payment_used'),
    capRefusals: refusals('daily_exceeded'),
  };
}

test.skipIf(noChains || noPostgres || noBrowser)(
  `the books match both rough chains after ${KILLS} SIGKILLs of the whole server`,
  { timeout: 0 },
  async ({ onTestFinished }) => {
    const shares = Array.from({ length: SERVERS }, (_, n) => Math.floor((KILLS + n) / SERVERS));
    const reports = await Promise.all(shares.map((kills, n) => soak(kills, n + 1, onTestFinished)));
    const totals = {};
    for (const [name, count] of reports.flatMap(Object.entries)) totals[name] = (totals[name] ?? 0) + count;
    console.log(totals);
    expect(totals.minutesBilled).toBeGreaterThan(SERVERS * FAMILIES.length);
  },
);
