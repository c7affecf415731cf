import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table request_keys (
      agent_id text primary key references agents,
      sealed_key text not null
    )`.execute(db);
  await sql`alter table sessions add column request_key_id text`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`alter table sessions drop column request_key_id`.execute(db);
  await sql`drop table request_keys`.execute(db);
}
