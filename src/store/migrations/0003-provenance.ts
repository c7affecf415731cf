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
    create function refuse_change() returns trigger language plpgsql as $$
    begin
      raise exception '% is append-only', tg_table_name;
    end $$`.execute(db);
  for (const table of ['events', 'receipts']) {
    await sql`
      create trigger append_only before update or delete or truncate on ${sql.table(table)}
      for each statement execute function refuse_change()`.execute(db);
  }
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table signing_keys, receipts, events`.execute(db);
  await sql`drop function refuse_change`.execute(db);
}
