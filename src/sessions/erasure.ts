import { AgentComputerError } from '../base/errors.ts';
import { findReceipt } from '../provenance/receipts.ts';
import { receiptHash } from '../verify/receipt.ts';
import type { Dependencies } from './dependencies.ts';
import { deleteRecording } from './recording.ts';
import type { SessionRecord } from './records.ts';
import { removeFiles } from './stored-files.ts';

type Deps = Pick<Dependencies, 'blobs' | 'clock' | 'db' | 'issuer' | 'logger' | 'media'>;

const ERASE_BATCH = 20;
const NO_TEXT = { task: null, startUrl: null, sealedWebhook: null, result: null, error: null } as const;

export function sessionDeleted(record?: Pick<SessionRecord, 'erasedAt' | 'receiptHash'>): AgentComputerError {
  const detail = record && { deletedAt: record.erasedAt?.toISOString(), receiptHash: record.receiptHash };
  const message = 'This session was deleted. A receipt that was saved before then still verifies.';
  return new AgentComputerError('session_deleted', message, { detail });
}

/**
 * Erases all that an ended session says, and keeps its money rows and the hash of its receipt. It is safe to repeat.
 * The rows go first, with expiries that make the sweeps remove the files if this process dies halfway.
 */
export async function eraseSession(deps: Deps, id: string): Promise<void> {
  const { db, clock } = deps;
  const now = new Date(clock.now());
  const signed = await findReceipt(db, id);
  const gone = { erasedAt: now, retainedUntil: now, recordingExpiresAt: now, visibility: 'private' } as const;
  const changes = { ...NO_TEXT, ...gone, receiptHash: signed && (await receiptHash(signed.receipt)) };
  await db.transaction().execute(async (transaction) => {
    await transaction.updateTable('sessions').set(changes).where('id', '=', id).where('erasedAt', 'is', null).execute();
    for (const table of ['events', 'receipts', 'deliveries'] as const) {
      await transaction.deleteFrom(table).where('sessionId', '=', id).execute();
    }
    // The row stays, so that a late retry of the hire is refused and not paid for a second time.
    await transaction.updateTable('answers').set({ sealedAnswer: '' }).where('sessionId', '=', id).execute();
  });
  await Promise.all([removeFiles(deps, id), deleteRecording(deps, id)]);
}

export async function eraseExpired(deps: Deps): Promise<void> {
  const due = await deps.db
    .selectFrom('sessions')
    .select('id')
    .where('erasedAt', 'is', null)
    .where('eraseAt', '<=', new Date(deps.clock.now()))
    .orderBy('eraseAt')
    .limit(ERASE_BATCH)
    .execute();
  for (const { id } of due) await eraseSession(deps, id);
}
