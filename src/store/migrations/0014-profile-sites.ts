import { type Kysely, sql } from 'kysely';

/** A profile's state is sealed, so the sites of an existing one are filled in when it is next listed. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`alter table profiles add column sites json`.execute(db);
}

export async function down(db: Kysely<unknown>): Promise<void> {
  await sql`alter table profiles drop column sites`.execute(db);
}
