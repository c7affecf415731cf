import { AgentComputerError } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import type { Account } from '../../protocol/account.ts';
import type { BatchRequest } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database } from '../../store/database.ts';
import { lockName } from '../../store/locks.ts';
import { toValues } from './match-columns.ts';
import { type BatchPlan, planBatch } from './plan.ts';
import { type BatchRecord, RECORD_COLUMNS, seal, selectBatches } from './records.ts';
import { holdsSecrets } from './terms.ts';

const MAX_UNFINISHED = 50;
const ROWS_PER_INSERT = 500;

export interface StartedBatch {
  record: BatchRecord;
  /** False if `reuse` or `id` found a batch that was there already. */
  isNew: boolean;
}

/**
 * Checks a batch and stores it. A node that has a free computer takes it up within a second. A caller that may be cut
 * off chooses the `id` beforehand, so that repeating the call starts no second batch.
 */
export async function startBatch(
  deps: Dependencies,
  request: BatchRequest,
  account: Account,
  id = newId('bat'),
): Promise<StartedBatch> {
  await requireNotBanned(deps.db, { account });
  const plan = await planBatch(deps, request, account);
  const { name, terms, columns, rows } = plan;
  const digest = digestOf(deps, plan);
  return deps.db.transaction().execute(async (transaction) => {
    await lockName(transaction, `batches of ${account.id}`);
    const own = selectBatches(transaction).where('accountId', '=', account.id).orderBy('createdAt', 'desc');
    const same = request.reuse ? own.where('digest', '=', digest) : own.where('id', '=', id);
    const earlier = await same.executeTakeFirst();
    if (earlier) return { record: earlier, isNew: false };
    await requireFewUnfinished(transaction, account.id);
    const record = await transaction
      .insertInto('batches')
      .values({
        id,
        accountId: account.id,
        name,
        digest,
        sealedTerms: seal(deps, id, terms),
        holdsSecrets: holdsSecrets(terms),
        sealedColumns: seal(deps, id, columns),
        tier: terms.tier,
        windowed: terms.windowed === true,
        parallel: request.parallel,
        maxSpendUsd: request.maxSpendUsd,
        status: 'running',
        createdAt: new Date(deps.clock.now()),
      })
      .returning(RECORD_COLUMNS)
      .executeTakeFirstOrThrow();
    for (let at = 0; at < rows.length; at += ROWS_PER_INSERT) {
      const some = rows.slice(at, at + ROWS_PER_INSERT);
      const values = some.map(({ line, cells }) => ({ batchId: id, line, sealedCells: seal(deps, id, cells) }));
      await transaction.insertInto('batchRows').values(values).execute();
    }
    return { record, isNew: true };
  });
}

/** Two batches are the same if they would enter the same values in the same way, whatever their caps and files' names. */
function digestOf({ sealer }: Dependencies, { terms, columns, rows }: BatchPlan): string {
  const { task, playbook, params = {}, startUrl, profile } = terms;
  const values = rows.map(({ cells }) => Object.entries({ ...params, ...toValues(columns, cells) }).sort());
  return sealer.digest('batch', JSON.stringify([task, playbook, startUrl, profile, values]));
}

async function requireFewUnfinished(db: Database, accountId: string): Promise<void> {
  const unfinished = db.selectFrom('batches').select('id').where('accountId', '=', accountId);
  if ((await unfinished.where('status', '!=', 'finished').limit(MAX_UNFINISHED).execute()).length < MAX_UNFINISHED)
    return;
  const message = `An account has at most ${MAX_UNFINISHED} batches that are running or stopped: finish or delete one first.`;
  throw new AgentComputerError('conflict', message);
}
