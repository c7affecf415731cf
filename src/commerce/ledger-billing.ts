import type { Billing } from './billing.ts';
import type { Books } from './books.ts';
import { paymentsOf } from './ledger/rows.ts';
import { endBill, readStatement, readTotals } from './ledger/statements.ts';
import { offersOf } from './offers.ts';
import { verifyOrder } from './orders.ts';
import { paymentEvent } from './session-bill.ts';
import { resolvePayment } from './settlement.ts';

/** A session's row follows its bill within moments, unless the process died between the two. */
const ORPHANED_AFTER_MS = 60_000;

async function recover(books: Books): Promise<void> {
  const { db, clock } = books;
  const orphans = await db
    .selectFrom('bills')
    .leftJoin('sessions', 'sessions.id', 'bills.sessionId')
    .select('bills.sessionId')
    .where('bills.closedAt', 'is', null)
    .where('bills.nextMinute', '=', 0)
    .where('bills.createdAt', '<', new Date(clock.now() - ORPHANED_AFTER_MS))
    .where('sessions.id', 'is', null)
    .orderBy('bills.sessionId')
    .execute();
  for (const { sessionId } of orphans) await endBill(db, sessionId, false, clock.now());

  const unresolved = db.selectFrom('payments').selectAll().where('state', 'in', ['pending', 'refused']).orderBy('id');
  for (const payment of await unresolved.execute()) await resolvePayment(books, payment);
}

export function ledgerBilling(books: Books): Billing {
  const { db, clock, testMoney } = books;
  return {
    testMoney,
    offers: (listing) => offersOf(books, listing),
    verify: (order) => verifyOrder(books, order),
    async closeBill(sessionId, { refundLastMinute, report }) {
      const refund = await endBill(db, sessionId, refundLastMinute, clock.now());
      if (refund?.bill.offer) report?.(paymentEvent(books, refund.bill.offer, 'refunded', refund.minute));
      for (const payment of await paymentsOf(db, sessionId)) {
        if (payment.state === 'pending') await resolvePayment(books, payment);
      }
      return readStatement(db, sessionId, testMoney);
    },
    totals: (sessionIds) => readTotals(db, sessionIds),
    recover: () => recover(books),
  };
}
