import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table usage (
      account_id text not null references accounts,
      day text not null,
      metric text not null,
      unit text not null,
      amount amount not null,
      primary key (account_id, day, metric, unit)
    )`.execute(db);
  await sql`
    create table playbooks (
      account_id text not null references accounts,
      name text not null,
      sealed_source text not null,
      sealed_params text not null,
      steps integer not null,
      updated_at timestamptz not null,
      primary key (account_id, name)
    )`.execute(db);
  await sql`alter table payments add column is_fee_counted boolean not null default false`.execute(db);
  await sql`create index fees_to_count on payments (created_at) where state = 'settled' and not is_fee_counted`.execute(
    db,
  );
  await indexLists(db);
}

/** One for each filter that could otherwise read through a large account and find little. */
async function indexLists(db: Kysely<unknown>): Promise<void> {
  const newestFirst = sql`created_at desc, id desc`;
  const indexes = [
    sql`sessions_public on sessions (${newestFirst}) where visibility = 'public'`,
    sql`sessions_public_by_agent on sessions (agent_id, ${newestFirst}) where visibility = 'public'`,
    sql`sessions_by_agent on sessions (account_id, agent_id, ${newestFirst})`,
    sql`sessions_by_hirer_agent on sessions (hirer_agent_id, ${newestFirst}) where hirer_agent_id is not null`,
    sql`sessions_gone_wrong on sessions (status, account_id, ${newestFirst}) where status in ('failed', 'killed')`,
  ];
  for (const index of indexes) await sql`create index ${index}`.execute(db);
  // Search gives the same answers without this index, so a Postgres that withholds the extension is still usable.
  await sql`
    do $$ begin
      if exists (select from pg_available_extensions where name = 'pg_trgm') then
        create extension if not exists pg_trgm;
        create index sessions_by_task on sessions using gin (task gin_trgm_ops) with (gin_pending_list_limit = 256);
      end if;
    exception when insufficient_privilege or feature_not_supported or undefined_object then null;
    end $$`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`
    drop index if exists sessions_public, sessions_public_by_agent, sessions_by_agent, sessions_by_hirer_agent,
      sessions_gone_wrong, sessions_by_task`.execute(db);
  await sql`alter table payments drop column is_fee_counted`.execute(db);
  await sql`drop table usage, playbooks`.execute(db);
}
