import { ignore } from '../base/waiting.ts';
import type { Sealer } from '../guard/sealer.ts';
import { type HirerLimits, type Quota, requireBelowQuotas } from '../sessions/hirer-limits.ts';
import type { Database } from '../store/database.ts';
import { lockName } from '../store/locks.ts';

/** A session's row follows its place within moments, unless its node died between the two. */
const UNCLAIMED_MS = 60_000;

/** Counts in Postgres, so that the limits hold across nodes, and through a restart of Redis. */
export function sharedHirerLimits(db: Database, sealer: Sealer): HirerLimits & { sweep(): Promise<void> } {
  const keyOf = (who: string): string => sealer.digest('hirer', who);

  async function check(reader: Database, quotas: Quota[]): Promise<void> {
    if (quotas.length === 0) return;
    const keys = quotas.map(({ who }) => keyOf(who));
    const taken = await reader
      .selectFrom('hirerPlaces')
      .leftJoin('sessions', 'sessions.id', 'hirerPlaces.sessionId')
      .select('hirer')
      .where('hirer', 'in', keys)
      .where('sessions.endedAt', 'is', null)
      .execute();
    const hirers = taken.map(({ hirer }) => hirer);
    requireBelowQuotas(quotas, (who) => {
      const key = keyOf(who);
      return hirers.filter((hirer) => hirer === key).length;
    });
  }

  return {
    check: (quotas) => check(db, quotas),
    async take(sessionId, quotas) {
      if (quotas.length === 0) return async () => {};
      // In one order everywhere, so that two hires never wait for each other.
      const keys = quotas.map(({ who }) => keyOf(who)).sort();
      await db.transaction().execute(async (transaction) => {
        for (const key of keys) await lockName(transaction, key);
        await check(transaction, quotas);
        const places = keys.map((hirer) => ({ sessionId, hirer }));
        await transaction.insertInto('hirerPlaces').values(places).execute();
      });
      const leaving = db.deleteFrom('hirerPlaces').where('sessionId', '=', sessionId);
      // The sweep removes what this cannot.
      return () => leaving.execute().then(ignore, ignore);
    },
    async sweep() {
      const open = db.selectFrom('sessions').select('id').where('endedAt', 'is', null);
      await db
        .deleteFrom('hirerPlaces')
        .where('createdAt', '<', new Date(Date.now() - UNCLAIMED_MS))
        .where('sessionId', 'not in', open)
        .execute();
    },
  };
}
