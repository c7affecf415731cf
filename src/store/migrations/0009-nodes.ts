import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table nodes (id text primary key, state json not null, heartbeat_at timestamptz not null)`.execute(
    db,
  );
  await sql`
    create table hirer_places (
      session_id text not null,
      hirer text not null,
      created_at timestamptz not null default now(),
      primary key (session_id, hirer)
    )`.execute(db);
  await sql`create index hirer_places_by_hirer on hirer_places (hirer)`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`drop table hirer_places, nodes`.execute(db);
}
