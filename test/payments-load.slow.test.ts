import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { noChains, PRICE } from './support/chains.ts';
import { noPostgres } from './support/databases.ts';
import { ROUGH } from './support/rough-network/index.ts';
import { FAMILIES, openRoughShop } from './support/rough-shop.ts';
import { noBrowser } from './support/server.ts';

const SESSIONS = Number(process.env.SESSIONS ?? 4);
const MINUTES = Number(process.env.MINUTES ?? 1);
const HIRE_EVERY_MS = 2000;
const ACT_EVERY_MS = 2000;

/** A managed wallet's hire is refused while its network is down, and its hirer tries again. */
async function hire(computer, network) {
  for (;;) {
    try {
      return await computer.startSession({ network, maxDurationS: (MINUTES + 10) * 60, record: false });
    } catch (error) {
      if (error.code !== 'chain_unavailable') throw error;
      await sleep(1000);
    }
  }
}

/** Uses a session until it has had its minutes and begun one more. Returns its receipt, and how long each action took. */
async function use(session) {
  for await (const event of session.events()) if (event.status === 'live') break;
  const waitsMs = [];
  const isInUse = ({ endedAt, minutesBilled }) => !endedAt && minutesBilled <= MINUTES;
  while (isInUse(await session.info())) {
    const askedAt = Date.now();
    await session.do({ type: 'wait', ms: 1 }).catch((error) => {
      // A session that ends early fails the test by its receipt, which says why.
      if (error.code !== 'session_ended') throw error;
    });
    waitsMs.push(Date.now() - askedAt);
    await sleep(ACT_EVERY_MS);
  }
  const { paidUntil } = await session.info();
  const receipt = await session.stop();
  // This is what is left of the session's life once its paid minutes are taken off.
  const heldMs = Date.parse(paidUntil) - Date.parse(receipt.startedAt) - receipt.minutesBilled * 60_000;
  return { receipt, waitsMs, heldMs };
}

test.skipIf(noChains || noPostgres || noBrowser)(
  `${SESSIONS} sessions run for ${MINUTES} min while one RPC call in five fails, and each minute is billed once`,
  { timeout: (MINUTES + 15) * 60_000 },
  async () => {
    const shop = await openRoughShop({ flags: ['--max-sessions', String(SESSIONS)] });
    const ways = [];
    for (let n = 0; n < SESSIONS; n++) {
      const family = FAMILIES[n % 2];
      ways.push({ network: shop.network[family].network, payer: n % 4 > 1 && (await shop.newPayer(family)) });
    }
    shop.setFaults(ROUGH);
    const runs = await Promise.all(
      ways.map(async ({ payer, network }, n) => {
        await sleep(n * HIRE_EVERY_MS);
        return use(await hire(shop.sdkOf(payer), network));
      }),
    );
    const calls = FAMILIES.flatMap((family) => shop.network[family].calls);
    const [rpcCalls, rpcFailures] = [calls.length, calls.filter(({ failure }) => failure).length];

    expect(runs.map(({ receipt }) => receipt).filter(({ endReason }) => endReason !== 'stopped')).toEqual([]);
    for (const { receipt } of runs) {
      const minutesBilled = MINUTES + 1;
      expect(receipt).toMatchObject({ minutesBilled, charged: String(minutesBilled * PRICE) });
      // The first minute begins a moment before the session is marked as started.
      expect(Date.parse(receipt.endedAt) - Date.parse(receipt.startedAt)).toBeGreaterThan(MINUTES * 60_000 - 1000);
    }
    const { settled, minutes } = await shop.checkBooks();
    expect([settled.length, minutes.length]).toEqual(Array(2).fill(SESSIONS * (MINUTES + 1)));
    expect(rpcFailures).toBeGreaterThan(0);
    const waitsMs = runs.flatMap((run) => run.waitsMs);
    console.log({
      sessions: SESSIONS,
      minutesBilled: minutes.length,
      rpcCalls,
      rpcFailures,
      actions: waitsMs.length,
      actionsOverASecond: waitsMs.filter((ms) => ms > 1000).length,
      longestActionMs: Math.max(...waitsMs),
      heldMsInAll: runs.reduce((sum, { heldMs }) => sum + heldMs, 0),
    });
  },
);
