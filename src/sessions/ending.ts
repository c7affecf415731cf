import type { Statement } from '../protocol/money.ts';
import { LostGuarantee } from '../protocol/receipt.ts';
import type { EndReason, Session } from '../protocol/session.ts';
import { draftReceipt, type ReceiptFacts } from '../provenance/receipts.ts';
import type { Dependencies } from './dependencies.ts';
import { finishRecording, recordingUrl } from './recording.ts';
import { type SessionRecord, updateRecord } from './records.ts';
import { storedFiles } from './stored-files.ts';
import { countSession } from './usage.ts';
import { queueWebhook } from './webhooks.ts';

export interface Ending {
  reason: EndReason;
  error?: Session['error'];
  /** We cut the last minute short, so it is given back as credit. */
  ourFault?: boolean;
}

const STATUS_AFTER: Record<EndReason, Session['status']> = {
  finished: 'completed',
  stopped: 'completed',
  budget: 'completed',
  idle: 'completed',
  human_timeout: 'completed',
  shutdown: 'completed',
  max_duration: 'killed',
  resource_limit: 'killed',
  operator: 'killed',
  payment_unknown: 'failed',
  payment_failed: 'failed',
  start_failed: 'failed',
  brain_failed: 'failed',
  computer_lost: 'failed',
  node_lost: 'failed',
};

/** Ends the record, the log and the receipt in one transaction. Nothing may be appended to the log meanwhile. */
export async function signEnding(
  deps: Dependencies,
  record: SessionRecord,
  { reason: endReason, error = null }: Ending,
  statement: Statement,
): Promise<void> {
  const { db, clock, retentionMs } = deps;
  const status = STATUS_AFTER[endReason];
  const endedAt = new Date(clock.now());
  const recorded = await finishRecording(deps, record.id);
  const facts: ReceiptFacts = {
    issuer: deps.issuer,
    sessionId: record.id,
    agent: { id: record.agentId, name: record.agentName },
    ...(record.roomId && { roomId: record.roomId }),
    task: record.task,
    drivenBy: record.drivenBy,
    tier: record.tier,
    isolation: record.isolation,
    ...(record.isolation === 'remote' && { lostGuarantees: LostGuarantee.options }),
    startedAt: record.startedAt?.toISOString() ?? null,
    endedAt: endedAt.toISOString(),
    endReason,
    result: record.result,
    ...statement,
    files: await storedFiles(deps, record).list(),
    ...(recorded && { recording: { url: recordingUrl(deps, record.id), sha256: recorded.sha256 } }),
  };
  const storeReceipt = await draftReceipt(deps, facts, { kind: 'lifecycle', status, endReason });
  const retainedUntil = new Date(endedAt.getTime() + retentionMs);
  const unrecorded = record.recording === 'declined' ? 'declined' : 'none';
  const recording = { recording: recorded ? 'kept' : unrecorded, recordingStartedAt: recorded?.startedAt } as const;
  const isFirst = await db.transaction().execute(async (transaction) => {
    const ended = { ...record, ...recording, status, endReason, error, endedAt, retainedUntil };
    if (!(await updateRecord(transaction, record.id, ended))) return false;
    await storeReceipt(transaction);
    await countSession(transaction, record, statement, endedAt);
    const { minutesBilled, charged, currency, testMoney } = statement;
    const outcome = { status, endReason, error, result: record.result, minutesBilled, charged, currency, testMoney };
    await queueWebhook(transaction, record, 'session.ended', outcome);
    return true;
  });
  if (isFirst) {
    deps.tally.sessionEnded(endReason);
    deps.logger.info({ sessionId: record.id, endReason, minutesBilled: statement.minutesBilled }, 'session ended');
  }
  await deps.media.recordings.dropSource(record.id);
}
