import { eraseSession } from '../../sessions/erasure.ts';
import type { HireDependencies } from '../../sessions/hire.ts';
import { requireEnded } from './records.ts';
import { listEntries } from './spending.ts';

const SWEPT_AT_ONCE = 20;

/** Erases an ended batch with its rows and its sessions. Their payments stay in the ledger. */
export async function eraseBatch(deps: HireDependencies, id: string): Promise<void> {
  const { db, sessions } = deps;
  for (const { sessionId } of await listEntries(db, [id])) {
    if ((await sessions.find(sessionId))?.endedAt) await eraseSession(deps, sessionId);
  }
  const deletion = db.deleteFrom('batches').where('id', '=', id).where('endedAt', 'is not', null);
  if ((await deletion.executeTakeFirst()).numDeletedRows === 0n) requireEnded({ endedAt: null });
}

/** A batch keeps nothing for longer than its sessions would: not its rows, their results, or its secrets and files. */
export async function sweepBatches({ db, clock }: Pick<HireDependencies, 'clock' | 'db'>): Promise<void> {
  const now = new Date(clock.now());
  const expired = db.selectFrom('batches').select('id').where('eraseAt', '<=', now).limit(SWEPT_AT_ONCE);
  await db.deleteFrom('batches').where('id', 'in', expired).where('eraseAt', '<=', now).execute();
  await db
    .updateTable('batches')
    .set({ sealedTerms: null, holdsSecrets: false })
    .where('holdsSecrets', '=', true)
    .where('retainedUntil', '<=', now)
    .execute();
  const erased = await db
    .selectFrom('batchSessions')
    .innerJoin('sessions', 'sessions.id', 'sessionId')
    .select(['batchId', 'sessionId'])
    .where('isErased', '=', false)
    .where('sessions.erasedAt', 'is not', null)
    .limit(SWEPT_AT_ONCE)
    .execute();
  for (const entry of erased) {
    await db
      .updateTable('batchRows')
      .set({ sealedResult: null })
      .where((row) => row.and(entry))
      .execute();
    await db.updateTable('batchSessions').set({ isErased: true }).where('sessionId', '=', entry.sessionId).execute();
  }
}
