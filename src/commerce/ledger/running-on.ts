import type { Database } from '../../store/database.ts';
import { lockName } from '../../store/locks.ts';
import type { PaidBill } from './rows.ts';
import { DAY_MS } from './spend-caps.ts';

/** A payer's sessions may have run on into this many minutes of the last 24 hours that are not billed. */
const MAX_UNBILLED_PER_PAYER = 30;

/**
 * Says whether a locked bill's computer may run on while its next minute's payment confirms, and records that it does.
 * Billing the minute clears the record. The first minute never runs on, so each chance to do so costs a paid minute.
 */
export async function allowRunningOn(trx: Database, bill: PaidBill, now: number): Promise<boolean> {
  if (bill.nextMinute === 0 || bill.ranOnAt) return false;
  await lockName(trx, `running on for ${bill.payer}`);
  const { unbilled } = await trx
    .selectFrom('bills')
    .select(({ fn }) => fn.countAll<string>().as('unbilled'))
    .where('payer', '=', bill.payer)
    .where('ranOnAt', '>', new Date(now - DAY_MS))
    .executeTakeFirstOrThrow();
  if (Number(unbilled) >= MAX_UNBILLED_PER_PAYER) return false;
  await trx
    .updateTable('bills')
    .set({ ranOnAt: new Date(now) })
    .where('sessionId', '=', bill.sessionId)
    .execute();
  return true;
}
