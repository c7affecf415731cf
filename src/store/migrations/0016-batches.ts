import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table batches (
      id text primary key,
      account_id text not null references accounts on delete cascade,
      name text not null,
      digest text not null,
      sealed_terms text,
      holds_secrets boolean not null,
      sealed_columns text not null,
      tier text not null,
      windowed boolean not null,
      parallel integer not null,
      max_spend_usd text,
      status text not null,
      stop_reason json,
      node_id text,
      created_at timestamptz not null,
      ended_at timestamptz,
      retained_until timestamptz,
      erase_at timestamptz
    )`.execute(db);
  await sql`create index batches_by_account on batches (account_id, created_at desc, id desc)`.execute(db);
  await sql`create index batches_by_digest on batches (account_id, digest)`.execute(db);
  await sql`create index batches_open on batches (created_at) where ended_at is null`.execute(db);
  await sql`create index batches_to_erase on batches (erase_at) where erase_at is not null`.execute(db);
  await sql`create index batches_with_secrets on batches (retained_until) where holds_secrets`.execute(db);
  await sql`
    create table batch_rows (
      batch_id text not null references batches on delete cascade,
      line integer not null,
      sealed_cells text not null,
      state text not null default 'waiting',
      attempts integer not null default 0,
      has_submitted boolean not null default false,
      session_id text,
      seq integer,
      sealed_result text,
      ended_at timestamptz,
      primary key (batch_id, line)
    )`.execute(db);
  await sql`create index batch_rows_by_state on batch_rows (batch_id, state, line)`.execute(db);
  await sql`
    create table batch_sessions (
      session_id text primary key,
      batch_id text not null references batches on delete cascade,
      minute_usd bigint not null,
      minutes integer not null,
      is_settled boolean not null default false,
      is_erased boolean not null default false,
      position bigint generated always as identity
    )`.execute(db);
  await sql`create index batch_sessions_by_batch on batch_sessions (batch_id, position)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table batch_sessions, batch_rows, batches`.execute(db);
}
