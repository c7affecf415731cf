import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table sessions (
      id text primary key,
      account_id text references accounts,
      hirer_agent_id text references agents,
      payer text,
      agent_id text not null references agents,
      agent_name text not null,
      node_id text not null,
      tier text not null,
      isolation text,
      driven_by text not null,
      task text,
      start_url text,
      sealed_webhook text,
      visibility text not null,
      max_spend_usd text,
      max_duration_s integer,
      screen json,
      recording text not null default 'none',
      recording_started_at timestamptz,
      status text not null,
      end_reason text,
      result json,
      error json,
      created_at timestamptz not null,
      started_at timestamptz,
      paid_until timestamptz,
      heartbeat_at timestamptz not null,
      ended_at timestamptz,
      retained_until timestamptz,
      swept_at timestamptz
    )`.execute(db);
  await sql`create index sessions_by_account on sessions (account_id, created_at desc, id desc)`.execute(db);
  await sql`create index sessions_by_payer on sessions (payer, created_at desc, id desc) where payer is not null`.execute(
    db,
  );
  // No index holds heartbeat_at or paid_until, so updating them writes to none.
  await sql`create index sessions_open on sessions (created_at desc, id desc) where ended_at is null`.execute(db);
  await sql`create index sessions_to_sweep on sessions (retained_until) where swept_at is null`.execute(db);
  await sql`create index recordings_to_sweep on sessions (ended_at) where recording = 'kept'`.execute(db);
  await sql`
    create table deliveries (
      id text primary key,
      session_id text not null references sessions,
      type text not null,
      data json not null,
      state text not null default 'pending' check (state in ('pending', 'delivered', 'failed')),
      attempts integer not null default 0,
      problem text,
      created_at timestamptz not null,
      due_at timestamptz not null
    )`.execute(db);
  await sql`create index deliveries_by_session on deliveries (session_id)`.execute(db);
  await sql`create index deliveries_due on deliveries (due_at) where state = 'pending'`.execute(db);
  await sql`
    create table answers (
      scope text not null,
      key text not null,
      request_digest text not null,
      payment_id text,
      node_id text not null,
      sealed_answer text,
      created_at timestamptz not null,
      primary key (key, scope)
    )`.execute(db);
  await sql`create index answers_by_age on answers (created_at)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table answers, deliveries, sessions`.execute(db);
}
