import { END_CAUSES, type Ending, findReachedCap } from '../protocol/endings.ts';
import { publicFileEntry } from '../protocol/file.ts';
import type { Statement } from '../protocol/money.ts';
import { LostGuarantee } from '../protocol/receipt.ts';
import { draftReceipt, type ReceiptDeps, type ReceiptFacts } from '../provenance/receipts.ts';
import { directoryUrl } from '../provenance/request-keys.ts';
import type { Dependencies } from './dependencies.ts';
import { queueSessionNotice } from './notices/queue.ts';
import { judgeOutcome } from './outcome.ts';
import { finishRecording, recordingUrl } from './recording.ts';
import { type SessionRecord, updateRecord } from './records.ts';
import { readResults, toReceiptResults } from './results.ts';
import { openStoredFiles } from './stored-files.ts';
import { countSession } from './usage.ts';

export type EndingDependencies = ReceiptDeps &
  Pick<
    Dependencies,
    'billing' | 'blobs' | 'clock' | 'issuer' | 'logger' | 'logRetentionMs' | 'media' | 'retentionMs' | 'tally'
  >;

/** Ends the record, the log and the receipt in one transaction. Nothing may be appended to the log meanwhile. */
export async function signEnding(
  deps: EndingDependencies,
  record: SessionRecord,
  { cause, error = null, hasFailedWork }: Ending,
  statement: Statement,
): Promise<void> {
  const { db, clock, retentionMs, logRetentionMs, media } = deps;
  const { reason: endReason, status } = END_CAUSES[cause];
  const endedAt = new Date(clock.now());
  // Nothing outlasts the erasure of its session.
  const after = (ms: number): Date => new Date(endedAt.getTime() + Math.min(ms, logRetentionMs ?? ms));
  const { recording, recorded } = await finishRecording(deps, record);
  const results = await readResults(db, record);
  const outcome = hasFailedWork ? 'failed' : judgeOutcome({ status, endReason, result: record.result }, results);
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
    ...(record.requestKeyId && {
      signedRequests: { keyId: record.requestKeyId, directory: directoryUrl(deps.issuer, record.agentId) },
    }),
    startedAt: record.startedAt?.toISOString() ?? null,
    endedAt: endedAt.toISOString(),
    endReason,
    ...findReachedCap(error),
    ...toReceiptResults(record, results),
    ...statement,
    files: (await openStoredFiles(deps, record).list()).map(publicFileEntry),
    ...(recorded && { recording: { url: recordingUrl(deps, record.id), sha256: recorded.sha256 } }),
  };
  const storeReceipt = await draftReceipt(deps, facts, {
    kind: 'lifecycle',
    status,
    endReason,
    ...findReachedCap(error),
  });
  const kept = {
    recording,
    recordingStartedAt: recorded?.startedAt,
    recordingExpiresAt: after(media.recordingMs),
    retainedUntil: after(retentionMs),
    eraseAt: logRetentionMs === undefined ? null : after(logRetentionMs),
    // What the operator had to stop must not stay on show.
    visibility: cause === 'operator' ? 'private' : record.visibility,
  } as const;
  const isFirst = await db.transaction().execute(async (transaction) => {
    const ended = { ...record, ...kept, status, outcome, endReason, error, endedAt };
    if (!(await updateRecord(transaction, record.id, ended))) return false;
    await storeReceipt(transaction);
    await countSession(transaction, record, statement, endedAt);
    const { minutesBilled, charged, currency, testMoney } = statement;
    const cost = { minutesBilled, charged, currency, testMoney };
    const data = { sessionId: record.id, status, outcome, endReason, error, result: record.result, ...cost };
    await queueSessionNotice(transaction, record, { type: 'session.ended', data });
    return true;
  });
  if (isFirst) {
    deps.tally.sessionEnded(endReason, outcome);
    const { minutesBilled } = statement;
    deps.logger.info({ sessionId: record.id, outcome, endReason, minutesBilled }, 'session ended');
  }
  if (recording !== 'unfinished') await media.recordings.dropSource(record.id);
}

export const NODE_LOST = {
  cause: 'node_lost',
  error: { code: 'node_lost', message: 'The server stopped during this session. Its last minute is credit.' },
} as const;

/** Signs a session whose process is gone. */
export async function signOrphan(deps: EndingDependencies, record: SessionRecord): Promise<void> {
  try {
    const statement = await deps.billing.closeBill(record.id, {
      refundLastMinute: END_CAUSES[NODE_LOST.cause].refunds,
    });
    await signEnding(deps, record, NODE_LOST, statement);
  } catch (err) {
    deps.logger.error({ err, sessionId: record.id }, 'could not close a session that was left open');
  }
}
