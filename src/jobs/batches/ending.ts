import type { StopReason } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database } from '../../store/database.ts';
import { recoverRows } from './row-states.ts';

type Deps = Pick<Dependencies, 'clock' | 'db' | 'logger' | 'logRetentionMs' | 'nodeId' | 'retentionMs'>;

export const STOPPED_BY_HIRER: StopReason = { code: 'stopped', message: 'It was asked to stop.' };

/** No row is claimed after this. The batch's runner ends it once its rows in progress are over. */
export async function stopBatch(db: Database, id: string, reason: StopReason): Promise<void> {
  await db
    .updateTable('batches')
    .set({ status: 'stopping', stopReason: JSON.stringify(reason) })
    .where((row) => row.and({ id, status: 'running' }))
    .execute();
}

/**
 * Gives up a batch that this node has no row of in progress. It ends here, unless rows are left and nothing has stopped
 * it. Then any node may go on with it.
 */
export async function releaseBatch(deps: Deps, id: string): Promise<void> {
  const { db, clock, nodeId } = deps;
  const ended = await db.transaction().execute(async (transaction) => {
    const own = transaction.updateTable('batches').where((row) => row.and({ id, nodeId }));
    const batch = await own.set({ nodeId: null }).returning(['status', 'stopReason']).executeTakeFirst();
    if (!batch) return undefined;
    await recoverRows(transaction, id);
    const rows = await transaction
      .selectFrom('batchRows')
      .select('state')
      .distinct()
      .where('batchId', '=', id)
      .execute();
    const hasWaiting = rows.some(({ state }) => state === 'waiting');
    if (hasWaiting && batch.status === 'running') return undefined;
    const isSuccess = rows.every(({ state }) => state === 'succeeded');
    await transaction
      .updateTable('batches')
      .set({
        ...(hasWaiting ? { status: 'stopped' } : { status: 'finished', stopReason: null }),
        ...(isSuccess && { sealedTerms: null, holdsSecrets: false }),
        ...datesOfEnding(clock.now(), deps),
      })
      .where('id', '=', id)
      .execute();
    const stoppedBy = hasWaiting ? batch.stopReason?.code : undefined;
    return { outcome: isSuccess ? 'succeeded' : stoppedBy === 'stopped' ? 'stopped' : 'failed', stoppedBy };
  });
  if (ended) deps.logger.info({ batchId: id, ...ended }, 'batch ended');
}

/** The server that was backed up may have gone on, so no row that had not ended then is known not to be entered. */
export async function stopRestoredBatches(db: Database): Promise<void> {
  const open = db.selectFrom('batches').select('id').where('endedAt', 'is', null);
  await db
    .updateTable('batchRows')
    .set({ state: 'unknown', endedAt: new Date() })
    .where('batchId', 'in', open)
    .where('state', 'in', ['waiting', 'running'])
    .execute();
  await db.updateTable('batches').set({ status: 'stopping', nodeId: null }).where('endedAt', 'is', null).execute();
}

function datesOfEnding(now: number, { retentionMs, logRetentionMs }: Deps) {
  const eraseAt = logRetentionMs === undefined ? null : new Date(now + logRetentionMs);
  return { endedAt: new Date(now), retainedUntil: new Date(now + retentionMs), eraseAt };
}
