import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table events (
      session_id text not null references sessions,
      seq integer not null,
      body text not null,
      primary key (session_id, seq)
    )`.execute(db);
  await sql`create table receipts (session_id text primary key references sessions, jws text not null)`.execute(db);
  await sql`
    create table signing_keys (
      kid text primary key,
      public_jwk json not null,
      sealed_private_jwk text,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`
    create unique index signing_keys_one_active on signing_keys ((true))
    where sealed_private_jwk is not null`.execute(db);
  await sql`
    create table agent_keys (
      agent_id text primary key references agents,
      address text not null,
      sealed_key text not null
    )`.execute(db);
  await sql`
    create table diary (
      id bigint generated always as identity primary key,
      agent_id text not null references agents,
      session_id text unique references sessions,
      digest text not null unique,
      type text not null,
      payload json not null,
      source_skill text,
      signature text not null,
      signer_address text not null,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`create index diary_by_agent on diary (agent_id, id)`.execute(db);
  await sql`
    create table anchors (
      id bigint generated always as identity primary key,
      session_id text not null references sessions,
      phase text not null check (phase in ('open', 'close')),
      state text not null default 'pending' check (state in ('pending', 'written', 'gap')),
      network text not null,
      text text not null,
      attempts integer not null default 0,
      due_at timestamptz not null,
      transaction text,
      unique (session_id, phase)
    )`.execute(db);
  await sql`create index anchors_pending on anchors (id) where state = 'pending'`.execute(db);
  await sql`
    create function refuse_change() returns trigger language plpgsql as $$
    begin
      raise exception '% is append-only', tg_table_name;
    end $$`.execute(db);
  for (const table of ['events', 'receipts', 'diary']) {
    await sql`
      create trigger append_only before update or delete or truncate on ${sql.table(table)}
      for each statement execute function refuse_change()`.execute(db);
  }
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table anchors, diary, agent_keys, signing_keys, receipts, events`.execute(db);
  await sql`drop function refuse_change`.execute(db);
}
