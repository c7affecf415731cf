import { toAtomic } from '../base/amounts.ts';
import type { Billing } from './billing.ts';
import type { CommerceContext } from './context.ts';
import { listPayments, lockOpenBill } from './ledger/rows.ts';
import { endBill, readStatement, readTotals } from './ledger/statements.ts';
import { createOfferLister } from './offers.ts';
import { verifyOrder } from './orders.ts';
import { createPaymentReporter } from './payment-events.ts';
import { createRecovery } from './recovery.ts';
import { resolvePayment } from './settlement.ts';

export function createBilling(context: CommerceContext): Billing {
  const { db, clock, testMoney } = context;
  return {
    testMoney,
    offers: createOfferLister(context),
    verify: (order) => verifyOrder(context, order),
    setCap: (sessionId, usd) =>
      db.transaction().execute(async (trx) => {
        await lockOpenBill(trx, sessionId);
        const maxSpendUsd = usd === null ? null : String(toAtomic(usd));
        await trx.updateTable('bills').set({ maxSpendUsd }).where('sessionId', '=', sessionId).execute();
      }),
    async closeBill(sessionId, { refundLastMinute, unservedMinutes = 0, report }) {
      const refund = await endBill(db, sessionId, unservedMinutes + Number(refundLastMinute), clock.now());
      if (refund && report) {
        const reportPayment = createPaymentReporter(context, refund.bill.offer, report);
        for (const minute of refund.minutes) reportPayment('refunded', minute);
      }
      for (const payment of await listPayments(db, sessionId)) {
        if (payment.state === 'pending') await resolvePayment(context, payment);
      }
      return readStatement(db, sessionId);
    },
    totals: (sessionIds) => readTotals(db, sessionIds),
    recover: createRecovery(context),
  };
}
