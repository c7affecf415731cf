import { sql } from 'kysely';
import { toDecimal } from '../base/amounts.ts';
import type { Offer } from '../protocol/money.ts';
import type { Database } from '../store/database.ts';
import type { CommerceContext } from './context.ts';

const PAGE = 1000;
const COLUMNS =
  'time,type,state,session,agent,network,asset,amount,usd,payer,pay_to,transaction,test_money,spend,credit_change';

/** Quotes a cell, and keeps a spreadsheet from reading it as a formula or, for an 0x address, as a number. */
export function csvCell(text: string): string {
  const inert = /^(\s*[=+\-@＝＋－＠]|[\t\r\n]|0x)/i.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

interface Entry {
  time: Date;
  id: string;
  type: 'payment' | 'withdrawal' | 'credit';
  state: 'settled' | 'pending';
  sessionId: string | null;
  agent: string | null;
  offer: Offer | null;
  network: string;
  asset: string;
  /** For credit, this is what the session paid less what it was charged, which may be below 0. */
  amount: string;
  usd: string | null;
  payer: string;
  payTo: string;
  transaction: string | null;
  testMoney: boolean;
}

async function listEntries(db: Database, ownerId: string, after: Entry | undefined): Promise<Entry[]> {
  const start = sql`(${after?.time ?? new Date(0)}, ${after?.id ?? ''})`;
  const { rows } = await sql<Entry>`
    (
      select payments.created_at as time, payments.id,
        case when session_id is null then 'withdrawal' else 'payment' end as type, state, session_id,
        coalesce(agents.name, agent_id) as agent, offer, network, asset, amount::text, usd::text,
        payments.payer, payments.pay_to, transaction, payments.test_money
      from payments left join bills using (session_id) left join agents on agents.id = agent_id
      where payments.spender_id = ${ownerId} and state in ('settled', 'pending')
        and (payments.created_at, payments.id) > ${start}
      order by 1, 2 limit ${PAGE}
    ) union all (
      select closed_at, 'z' || session_id, 'credit', 'settled', session_id,
        coalesce(agents.name, agent_id), offer, offer->>'network', offer->>'asset', change::text, null,
        payer, offer->>'payTo', null, test_money
      from bills left join agents on agents.id = agent_id
      cross join lateral (
        select (select coalesce(sum(amount), 0) from payments where session_id = bills.session_id and state = 'settled')
          - (select coalesce(sum(amount), 0) from minutes where session_id = bills.session_id and refunded_at is null)
          as change
      ) credit
      where spender_id = ${ownerId} and payer is not null and change <> 0 and (closed_at, 'z' || session_id) > ${start}
      order by 1, 2 limit ${PAGE}
    )
    order by 1, 2 limit ${PAGE}`.execute(db);
  return rows;
}

function formatEntry(entry: Entry, token: { symbol: string; decimals: number } | undefined): string {
  const { type, state } = entry;
  const amount = BigInt(entry.amount);
  const signed = (value: bigint): string =>
    token ? `${value < 0n ? '-' : ''}${toDecimal(value < 0n ? -value : value, token.decimals)}` : String(value);
  const cells = [
    entry.time.toISOString(),
    type,
    state,
    entry.sessionId ?? '',
    entry.agent ?? '',
    entry.network,
    token?.symbol ?? entry.asset,
    type === 'credit' ? '' : signed(amount),
    type === 'payment' ? toDecimal(entry.usd ?? '0') : '',
    entry.payer,
    entry.payTo,
    entry.transaction ?? '',
    String(entry.testMoney),
  ];
  // These two may begin with a minus sign, and must still be read as numbers.
  const [spend, creditChange] =
    type === 'credit'
      ? [signed(-amount), signed(amount)]
      : [type === 'payment' && state === 'settled' ? signed(amount) : '', ''];
  return `${[...cells.map(csvCell), spend, creditChange].join(',')}\r\n`;
}

/**
 * Yields an owner's withdrawals and payments, from their wallet or over x402, and the credit that each ended session
 * left or used. The lines follow RFC 4180, oldest first.
 */
export async function* spendCsv({ db, chains }: CommerceContext, ownerId: string): AsyncGenerator<string> {
  yield `\uFEFF${COLUMNS}\r\n`;
  const tokens = chains.flatMap((chain) => chain.tokens);
  let last: Entry | undefined;
  do {
    const page = await listEntries(db, ownerId, last);
    for (const entry of page)
      yield formatEntry(entry, entry.offer ?? tokens.find(({ asset }) => asset === entry.asset));
    last = page[PAGE - 1];
  } while (last);
}
