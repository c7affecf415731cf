import { sql } from 'kysely';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Database } from '../../store/database.ts';
import type { CreditKey } from '../ledger/credit.ts';

/** Checks that the ledger is consistent. Each check is one SQL statement, so concurrent writes cannot make it fail. */
export async function checkConsistency(db: Database): Promise<string[]> {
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
        `${payer} has a credit of ${kept} with ${payTo} (${asset} on ${nameNetwork(network)}), but payments less minutes are ${owed}.`,
    ),
    ...gaps.rows.map(({ sessionId }) => `The minutes of ${sessionId} are not numbered without a gap.`),
  ];
}
