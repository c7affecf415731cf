import type { Selectable } from 'kysely';
import { AgentComputerError } from '../../base/errors.ts';
import type { Offer } from '../../protocol/money.ts';
import type { Database } from '../../store/database.ts';
import type { BillsTable, PaymentsTable } from '../../store/tables/ledger.ts';
import type { Transfer } from '../chains/chain.ts';

export type BillRow = Selectable<BillsTable>;
export type PaymentRow = Selectable<PaymentsTable>;
export type PaidBill = BillRow & { payer: string; offer: Offer };

/** A verified or freshly signed payment that the ledger does not have yet. */
export type PaymentDraft = Transfer &
  Pick<PaymentRow, 'id' | 'network' | 'sealedPayload' | 'searchFrom' | 'expiresAt' | 'testMoney' | 'localChain'>;

export function isPaid(bill: BillRow): bill is PaidBill {
  return bill.source !== 'free';
}

/**
 * Everything that changes a session's money holds this lock. Locks are always taken in one order, so none can deadlock:
 * the bill, its payment, the payer's credit, and then the spender's caps or the payer's allowance to run on.
 */
export async function lockBill(trx: Database, sessionId: string): Promise<BillRow | undefined> {
  return trx.selectFrom('bills').selectAll().where('sessionId', '=', sessionId).forUpdate().executeTakeFirst();
}

export async function lockOpenBill(trx: Database, sessionId: string): Promise<BillRow> {
  const bill = await lockBill(trx, sessionId);
  if (!bill || bill.closedAt) throw new AgentComputerError('session_ended', 'The session has ended: hire a new one.');
  return bill;
}

/** Lists the session's payments from `fromMinute` on, except those that were released. */
export function listPayments(db: Database, sessionId: string, fromMinute = 0): Promise<PaymentRow[]> {
  return db
    .selectFrom('payments')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .where('state', '<>', 'released')
    .where('minute', '>=', fromMinute)
    .orderBy('minute')
    .execute();
}
