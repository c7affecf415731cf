import { sql } from 'kysely';
import { messageOf } from '../base/errors.ts';
import type { LedgerReport } from '../protocol/money.ts';
import type { Database } from '../store/database.ts';
import { type CommerceContext, isFromOldTestChain, requireChain } from './context.ts';
import type { CreditKey } from './ledger/credit.ts';

const LOOKUPS_AT_ONCE = 8;
const TRANSFER = ['network', 'transaction', 'asset', 'payer', 'payTo', 'amount', 'testMoney', 'localChain'] as const;

/** Checks that the ledger is consistent. Each check is one SQL statement, so concurrent writes cannot make it fail. */
async function checkConsistency(db: Database): Promise<string[]> {
  const positions = await sql<CreditKey & { owed: string; kept: string }>`
    with terms as (
      select session_id, balance, payer, offer->>'payTo' as pay_to, offer->>'network' as network, offer->>'asset' as asset
      from bills where payer is not null
    ), entries as (
      select payer, pay_to, network, asset, amount::numeric as owed, 0::numeric as kept
      from payments where state = 'settled' and session_id is not null
      union all select payer, pay_to, network, asset, -amount, 0
      from minutes join terms using (session_id) where refunded_at is null
      union all select payer, pay_to, network, asset, 0, balance from terms
      union all select payer, pay_to, network, asset, 0, amount from credits
    )
    select payer, pay_to, network, asset, sum(owed) as owed, sum(kept) as kept from entries
    group by payer, pay_to, network, asset having sum(owed) <> sum(kept)`.execute(db);
  const gaps = await sql<{ sessionId: string }>`
    select session_id from bills left join minutes using (session_id)
    group by bills.session_id having count(index) <> next_minute or max(index) >= next_minute`.execute(db);
  return [
    ...positions.rows.map(
      ({ payer, payTo, network, asset, owed, kept }) =>
        `${payer} has a credit of ${kept} with ${payTo} (${asset} on ${network}), but payments less minutes are ${owed}.`,
    ),
    ...gaps.rows.map(({ sessionId }) => `The minutes of ${sessionId} are not numbered without a gap.`),
  ];
}

const countOf = (groups: { count: string }[]): number => groups.reduce((sum, { count }) => sum + Number(count), 0);

/** Checks the ledger against itself and against the chains. It changes nothing. */
export async function checkLedger(context: CommerceContext): Promise<LedgerReport> {
  const { db } = context;
  const problems = await checkConsistency(db);
  // Payments are grouped, because one transaction may carry several, even equal ones.
  const settled = await db
    .selectFrom('payments')
    .select(TRANSFER)
    .select(({ fn }) => fn.countAll<string>().as('count'))
    .where('state', '=', 'settled')
    .groupBy(TRANSFER)
    .execute();
  const groups = settled.filter((group) => !isFromOldTestChain(context, group));

  async function confirm({ network, transaction, count, ...transfer }: (typeof groups)[number]): Promise<void> {
    try {
      const made = await requireChain(context, network).countTransfers(transaction ?? '', transfer);
      if (made >= Number(count)) return;
      const what = `${transfer.amount} from ${transfer.payer} to ${transfer.payTo}`;
      problems.push(`The ledger has ${count} payment(s) of ${what} in ${transaction}, but ${network} shows ${made}.`);
    } catch (error) {
      problems.push(`${transaction} could not be checked: ${messageOf(error)}`);
    }
  }
  for (let start = 0; start < groups.length; start += LOOKUPS_AT_ONCE) {
    await Promise.all(groups.slice(start, start + LOOKUPS_AT_ONCE).map(confirm));
  }

  const unresolved = await db
    .selectFrom('payments')
    .select(['id', 'network', 'testMoney', 'localChain'])
    .where('state', 'in', ['pending', 'refused'])
    .execute();
  const { minutes } = await db
    .selectFrom('minutes')
    .select(({ fn }) => fn.countAll<string>().as('minutes'))
    .where('refundedAt', 'is', null)
    .executeTakeFirstOrThrow();
  return {
    ok: problems.length === 0,
    payments: countOf(groups),
    earlierTestPayments: countOf(settled) - countOf(groups),
    minutes: Number(minutes),
    unresolved: unresolved.filter((payment) => !isFromOldTestChain(context, payment)).map(({ id }) => id),
    problems,
  };
}
