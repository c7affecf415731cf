import type { Selectable } from 'kysely';
import { AgentComputerError } from '../../base/errors.ts';
import type { RowBatch } from '../../protocol/row-batch.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database, Tables } from '../../store/database.ts';
import type { Terms } from './terms.ts';

type Deps = Pick<Dependencies, 'db' | 'sealer'>;

/** The terms are left out, because their files may be large. */
export const RECORD_COLUMNS = [
  'id',
  'accountId',
  'name',
  'sealedColumns',
  'parallel',
  'maxSpendUsd',
  'status',
  'stopReason',
  'nodeId',
  'createdAt',
  'endedAt',
] as const;

export type BatchRecord = Pick<Selectable<Tables['batches']>, (typeof RECORD_COLUMNS)[number]>;
export type Columns = RowBatch['columns'];

/** Cells and results are sealed like the terms, since a table may hold what a page would hide, such as passwords. */
export function seal({ sealer }: Pick<Deps, 'sealer'>, batchId: string, value: unknown): string {
  return sealer.seal(`batch:${batchId}`, JSON.stringify(value));
}

export function unseal<Value>({ sealer }: Pick<Deps, 'sealer'>, batchId: string, sealed: string): Value {
  return JSON.parse(sealer.open(`batch:${batchId}`, sealed));
}

export function readColumns(deps: Pick<Deps, 'sealer'>, { id, sealedColumns }: BatchRecord): Columns {
  return unseal(deps, id, sealedColumns);
}

export async function readTerms(deps: Deps, id: string): Promise<Terms> {
  const row = await deps.db.selectFrom('batches').select('sealedTerms').where('id', '=', id).executeTakeFirst();
  if (row?.sealedTerms) return unseal(deps, id, row.sealedTerms);
  const message =
    "This batch's secrets and files were kept only as long as a session's files. Start a new one with the rows that are left.";
  throw new AgentComputerError('file_expired', message);
}

export function selectBatches(db: Database) {
  return db.selectFrom('batches').select(RECORD_COLUMNS);
}

/** A stranger is told the same about a batch as about one that does not exist. */
export async function getBatch(db: Database, accountId: string, id: string): Promise<BatchRecord> {
  const record = await selectBatches(db)
    .where((row) => row.and({ id, accountId }))
    .executeTakeFirst();
  if (record) return record;
  throw new AgentComputerError('not_found', 'There is no such batch, or it is not yours to see.');
}

/** Newest first. */
export function listBatches(db: Database, accountId: string, limit: number, cursor?: string): Promise<BatchRecord[]> {
  const own = selectBatches(db).where('accountId', '=', accountId).orderBy('createdAt', 'desc').orderBy('id', 'desc');
  if (!cursor) return own.limit(limit).execute();
  const last = db.selectFrom('batches').select(['createdAt', 'id']).where('id', '=', cursor);
  return own
    .where(({ eb, refTuple }) => eb(refTuple('createdAt', 'id'), '<', last.$asTuple('createdAt', 'id')))
    .limit(limit)
    .execute();
}

export function requireEnded({ endedAt }: Pick<BatchRecord, 'endedAt'>): void {
  if (!endedAt) throw new AgentComputerError('conflict', 'This batch is still running. Wait for its end, or stop it.');
}
