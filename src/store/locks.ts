import { sql } from 'kysely';
import { Mutex } from '../base/mutex.ts';
import type { Database } from './database.ts';

/** Runs work that only one node may do at a time. */
export type Exclusive = <Value>(name: string, work: () => Promise<Value>) => Promise<Value>;

/** Takes a named lock, which is held until the transaction ends. */
export async function lockName(transaction: Database, name: string): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(transaction);
}

/** This works only on Postgres, because the lock occupies a connection and PGlite has just one. */
export function exclusiveOn(db: Database): Exclusive {
  // Work waits in this process first, so that waiting takes no connection.
  const inProcess = exclusiveInProcess();
  return (name, work) =>
    inProcess(name, () =>
      db.transaction().execute(async (transaction) => {
        await lockName(transaction, name);
        return work();
      }),
    );
}

export function exclusiveInProcess(): Exclusive {
  const locks = new Map<string, { mutex: Mutex; users: number }>();
  return (name, work) => {
    const lock = locks.get(name) ?? { mutex: new Mutex(), users: 0 };
    locks.set(name, lock);
    lock.users++;
    return lock.mutex.run(work).finally(() => --lock.users === 0 && locks.delete(name));
  };
}
