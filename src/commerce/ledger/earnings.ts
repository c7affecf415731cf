import { sql } from 'kysely';
import type { Earning, Earnings } from '../../protocol/money.ts';
import type { CommerceContext } from '../context.ts';

/** Totals an agent's sessions, in the kind of money that the server takes now. The address used last comes first. */
export async function readEarnings({ db, testMoney }: CommerceContext, agentId: string): Promise<Earnings> {
  const { rows } = await sql<Earning>`
    select offer->>'network' as network, offer->>'asset' as asset, offer->>'symbol' as symbol,
      (offer->>'decimals')::int as decimals, offer->>'payTo' as pay_to, wallets.owner_id as wallet_of,
      count(*)::int as sessions, sum(billed.count)::int as minutes,
      sum(billed.amount)::text as earned, sum(paid.amount)::text as received
    from bills
    left join wallets on wallets.address = offer->>'payTo'
    cross join lateral (
      select count(*), coalesce(sum(amount), 0) as amount from minutes
      where session_id = bills.session_id and refunded_at is null
    ) billed
    cross join lateral (
      select coalesce(sum(amount), 0) as amount from payments
      where session_id = bills.session_id and state = 'settled'
    ) paid
    where agent_id = ${agentId} and bills.payer is not null and test_money = ${testMoney}
      and billed.amount + paid.amount > 0
    group by 1, 2, 3, 4, 5, 6
    order by max(created_at) desc`.execute(db);
  return { testMoney, earnings: rows };
}
