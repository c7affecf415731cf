import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table bans (
      id bigint generated always as identity primary key,
      kind text not null check (kind in ('account', 'wallet', 'address')),
      subject text not null,
      reason text,
      created_at timestamptz not null default now(),
      unique (subject, kind)
    )`.execute(db);
  await sql`
    create table reports (
      id bigint generated always as identity primary key,
      session_id text not null references sessions,
      text text not null,
      address text not null,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`
    create table origins (
      session_id text primary key references sessions,
      address text not null,
      created_at timestamptz not null default now()
    )`.execute(db);
  await sql`create index origins_by_age on origins (created_at)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table origins, reports, bans`.execute(db);
}
