import { sql } from 'kysely';
import type { Database } from './database.ts';

/** A table is vacuumed once this many of its rows, plus this share of them, have changed. */
const DUE = { rows: 500, share: 0.1 };

/**
 * Does the work of autovacuum, which PGlite lacks. Without it, queries are planned with no statistics, and the space of
 * an updated row is never reused. It takes one table at a time, because it blocks the process.
 */
export async function vacuumPglite(db: Database): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select stats.relname as name from pg_stat_user_tables stats join pg_class on pg_class.oid = stats.relid
    where n_mod_since_analyze > ${sql.lit(DUE.rows)} + ${sql.lit(DUE.share)} * greatest(reltuples, 0)
    order by n_mod_since_analyze desc limit 1`.execute(db);
  for (const { name } of rows) await sql`vacuum (analyze) ${sql.table(name)}`.execute(db);
}
