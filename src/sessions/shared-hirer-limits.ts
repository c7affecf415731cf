import { ignoreError } from '../base/ignored-errors.ts';
import type { Sealer } from '../guard/sealer.ts';
import type { Database } from '../store/database.ts';
import { lockName } from '../store/locks.ts';
import { type HirerLimits, type Quota, quotaKey, requireBelowQuotas } from './hirer-limits.ts';

/** A session's row follows its count within moments, unless its node died between the two. */
const ORPHANED_AFTER_MS = 60_000;

/** Counts in Postgres, so that the limits hold across nodes, and through a restart of Redis. */
export function sharedHirerLimits(db: Database, sealer: Sealer): HirerLimits {
  const keyOf = (quota: Quota): string => sealer.digest('hirer', quotaKey(quota));

  async function check(reader: Database, quotas: Quota[]): Promise<void> {
    if (quotas.length === 0) return;
    const keys = quotas.map(keyOf);
    const taken = await reader
      .selectFrom('hirerSessions')
      .leftJoin('sessions', 'sessions.id', 'hirerSessions.sessionId')
      .select('hirer')
      .where('hirer', 'in', keys)
      .where('sessions.endedAt', 'is', null)
      .execute();
    requireBelowQuotas(quotas, (quota) => taken.filter(({ hirer }) => hirer === keyOf(quota)).length);
  }

  return {
    check: (quotas) => check(db, quotas),
    async take(sessionId, quotas) {
      if (quotas.length === 0) return () => {};
      // Every node locks in the same order, so that two hires never wait for each other.
      const keys = quotas.map(keyOf).sort();
      await db.transaction().execute(async (transaction) => {
        for (const key of keys) await lockName(transaction, key);
        await check(transaction, quotas);
        const rows = keys.map((hirer) => ({ sessionId, hirer }));
        await transaction.insertInto('hirerSessions').values(rows).execute();
      });
      const leaving = db.deleteFrom('hirerSessions').where('sessionId', '=', sessionId);
      // If this fails, the sweep removes the rows.
      return () => void leaving.execute().catch(ignoreError('uncounting a session'));
    },
    async sweep() {
      const open = db.selectFrom('sessions').select('id').where('endedAt', 'is', null);
      await db
        .deleteFrom('hirerSessions')
        .where('createdAt', '<', new Date(Date.now() - ORPHANED_AFTER_MS))
        .where('sessionId', 'not in', open)
        .execute();
    },
  };
}
