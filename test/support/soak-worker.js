// One server's money path with no browser: the built meter and ledger, hiring without pause until it is killed.
import { randomInt, randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { privateKeyToAccount } from 'viem/accounts';
import { systemClock as clock } from '../../dist/base/clock.js';
import { AgentComputerError } from '../../dist/base/errors.js';
import { openCommerce } from '../../dist/commerce/index.js';
import { Sealer } from '../../dist/guard/sealer.js';
import { Meter } from '../../dist/sessions/meter.js';
import { openDatabase } from '../../dist/store/database.js';

const minuteMs = 300;
const { url, masterKey, evm, listing, payerKey, withdrawal } = JSON.parse(process.env.SOAK);
const db = await openDatabase({ kind: 'postgres', url });
const sealer = new Sealer(Buffer.from(masterKey, 'hex'));
const { billing, wallets } = await openCommerce({ db, sealer, minuteMs, dataDir: '', chains: { kind: 'public', evm } });
const scheme = new ExactEvmScheme(privateKeyToAccount(payerKey));
const tell = (message) => writeSync(1, `${JSON.stringify(message)}\n`);
const refused = (error) =>
  error instanceof AgentComputerError ? tell({ refused: error.code }) : Promise.reject(error);

async function signFor(request) {
  const accepted = (await request.catch((error) => error)).detail?.challenge?.accepts[0];
  return accepted && btoa(JSON.stringify({ ...(await scheme.createPaymentPayload(2, accepted)), accepted }));
}

async function live(order) {
  const sessionId = randomUUID();
  const bill = await (await billing.verify(order)).reserve(sessionId, async ({ state, minute }) => {
    if (state !== 'due' || order.source.kind !== 'x402') return;
    const header = await signFor(meter.pay(minute, undefined, ''));
    await meter.pay(minute, header, '').catch(refused);
  });
  let served = 0;
  const pause = () => () => tell({ served: `${sessionId}/${served++}` });
  const meter = new Meter({ bill, clock, minuteMs, maxDurationMs: randomInt(1, 4) * minuteMs, pause, onPaid() {} });
  const { signal } = new AbortController();
  if ((await meter.start(signal)).state === 'paid') await meter.run(signal);
  await billing.closeBill(sessionId, { refundLastMinute: false });
}

function hireFromWallet() {
  const source = { kind: 'wallet', ownerId: 'account' };
  return live({ listing, accountId: 'account', source, prepayMinutes: randomInt(1, 3) }).catch(refused);
}

async function hireTwiceWithOneHeader() {
  const terms = { listing, accountId: null, prepayMinutes: randomInt(1, 4) };
  const order = (header) => ({ ...terms, source: { kind: 'x402', header, resourceUrl: '' } });
  const header = await signFor(billing.verify(order()));
  await Promise.all([live(order(header)).catch(refused), live(order(header)).catch(refused)]);
}

await billing.recover();
for (const { sessionId } of await db.selectFrom('bills').select('sessionId').where('closedAt', 'is', null).execute()) {
  await billing.closeBill(sessionId, { refundLastMinute: true });
}
tell({ ready: true });
wallets.withdraw('account', withdrawal.key, withdrawal.request).catch(refused);
for (const hire of [hireFromWallet, hireFromWallet, hireTwiceWithOneHeader, hireTwiceWithOneHeader]) {
  (async () => {
    for (;;) await hire().then(() => clock.sleep(randomInt(100)));
  })();
}
