import { sql } from 'kysely';
import { AgentComputerError } from '../../base/errors.ts';
import type { BatchRow, RowState } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database } from '../../store/database.ts';
import { seal, unseal } from './records.ts';

// A row goes from waiting to running, and from there to its outcome or back. Each move is one conditional update, so a
// runner that has lost its row to another node can neither submit it nor write its result.

type Deps = Pick<Dependencies, 'clock' | 'db' | 'nodeId' | 'sealer'>;

export type RowResult = Pick<BatchRow, 'summary' | 'output' | 'files' | 'failure'>;

export interface Claim {
  batchId: string;
  line: number;
  attempts: number;
  cells: string[];
}

/** Takes the first waiting row, unless the batch is stopping or another node runs it now. */
export async function claimRow(
  deps: Deps,
  batchId: string,
  at: { sessionId: string; seq: number },
): Promise<Claim | undefined> {
  const { db, nodeId } = deps;
  const isOurs = db
    .selectFrom('batches')
    .select('id')
    .where((row) => row.and({ id: batchId, nodeId, status: 'running' }));
  const first = selectWaiting(db, batchId).orderBy('line').limit(1).forUpdate().skipLocked();
  const row = await db
    .updateTable('batchRows')
    .set(({ eb }) => ({ ...at, state: 'running', attempts: eb('attempts', '+', 1), hasSubmitted: false }))
    .where((each) => each.and({ batchId, state: 'waiting' }))
    .where('line', '=', first)
    .where(({ exists }) => exists(isOurs))
    .returning(['line', 'attempts', 'sealedCells'])
    .executeTakeFirst();
  return row && { batchId, line: row.line, attempts: row.attempts, cells: unseal(deps, batchId, row.sealedCells) };
}

/** Resolves only once it is on disk that this row may have been entered. */
export async function noteSubmit(db: Database, claim: Claim): Promise<void> {
  const { numUpdatedRows } = await updateClaimed(db, claim).set({ hasSubmitted: true }).executeTakeFirst();
  if (numUpdatedRows === 0n) throw new AgentComputerError('stale_fence', 'Another server has taken this row over.');
}

export async function endRow(deps: Deps, claim: Claim, state: RowState, result: RowResult, seq: number): Promise<void> {
  const ended = { seq, sealedResult: seal(deps, claim.batchId, result), endedAt: new Date(deps.clock.now()) };
  await updateClaimed(deps.db, claim)
    .set(state === 'waiting' ? WAITING : { state, ...ended })
    .execute();
}

export const WAITING = { state: 'waiting', sessionId: null, seq: null, sealedResult: null, endedAt: null } as const;

/** Settles the rows whose runner is gone. One that may have submitted is unknown, and any other is run again. */
export async function recoverRows(db: Database, batchId: string): Promise<void> {
  await db
    .updateTable('batchRows')
    .set({
      state: sql`case when has_submitted then 'unknown' else 'waiting' end`,
      sessionId: sql`case when has_submitted then session_id end`,
      seq: sql`case when has_submitted then seq end`,
      endedAt: sql`case when has_submitted then now() end`,
    })
    .where((row) => row.and({ batchId, state: 'running' }))
    .execute();
}

/** Counts no further than `most`. */
export async function countWaiting(db: Database, batchId: string, most: number): Promise<number> {
  return (await selectWaiting(db, batchId).limit(most).execute()).length;
}

function selectWaiting(db: Database, batchId: string) {
  return db
    .selectFrom('batchRows')
    .select('line')
    .where((row) => row.and({ batchId, state: 'waiting' }));
}

function updateClaimed(db: Database, { batchId, line, attempts }: Claim) {
  return db.updateTable('batchRows').where((row) => row.and({ batchId, line, attempts, state: 'running' }));
}
