import { sumOf } from '../../base/amounts.ts';
import type { Payment, Statement } from '../../protocol/money.ts';
import type { Database } from '../../store/database.ts';
import type { Totals } from '../billing.ts';
import { addCredit, creditKeyOf, readFreeCredit } from './credit.ts';
import { type BillRow, isPaid, listPayments, lockBill, type PaymentRow } from './rows.ts';

/** Closes a bill if it is still open, and gives back that many of its newest minutes. Returns those, if any. */
export function endBill(db: Database, sessionId: string, refundCount: number, now: number) {
  return db.transaction().execute(async (trx): Promise<{ bill: BillRow; minutes: number[] } | null> => {
    const bill = await lockBill(trx, sessionId);
    if (!bill || bill.closedAt) return null;
    const closedAt = new Date(now);
    const count = Math.min(refundCount, bill.nextMinute);
    const minutes = Array.from({ length: count }, (_, index) => bill.nextMinute - count + index);
    await trx.updateTable('bills').set({ closedAt, balance: '0' }).where('sessionId', '=', sessionId).execute();
    if (count > 0) {
      await trx
        .updateTable('minutes')
        .set({ refundedAt: closedAt })
        .where('sessionId', '=', sessionId)
        .where('index', 'in', minutes)
        .execute();
    }
    if (isPaid(bill)) {
      await trx
        .updateTable('payments')
        .set({ state: 'released', reason: 'the session ended first' })
        .where((row) => row.and({ sessionId, state: 'held' }))
        .execute();
      await addCredit(trx, creditKeyOf(bill), BigInt(bill.balance) + BigInt(count) * BigInt(bill.offer.amount));
    }
    return count > 0 ? { bill, minutes } : null;
  });
}

function readBillsWithTotals(db: Database, sessionIds: string[]) {
  return db
    .selectFrom('bills')
    .leftJoin('minutes', (join) => join.onRef('minutes.sessionId', '=', 'bills.sessionId').on('refundedAt', 'is', null))
    .select(['bills.sessionId', 'offer', 'payer', 'testMoney'])
    .select(({ fn }) => [fn.count<string>('index').as('count'), fn.sum<string | null>('amount').as('sum')])
    .where('bills.sessionId', 'in', sessionIds)
    .groupBy('bills.sessionId')
    .execute();
}

function totalsOf(bill: Awaited<ReturnType<typeof readBillsWithTotals>>[number] | undefined): Totals {
  const offer = bill?.offer;
  return {
    minutesBilled: Number(bill?.count ?? 0),
    charged: bill?.sum ?? '0',
    testMoney: bill?.testMoney ?? false,
    currency: offer
      ? { network: offer.network, asset: offer.asset, symbol: offer.symbol, decimals: offer.decimals }
      : null,
  };
}

export async function readTotals(db: Database, sessionIds: string[]): Promise<Map<string, Totals>> {
  const bills = sessionIds.length > 0 ? await readBillsWithTotals(db, sessionIds) : [];
  const byId = new Map(bills.map((bill) => [bill.sessionId, bill]));
  return new Map(sessionIds.map((id) => [id, totalsOf(byId.get(id))]));
}

export function paymentView({ state, network, asset, amount, payer, payTo, transaction }: PaymentRow): Payment {
  return { state: state === 'settled' ? 'settled' : 'pending', network, asset, amount, payer, payTo, transaction };
}

export async function readStatement(db: Database, sessionId: string): Promise<Statement> {
  const [bill] = await readBillsWithTotals(db, [sessionId]);
  const totals = totalsOf(bill);
  if (!bill?.offer || !bill.payer) return { ...totals, creditUsed: '0', creditLeft: '0', payments: [] };
  const payments = (await listPayments(db, sessionId)).filter(
    ({ state }) => state === 'settled' || state === 'pending',
  );
  const unpaid = BigInt(totals.charged) - sumOf(payments.filter(({ state }) => state === 'settled'));
  return {
    ...totals,
    creditUsed: String(unpaid > 0n ? unpaid : 0n),
    creditLeft: String(await readFreeCredit(db, creditKeyOf({ payer: bill.payer, offer: bill.offer }))),
    payments: payments.map(paymentView),
  };
}
