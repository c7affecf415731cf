import { type Kysely, sql } from 'kysely';
import { AgentComputerError } from '../../base/errors.ts';

/** Each row gains the facts that used to follow from the running server's flags, and a session can be erased. */
export async function up(db: Kysely<unknown>): Promise<void> {
  // A server of version 0.1.0 could neither end a session nor record a payment truly in these tables.
  const { rows } = await sql`
    select from nodes where heartbeat_at > now() - interval '20 seconds'
    union all select from sessions where ended_at is null and heartbeat_at > now() - interval '20 seconds'`.execute(db);
  if (rows.length > 0) {
    const message =
      'A server of version 0.1.0 used this database in the last 20 seconds. Stop every node, and try again.';
    throw new AgentComputerError('conflict', message);
  }
  for (const statement of [...MONEY, ...SESSIONS, ...CREDENTIALS]) await statement.execute(db);
}

const REAL_NETWORKS = sql`('eip155:8453', 'solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp')`;
// Only a server with local chains ever funded a wallet by itself.
const HAD_LOCAL_CHAINS = sql`exists (select from wallets where funded_at is not null)`;

const MONEY = [
  sql`
    alter table payments
      add column test_money boolean not null default false,
      add column local_chain boolean not null default false`,
  sql`update payments set test_money = true, local_chain = ${HAD_LOCAL_CHAINS} where network not in ${REAL_NETWORKS}`,
  sql`alter table bills add column test_money boolean not null default false`,
  sql`update bills set test_money = coalesce(offer->>'network' not in ${REAL_NETWORKS}, ${HAD_LOCAL_CHAINS})`,
  sql`alter table usage add column test_money boolean not null default false`,
  sql`
    update usage set test_money = true
    where metric <> 'tokens' and day < coalesce(
      (select to_char(min(created_at) at time zone 'UTC', 'YYYY-MM-DD') from payments where not test_money), '9999')`,
  sql`alter table usage drop constraint usage_pkey, add primary key (account_id, day, metric, unit, test_money)`,
];

const SESSIONS = [
  sql`
    alter table sessions
      add column has_job boolean not null default false,
      add column recording_expires_at timestamptz,
      add column erase_at timestamptz,
      add column erased_at timestamptz,
      add column receipt_hash text`,
  sql`update sessions set has_job = true where driven_by <> 'caller' and room_id is null`,
  sql`drop index recordings_to_sweep`,
  sql`create index recordings_to_sweep on sessions (recording_expires_at) where recording in ('kept', 'unfinished')`,
  sql`create index sessions_to_erase on sessions (erase_at) where erase_at is not null and erased_at is null`,
  sql`update sessions set visibility = 'private' where end_reason = 'operator'`,
  sql`alter table answers add column session_id text`,
  sql`create index answers_by_session on answers (session_id) where session_id is not null`,
  sql`alter table profiles add column id uuid not null default gen_random_uuid()`,
  sql`
    create index events_of_results on events (session_id, seq)
    where body like '%"topic":"instruction"%' or body like '%"topic":"result"%'`,
  sql`
    create function refuse_unless_erased() returns trigger language plpgsql as $$
    begin
      if exists (select from removed join sessions on sessions.id = removed.session_id where erased_at is null) then
        raise exception '% is append-only', tg_table_name;
      end if;
      return null;
    end $$`,
  ...['events', 'receipts'].flatMap((name) => [
    sql`drop trigger append_only on ${sql.table(name)}`,
    sql`
      create trigger append_only before update or truncate on ${sql.table(name)}
      for each statement execute function refuse_change()`,
    sql`
      create trigger erased_only after delete on ${sql.table(name)} referencing old table as removed
      for each statement execute function refuse_unless_erased()`,
  ]),
];

const CREDENTIALS = [
  sql`alter table credentials add column parent_id text references credentials on delete cascade`,
  sql`create index credentials_by_parent on credentials (parent_id) where parent_id is not null`,
  sql`
    update credentials
    set expires_at = now() + case when scopes::text = '["watch"]' then interval '30 days' else interval '365 days' end
    where kind = 'token' and expires_at is null`,
];

export async function down(db: Kysely<unknown>): Promise<void> {
  const statements = [
    sql`alter table credentials drop column parent_id`,
    ...['events', 'receipts'].flatMap((name) => [
      sql`drop trigger erased_only on ${sql.table(name)}`,
      sql`drop trigger append_only on ${sql.table(name)}`,
      sql`
        create trigger append_only before update or delete or truncate on ${sql.table(name)}
        for each statement execute function refuse_change()`,
    ]),
    sql`drop function refuse_unless_erased`,
    sql`drop index events_of_results`,
    sql`alter table profiles drop column id`,
    sql`alter table answers drop column session_id`,
    sql`
      alter table sessions
        drop column has_job, drop column recording_expires_at, drop column erase_at, drop column erased_at, drop column receipt_hash`,
    sql`create index recordings_to_sweep on sessions (ended_at) where recording = 'kept'`,
    // The older table has one row for each day, so a day that saw both kinds of money keeps the real one.
    sql`
      delete from usage as test using usage as paid where test.test_money and not paid.test_money
        and (test.account_id, test.day, test.metric, test.unit) = (paid.account_id, paid.day, paid.metric, paid.unit)`,
    sql`alter table usage drop column test_money, add primary key (account_id, day, metric, unit)`,
    sql`alter table bills drop column test_money`,
    sql`alter table payments drop column test_money, drop column local_chain`,
  ];
  for (const statement of statements) await statement.execute(db);
}
