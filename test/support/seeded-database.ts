import { sql } from 'kysely';
import { newDatabase } from './databases.ts';

/** A database with account `a`, its agent `g`, and a live session `s`. */
export async function databaseWithSession(engine) {
  const db = await newDatabase(engine);
  await sql`insert into accounts (id, role) values ('a', 'owner')`.execute(db);
  await sql`insert into agents (id, account_id, name) values ('g', 'a', 'Agent')`.execute(db);
  await sql`
    insert into sessions (id, agent_id, agent_name, node_id, tier, driven_by, visibility, status, created_at)
    values ('s', 'g', '', 'n', 'browser', 'caller', 'private', 'live', now())`.execute(db);
  return db;
}
