import type { Database } from '../store/database.ts';

const KEPT_MS = 30 * 86_400_000;

/** Keeps the address that a session was hired from, so that a ban on the address can find the session. */
export async function saveOrigin(db: Database, sessionId: string, address: string): Promise<void> {
  await db.insertInto('origins').values({ sessionId, address }).execute();
}

export async function sweepOrigins(db: Database): Promise<void> {
  await db
    .deleteFrom('origins')
    .where('createdAt', '<', new Date(Date.now() - KEPT_MS))
    .execute();
}
