import { sql } from 'kysely';
import type { Database } from './database.ts';
import { LIMIT_IDLING } from './dialect.ts';

/** Runs `work` in a transaction that is begun by hand, because Kysely's migrator refuses to run in one of Kysely's. */
export function inManualTransaction<Value>(
  db: Database,
  work: (transaction: Database) => Promise<Value>,
): Promise<Value> {
  return db.connection().execute(async (transaction) => {
    await sql`begin`.execute(transaction);
    try {
      await sql.raw(LIMIT_IDLING).execute(transaction);
      const value = await work(transaction);
      await sql`commit`.execute(transaction);
      return value;
    } catch (error) {
      // A connection that is lost rolls back by itself.
      await Promise.allSettled([sql`rollback`.execute(transaction)]);
      throw error;
    }
  });
}
