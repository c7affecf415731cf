import { sql } from 'kysely';
import type { Database } from '../../store/database.ts';
import { drawCredit } from './credit.ts';
import { movePayment, replaceWithCredit } from './payments.ts';
import { type BillRow, isPaid, listPayments, lockOpenBill, type PaidBill, type PaymentRow } from './rows.ts';
import { allowRunningOn } from './running-on.ts';
import { checkSessionCaps } from './spend-caps.ts';

/** What must happen next for a session's minute to begin. */
export type MinuteTask =
  | { next: 'run'; billedNow: boolean; payment: PaymentRow | undefined }
  /** A held payment is ready, and is sent only once the network is known to settle. */
  | { next: 'check_network' }
  | { next: 'send'; payment: PaymentRow; mayRunOn: boolean }
  | { next: 'ask'; payment: PaymentRow }
  | { next: 'top_up'; shortfall: bigint; expired: boolean };

async function billMinute(trx: Database, bill: BillRow, now: number): Promise<void> {
  const { sessionId, nextMinute: index } = bill;
  const amount = bill.offer?.amount ?? '0';
  await trx
    .insertInto('minutes')
    .values({ sessionId, index, amount, beganAt: new Date(now) })
    .execute();
  await trx
    .updateTable('bills')
    .set({ nextMinute: index + 1, ranOnAt: null, balance: sql`balance - ${amount}` })
    .where('sessionId', '=', sessionId)
    .execute();
}

/** Bills a minute if the money is there, in one transaction; otherwise says what must happen first. */
export function advanceMinute(
  db: Database,
  sessionId: string,
  index: number,
  now: number,
  maySend: boolean,
): Promise<MinuteTask> {
  return db.transaction().execute(async (trx): Promise<MinuteTask> => {
    const bill = await lockOpenBill(trx, sessionId);
    if (index > bill.nextMinute) throw new RangeError(`Minute ${index} cannot begin before ${bill.nextMinute}.`);
    const payments = isPaid(bill) ? await listPayments(trx, sessionId, index) : [];
    const payment = payments.find((row) => row.minute === index);
    const settled = payment?.state === 'settled' ? payment : undefined;
    if (index < bill.nextMinute) return { next: 'run', billedNow: false, payment: settled };
    if (payment?.state === 'pending' || payment?.state === 'refused') return { next: 'ask', payment };
    await checkSessionCaps(trx, bill, index + 1);

    if (isPaid(bill)) {
      let shortfall = BigInt(bill.offer.amount) - BigInt(bill.balance);
      const held = payment?.state === 'held' ? payment : undefined;
      if (held && (await replaceWithCredit(trx, bill, held))) {
        shortfall -= BigInt(held.amount);
      } else if (held && held.expiresAt.getTime() > now) {
        if (!maySend) return { next: 'check_network' };
        await movePayment(trx, held.id, ['held'], { state: 'pending' });
        return { next: 'send', payment: held, mayRunOn: await allowRunningOn(trx, bill, now) };
      } else if (held) {
        await movePayment(trx, held.id, ['held'], { state: 'released', reason: 'expired before its minute' });
      }
      shortfall -= await drawCredit(trx, bill, shortfall, 'some');
      if (shortfall > 0n) return { next: 'top_up', shortfall, expired: held !== undefined };
    }
    await billMinute(trx, bill, now);
    return { next: 'run', billedNow: true, payment: settled };
  });
}

/** The amount still needed to run through minute `index`, after the balance and the held and pending payments. */
export function shortfallThrough(bill: PaidBill, payments: PaymentRow[], index: number): bigint {
  let missing = BigInt(bill.offer.amount) * BigInt(index + 1 - bill.nextMinute) - BigInt(bill.balance);
  for (const { state, minute, amount } of payments) {
    const onItsWay = state === 'held' || state === 'pending';
    if (onItsWay && minute !== null && minute <= index) missing -= BigInt(amount);
  }
  return missing > 0n ? missing : 0n;
}

/** Sets credit aside if that pays for a minute, and returns whether the locked bill can do without a new payment. */
export async function coverMinute(trx: Database, bill: PaidBill, index: number): Promise<boolean> {
  const payments = await listPayments(trx, bill.sessionId, bill.nextMinute);
  if (payments.some((payment) => payment.minute === index)) return true;
  const shortfall = shortfallThrough(bill, payments, index);
  return (await drawCredit(trx, bill, shortfall, 'none')) === shortfall;
}
