import { type Kysely, sql } from 'kysely';

/** A session or a room is alive for as long as its node is, so only nodes have a heartbeat. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table sessions drop column heartbeat_at`.execute(db);
  await sql`alter table rooms drop column heartbeat_at, alter column node_id drop not null`.execute(db);
  await sql`update rooms set node_id = null`.execute(db);
  await sql`alter table hirer_places rename to hirer_sessions`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`alter table hirer_sessions rename to hirer_places`.execute(db);
  await sql`delete from nodes`.execute(db);
  await sql`update rooms set node_id = '' where node_id is null`.execute(db);
  await sql`alter table rooms alter column node_id set not null`.execute(db);
  for (const table of [sql.table('sessions'), sql.table('rooms')]) {
    await sql`alter table ${table} add column heartbeat_at timestamptz not null default 'epoch'`.execute(db);
    await sql`alter table ${table} alter column heartbeat_at drop default`.execute(db);
  }
}
