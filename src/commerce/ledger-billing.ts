import type { Billing } from './billing.ts';
import type { CommerceContext } from './context.ts';
import { listPayments } from './ledger/rows.ts';
import { endBill, readStatement, readTotals } from './ledger/statements.ts';
import { createOfferLister } from './offers.ts';
import { verifyOrder } from './orders.ts';
import { paymentEvent } from './session-bill.ts';
import { resolvePayment } from './settlement.ts';

/** A session's row is written moments after its bill. A bill without one after this long was left by a crash. */
const ORPHANED_AFTER_MS = 60_000;
/** A payment can stay open for two days. Once it is this old, it is looked up only at this interval. */
const OLD_PAYMENT_MS = 5 * 60_000;
const MAX_FAILED_LOOKUPS = 3;

async function closeOrphanedBills(context: CommerceContext): Promise<void> {
  const { db, clock } = context;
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
  for (const { sessionId } of orphans) await endBill(db, sessionId, 0, clock.now());
}

async function resolvePayments(context: CommerceContext, createdAfter: number): Promise<void> {
  const unresolved = await context.db
    .selectFrom('payments')
    .selectAll()
    .where('state', 'in', ['pending', 'refused'])
    .where('createdAt', '>', new Date(createdAfter))
    .orderBy('id')
    .execute();
  // Each call to a node that is down waits for a whole timeout, so a network is skipped after a few failures.
  const failures = new Map<string, number>();
  for (const payment of unresolved) {
    const failed = failures.get(payment.network) ?? 0;
    if (failed >= MAX_FAILED_LOOKUPS) continue;
    if ((await resolvePayment(context, payment)) === 'no_answer') failures.set(payment.network, failed + 1);
  }
}

export function createBilling(context: CommerceContext): Billing {
  const { db, clock, testMoney } = context;
  let lookedAtAllAt = 0;
  return {
    testMoney,
    offers: createOfferLister(context),
    verify: (order) => verifyOrder(context, order),
    async closeBill(sessionId, { refundLastMinute, unservedMinutes = 0, report }) {
      const refund = await endBill(db, sessionId, unservedMinutes + Number(refundLastMinute), clock.now());
      const offer = refund?.bill.offer;
      if (offer) for (const minute of refund.minutes) report?.(paymentEvent(context, offer, 'refunded', minute));
      for (const payment of await listPayments(db, sessionId)) {
        if (payment.state === 'pending') await resolvePayment(context, payment);
      }
      return readStatement(db, sessionId);
    },
    totals: (sessionIds) => readTotals(db, sessionIds),
    async recover() {
      await closeOrphanedBills(context);
      const recently = clock.now() - OLD_PAYMENT_MS;
      const looksAtAll = lookedAtAllAt <= recently;
      if (looksAtAll) lookedAtAllAt = clock.now();
      await resolvePayments(context, looksAtAll ? 0 : recently);
    },
  };
}
