import type { Selectable } from 'kysely';
import { toAtomic, toDecimal } from '../../base/amounts.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Caps, CapsView } from '../../protocol/money.ts';
import type { Database } from '../../store/database.ts';
import type { CapsTable } from '../../store/tables/ledger.ts';
import type { BillRow } from './rows.ts';

export const DAY_MS = 86_400_000;
/** A leaked key or a runaway job can spend this much real money in a day, until the owner chooses another cap. */
const DEFAULT_PER_DAY = String(toAtomic('10'));

type Spending = Pick<BillRow, 'accountId' | 'spenderId' | 'minuteUsd' | 'maxSpendUsd'>;
type CapCode = 'per_tx_exceeded' | 'daily_exceeded' | 'session_cap_exceeded';

/** An amount equal to the cap is allowed. */
function requireWithin(code: CapCode, what: string, usd: bigint, cap: string | null | undefined): void {
  if (cap === null || cap === undefined || usd <= BigInt(cap)) return;
  const message = `${what} would come to $${toDecimal(usd)}, over its cap of $${toDecimal(cap)}: raise the cap to go on.`;
  throw new AgentComputerError(code, message, { detail: { capUsd: toDecimal(cap), wantedUsd: toDecimal(usd) } });
}

/** Throws unless the session may last `minutes` minutes, however they are paid. A frozen account freezes its agents. */
export async function checkSessionCaps(db: Database, bill: Spending, minutes: number): Promise<void> {
  const owners = [bill.spenderId, bill.accountId].filter((id) => id !== null);
  const rows = owners.length ? await db.selectFrom('caps').selectAll().where('ownerId', 'in', owners).execute() : [];
  if (rows.some((row) => row.frozen)) {
    throw new AgentComputerError('wallet_frozen', 'Spending is frozen: lift the freeze to go on.');
  }
  const usd = BigInt(bill.minuteUsd) * BigInt(minutes);
  const spenderCap = rows.find((row) => row.ownerId === bill.spenderId)?.perSession;
  for (const cap of [bill.maxSpendUsd, spenderCap]) requireWithin('session_cap_exceeded', 'This session', usd, cap);
}

function dailyCapOf(caps: Selectable<CapsTable> | undefined, testMoney: boolean): string | null {
  return caps?.perDay ?? (testMoney || caps?.isDailyCapLifted ? null : DEFAULT_PER_DAY);
}

/** Test money never counts against a cap on real money. */
async function readSpentToday(db: Database, spenderId: string, testMoney: boolean, now: number): Promise<bigint> {
  const { usd } = await db
    .selectFrom('payments')
    .select((row) => row.fn.sum<string | null>('usd').as('usd'))
    .where('spenderId', '=', spenderId)
    .where('testMoney', '=', testMoney)
    .where('createdAt', '>', new Date(now - DAY_MS))
    .where('state', '<>', 'released')
    .executeTakeFirstOrThrow();
  return BigInt(usd ?? 0);
}

/**
 * Throws if a payment that this transaction has just written passes a cap. The lock is held until the commit, so of two
 * racing payments the second counts the first.
 */
export async function checkPaymentCaps(
  trx: Database,
  spenderId: string,
  usd: bigint,
  testMoney: boolean,
  now: number,
): Promise<void> {
  if (!testMoney) {
    // The default cap needs a row to lock too.
    await trx
      .insertInto('caps')
      .values({ ownerId: spenderId })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  const caps = await trx.selectFrom('caps').selectAll().where('ownerId', '=', spenderId).forUpdate().executeTakeFirst();
  requireWithin('per_tx_exceeded', 'This payment', usd, caps?.perPayment);
  const perDay = dailyCapOf(caps, testMoney);
  if (perDay === null) return;
  requireWithin('daily_exceeded', 'Spending in 24 hours', await readSpentToday(trx, spenderId, testMoney, now), perDay);
}

export async function readCaps(db: Database, ownerId: string, testMoney: boolean, now: number): Promise<CapsView> {
  const caps = await db.selectFrom('caps').selectAll().where('ownerId', '=', ownerId).executeTakeFirst();
  const dollars = (cap: string | null | undefined): string | null => (cap ? toDecimal(cap) : null);
  return {
    perPaymentUsd: dollars(caps?.perPayment),
    perDayUsd: dollars(dailyCapOf(caps, testMoney)),
    perSessionUsd: dollars(caps?.perSession),
    frozen: caps?.frozen ?? false,
    spentTodayUsd: toDecimal(await readSpentToday(db, ownerId, testMoney, now)),
  };
}

export async function writeCaps(
  db: Database,
  ownerId: string,
  testMoney: boolean,
  change: Partial<Caps>,
): Promise<void> {
  const atomic = (usd: string | null | undefined) => usd && String(toAtomic(usd));
  const row = {
    ownerId,
    perPayment: atomic(change.perPaymentUsd),
    perDay: atomic(change.perDayUsd),
    isDailyCapLifted: testMoney || change.perDayUsd === undefined ? undefined : change.perDayUsd === null,
    perSession: atomic(change.perSessionUsd),
    frozen: change.frozen,
  };
  await db
    .insertInto('caps')
    .values(row)
    .onConflict((conflict) => conflict.column('ownerId').doUpdateSet(row))
    .execute();
}
