import type { Recording } from '../media/recordings.ts';
import { AgentComputerError, hasCode, messageOf } from '../protocol/errors.ts';
import type { Session } from '../protocol/session.ts';
import type { Dependencies } from './dependencies.ts';
import type { Job } from './job.ts';
import { findRecord, type SessionRecord } from './records.ts';

const SWEEP_BATCH = 100;

export const recordingUrl = ({ issuer }: Dependencies, id: string): string => `${issuer}/api/sessions/${id}/recording`;

/** Secrets are masked only in a browser's pictures. */
export function showsSecrets({ request, vault }: Job): boolean {
  return request.tier === 'desktop' && vault.names().length > 0;
}

function isKept({ media, clock }: Dependencies, { recording, endedAt }: SessionRecord): boolean {
  return recording === 'kept' && endedAt !== null && clock.now() < endedAt.getTime() + media.recordingMs;
}

/** Null unless it can be fetched. */
export function recordingOf(deps: Dependencies, record: SessionRecord): Session['recording'] {
  const startedAt = record.recordingStartedAt?.toISOString();
  return startedAt && isKept(deps, record) ? { url: recordingUrl(deps, record.id), startedAt } : null;
}

export function requireRecording(deps: Dependencies, record: SessionRecord): void {
  if (isKept(deps, record)) return;
  if (record.recording === 'on') {
    throw new AgentComputerError('session_not_ended', 'The recording is ready once the session has ended.');
  }
  if (record.recordingStartedAt) {
    throw new AgentComputerError('recording_expired', 'This recording has expired. The receipt keeps its hash.');
  }
  const why =
    record.recording === 'declined'
      ? 'it was hired with "record": false, or on a desktop with secrets and without "record": true'
      : 'this server does not record, or no picture could be recorded';
  throw new AgentComputerError('no_recording', `This session has no recording: ${why}.`);
}

/** A session ends with its receipt whatever becomes of its recording, but waits for a store that is down. */
export async function finishRecording({ media, logger }: Dependencies, id: string): Promise<Recording | undefined> {
  return media.recordings.finish(id).catch((error) => {
    if (hasCode(error, 'storage_unavailable')) throw error;
    logger.error({ error: messageOf(error), sessionId: id }, 'could not finish a recording');
    return undefined;
  });
}

/** At start: frames of sessions that another node ended while this one was down. No receipt names them. */
export async function dropStraySources({ db, media }: Dependencies): Promise<void> {
  for (const id of await media.recordings.sources()) {
    if ((await findRecord(db, id))?.endedAt) await media.recordings.dropSource(id);
  }
}

export async function sweepRecordings({ db, clock, media }: Dependencies): Promise<void> {
  const expired = await db
    .selectFrom('sessions')
    .select('id')
    .where('recording', '=', 'kept')
    .where('endedAt', '<=', new Date(clock.now() - media.recordingMs))
    .orderBy('endedAt')
    .limit(SWEEP_BATCH)
    .execute();
  for (const { id } of expired) {
    await media.recordings.remove(id);
    await db.updateTable('sessions').set({ recording: 'expired' }).where('id', '=', id).execute();
  }
}
