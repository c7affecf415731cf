import { AgentComputerError } from '../../base/errors.ts';
import type { Database } from '../../store/database.ts';
import type { PaymentState } from '../../store/tables/ledger.ts';
import { addCredit, addToBalance, drawCredit } from './credit.ts';
import { lockBill, type PaidBill, type PaymentDraft, type PaymentRow } from './rows.ts';
import { checkPaymentCaps } from './spend-caps.ts';

export function paymentUsed(): AgentComputerError {
  const message = 'This payment was already used. Sign a new one, or repeat the request with its Idempotency-Key.';
  return new AgentComputerError('payment_used', message);
}

export function findPayment(db: Database, id: string): Promise<PaymentRow | undefined> {
  return db.selectFrom('payments').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Changes a payment's state if it is still in one of the `from` states, and returns whether it was. */
export async function movePayment(
  db: Database,
  id: string,
  from: PaymentState[],
  change: { state: PaymentState; reason?: string; transaction?: string },
): Promise<boolean> {
  const update = db.updateTable('payments').set(change).where('id', '=', id).where('state', 'in', from);
  return (await update.executeTakeFirst()).numUpdatedRows > 0n;
}

/** Releases a held payment if credit covers it, so that a payer is not charged while they have credit. */
export async function replaceWithCredit(trx: Database, bill: PaidBill, payment: PaymentDraft): Promise<boolean> {
  if ((await drawCredit(trx, bill, BigInt(payment.amount), 'none')) === 0n) return false;
  return movePayment(trx, payment.id, ['held'], { state: 'released', reason: 'covered by credit' });
}

/** The value is rounded up, so that part of a minute paid in $THREE never counts too little against a cap. */
export function usdValueOf({ offer, minuteUsd }: PaidBill, amount: bigint): bigint {
  const price = BigInt(offer.amount);
  return (amount * BigInt(minuteUsd) + price - 1n) / price;
}

/** Writes a payment for a locked bill and checks the caps, in the caller's transaction. Nothing is spent yet. */
export async function holdPayment(trx: Database, bill: PaidBill, minute: number, draft: PaymentDraft, now: number) {
  const usd = usdValueOf(bill, BigInt(draft.amount));
  const { sessionId, spenderId } = bill;
  const { numInsertedOrUpdatedRows } = await trx
    .insertInto('payments')
    .values({ ...draft, state: 'held', sessionId, minute, spenderId, usd: String(usd), createdAt: new Date(now) })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  if (!numInsertedOrUpdatedRows) throw paymentUsed();
  if (await replaceWithCredit(trx, bill, draft)) return;
  if (spenderId) await checkPaymentCaps(trx, spenderId, usd, draft.testMoney, now);
}

/** Records a settled payment once. It pays toward its session, or becomes credit if the session has ended. */
export async function recordSettlement(db: Database, payment: PaymentRow, transaction: string): Promise<void> {
  await db.transaction().execute(async (trx) => {
    const bill = payment.sessionId ? await lockBill(trx, payment.sessionId) : undefined;
    const moved = await movePayment(trx, payment.id, ['pending', 'refused'], { state: 'settled', transaction });
    if (!moved || !bill) return;
    if (bill.closedAt) await addCredit(trx, payment, BigInt(payment.amount));
    else await addToBalance(trx, bill.sessionId, BigInt(payment.amount));
  });
}
