import { toAtomic, toDecimal } from '../../base/amounts.ts';
import { hasCode } from '../../base/errors.ts';
import { ReachedCap } from '../../protocol/money.ts';
import type { Database } from '../../store/database.ts';
import { creditKeyOf, readFreeCredit } from './credit.ts';
import { shortfallThrough } from './minutes.ts';
import { usdValueOf } from './payments.ts';
import { isPaid, listPayments, type PaidBill } from './rows.ts';
import { checkSessionCaps, readCaps } from './spend-caps.ts';

// A look at the minutes to come, for warnings and their wording. It takes no lock, so it never decides a payment.

export interface Outlook {
  bill: PaidBill;
  /** What must still be paid to run through a minute. It is 0 or less if credit and payments on their way cover it. */
  owedThrough(index: number): bigint;
}

export interface CapAhead {
  /** The first minute that the cap does not allow. */
  minute: number;
  cap: ReachedCap;
  message: string;
}

/** Returns undefined for a session that is free or has ended. */
export async function readOutlook(db: Database, sessionId: string): Promise<Outlook | undefined> {
  const bill = await db.selectFrom('bills').selectAll().where('sessionId', '=', sessionId).executeTakeFirst();
  if (!bill || bill.closedAt || !isPaid(bill)) return undefined;
  const payments = await listPayments(db, sessionId, bill.nextMinute);
  const credit = await readFreeCredit(db, creditKeyOf(bill));
  return { bill, owedThrough: (index) => shortfallThrough(bill, payments, index) - credit };
}

/** Returns the cap that an error reports, or undefined for any other error. */
export function readCapError(error: unknown): Omit<CapAhead, 'minute'> | undefined {
  if (!hasCode(error, ...ReachedCap.options)) return undefined;
  return { cap: ReachedCap.parse(error.code), message: error.message };
}

async function findSessionCap(db: Database, bill: PaidBill, through: number): Promise<CapAhead | undefined> {
  let found: CapAhead | undefined;
  // The search goes backward, so that a session far from its cap costs one query.
  for (let minute = through; minute >= bill.nextMinute; minute--) {
    try {
      await checkSessionCaps(db, bill, minute + 1);
      break;
    } catch (error) {
      const reached = readCapError(error);
      if (!reached) throw error;
      found = { ...reached, minute };
    }
  }
  return found;
}

async function findPaymentCap(
  db: Database,
  { bill, owedThrough }: Outlook,
  through: number,
  now: number,
): Promise<CapAhead | undefined> {
  if (!bill.spenderId || owedThrough(through) <= 0n) return undefined;
  const { perPaymentUsd, perDayUsd, spentTodayUsd } = await readCaps(db, bill.spenderId, bill.testMoney, now);
  for (let minute = bill.nextMinute; minute <= through; minute++) {
    if (owedThrough(minute) <= 0n) continue;
    if (perPaymentUsd !== null && BigInt(bill.minuteUsd) > toAtomic(perPaymentUsd)) {
      const message = `A minute costs $${toDecimal(bill.minuteUsd)}, over the cap of $${perPaymentUsd} on one payment: raise the cap to go on.`;
      return { minute, cap: 'per_tx_exceeded', message };
    }
    const usd = toAtomic(spentTodayUsd) + usdValueOf(bill, owedThrough(minute));
    if (perDayUsd !== null && usd > toAtomic(perDayUsd)) {
      const message = `Spending in 24 hours would come to $${toDecimal(usd)}, over its cap of $${perDayUsd}: raise the cap to go on.`;
      return { minute, cap: 'daily_exceeded', message };
    }
  }
  return undefined;
}

/** Finds the first minute, up to `through`, that a cap or a freeze would stop if nothing else were spent. */
export async function findCapAhead(
  db: Database,
  outlook: Outlook,
  through: number,
  now: number,
): Promise<CapAhead | undefined> {
  const ofSession = await findSessionCap(db, outlook.bill, through);
  return (await findPaymentCap(db, outlook, ofSession ? ofSession.minute - 1 : through, now)) ?? ofSession;
}
