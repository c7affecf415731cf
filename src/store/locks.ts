import { sql } from 'kysely';
import type { Database } from './database.ts';

/** Runs work that only one node may do at a time. */
export type Exclusive = <Value>(name: string, work: () => Promise<Value>) => Promise<Value>;

/** Takes a named lock, which is held until the transaction ends. */
export async function lockName(transaction: Database, name: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(transaction);
}

/** This works only on Postgres, because the lock occupies a connection and PGlite has just one. */
export function exclusiveOn(db: Database): Exclusive {
  return (name, work) =>
    db.transaction().execute(async (transaction) => {
      await lockName(transaction, name);
      return work();
    });
}
