import { sql } from 'kysely';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Usage, UsageRow } from '../protocol/usage.ts';
import type { Database } from '../store/database.ts';
import type { CommerceContext } from './context.ts';
import { DAY_MS } from './ledger/spend-caps.ts';

const FEES_AT_ONCE = 50;

export type UsageEntry = Omit<UsageRow, 'day'> & { accountId: string; testMoney?: boolean };

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** Call this in the transaction that records the event being counted, so that it counts exactly once. */
export async function addUsage(db: Database, time: Date, entries: UsageEntry[]): Promise<void> {
  const rows = entries
    .filter(({ amount }) => amount !== '0')
    .map((entry) => ({ ...entry, day: dayOf(time.getTime()) }));
  if (rows.length === 0) return;
  // Rows are always written in the same order, so that two transactions cannot deadlock.
  const keyOf = ({ accountId, metric, unit }: UsageEntry): string => `${accountId} ${metric} ${unit}`;
  await db
    .insertInto('usage')
    .values(rows.sort((one, other) => (keyOf(one) < keyOf(other) ? -1 : 1)))
    .onConflict((conflict) =>
      conflict
        .columns(['accountId', 'day', 'metric', 'unit', 'testMoney'])
        .doUpdateSet({ amount: sql`usage.amount + excluded.amount` }),
    )
    .execute();
}

/** Money is totalled only in the kind that the server takes now, so that test money is never added to real money. */
export async function readUsage(
  { db, clock, testMoney }: CommerceContext,
  accountId: string,
  count: number,
): Promise<Usage> {
  const now = clock.now();
  const days = Array.from({ length: count }, (_, index) => dayOf(now - (count - 1 - index) * DAY_MS));
  const rows = await db
    .selectFrom('usage')
    .select(['day', 'metric', 'unit', 'amount'])
    .where('accountId', '=', accountId)
    .where((row) => row.or([row('metric', '=', 'tokens'), row('testMoney', '=', testMoney)]))
    .where('day', '>=', days[0] ?? '')
    .orderBy('day')
    .execute();
  return { testMoney, days, rows };
}

/** Lists the newest transactions whose fee has not been counted, each with a query that marks it, once. */
async function listUncounted({ db, localChain }: CommerceContext, network: string) {
  // `and` would write "is false", which Postgres does not match with the indexes' condition.
  const isDue = ['isFeeCounted', '=', false] as const;
  const payments = await db
    .selectFrom('payments')
    .select(['id', 'transaction', 'createdAt'])
    .where((payment) => payment.and({ state: 'settled', network, localChain }))
    .where(...isDue)
    .orderBy('createdAt', 'desc')
    .limit(FEES_AT_ONCE)
    .execute();
  const errands = db.selectFrom('errands').select(['transaction', 'createdAt']).where('network', '=', network);
  const own = localChain
    ? []
    : await errands
        .where(...isDue)
        .orderBy('createdAt', 'desc')
        .limit(FEES_AT_ONCE)
        .execute();
  const counted = { isFeeCounted: true };
  return [
    ...payments.map(({ id, ...row }) => ({
      ...row,
      mark: (trx: Database) =>
        trx
          .updateTable('payments')
          .set(counted)
          .where('id', '=', id)
          .where(...isDue),
    })),
    ...own.map((row) => ({
      ...row,
      mark: (trx: Database) =>
        trx
          .updateTable('errands')
          .set(counted)
          .where('transaction', '=', row.transaction)
          .where(...isDue),
    })),
  ];
}

/** Asks the chains what the operator's key paid in fees and rent, and counts it for the owner. */
export async function countFees(context: CommerceContext, ownerId: string): Promise<void> {
  const { db, chains, testMoney } = context;
  for (const chain of chains) {
    for (const { transaction, createdAt, mark } of await listUncounted(context, chain.network)) {
      const fee = await chain.readFee(transaction ?? '').catch(ignoreError('looking up a fee'));
      if (fee === undefined) break;
      await db.transaction().execute(async (trx) => {
        if ((await mark(trx).executeTakeFirst()).numUpdatedRows === 0n) return;
        const unit = chain.family === 'evm' ? 'ETH' : 'SOL';
        await addUsage(trx, createdAt, [{ accountId: ownerId, metric: 'fees', unit, amount: String(fee), testMoney }]);
      });
    }
  }
}
