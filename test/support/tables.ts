import { join } from 'node:path';
import { sql } from 'kysely';
import { openDatabase } from '../../src/store/database.ts';

/** Every table of a stopped server's built-in database, as `[name, rows]` with each row as text. */
export async function tablesIn(dataDir) {
  const db = await openDatabase({ kind: 'pglite', folder: join(dataDir, 'db') });
  const { rows } = await sql`select tablename as name from pg_tables where schemaname = current_schema()`.execute(db);
  const dump = async ({ name }) => [name, (await sql`select t::text from ${sql.table(name)} t`.execute(db)).rows];
  return Promise.all(rows.map(dump)).finally(() => db.destroy());
}
