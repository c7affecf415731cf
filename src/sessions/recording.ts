import { sql } from 'kysely';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import type { Recording } from '../media/recordings.ts';
import type { Session } from '../protocol/session.ts';
import type { Dependencies } from './dependencies.ts';
import type { PreparedHire } from './prepare-hire.ts';
import { findRecord, type SessionRecord } from './records.ts';

type Deps = Pick<Dependencies, 'clock' | 'db' | 'issuer' | 'logger' | 'media'>;

const SWEEP_BATCH = 100;
export const RETRY_MS = 60_000;
const WITHOUT_VIDEO: SessionRecord['recording'][] = ['unfinished', 'none'];
/** The values are written out, and not passed as parameters, so that Postgres matches it with the index `recordings_to_sweep`. */
const HAS_VIDEO_OR_FRAMES = sql<boolean>`recording in ('kept', 'unfinished')`;

export const recordingUrl = ({ issuer }: Deps, id: string): string => `${issuer}/api/sessions/${id}/recording`;

/** Secrets are masked only in a browser's pictures. */
export function showsSecrets({ request, vault }: PreparedHire): boolean {
  return request.tier === 'desktop' && vault.names().length > 0;
}

function isExpired({ clock }: Deps, { recordingExpiresAt }: SessionRecord): boolean {
  return recordingExpiresAt !== null && clock.now() >= recordingExpiresAt.getTime();
}

const isKept = (deps: Deps, record: SessionRecord): boolean => record.recording === 'kept' && !isExpired(deps, record);

/** Describes a session's recording, or returns null if it cannot be fetched. */
export function describeRecording(deps: Deps, record: SessionRecord): Session['recording'] {
  const startedAt = record.recordingStartedAt?.toISOString();
  return startedAt && isKept(deps, record) ? { url: recordingUrl(deps, record.id), startedAt } : null;
}

export function requireRecording(deps: Deps, record: SessionRecord): void {
  if (isKept(deps, record)) return;
  if (record.recording === 'on') {
    throw new AgentComputerError('session_not_ended', 'The recording is ready once the session has ended.');
  }
  if (record.recording === 'unfinished' && !isExpired(deps, record)) {
    const message = "This recording's video could not be made yet. Its frames are kept, and the server will try again.";
    throw new AgentComputerError('no_recording', message, { retryAfterS: RETRY_MS / 1000 });
  }
  if (record.recording !== 'declined' && record.recording !== 'none') {
    throw new AgentComputerError('recording_expired', 'This recording has expired, or was deleted.');
  }
  const why =
    record.recording === 'declined'
      ? 'it was hired with "record": false, or on a desktop with secrets and without "record": true'
      : 'this server does not record, or no picture could be recorded';
  throw new AgentComputerError('no_recording', `This session has no recording: ${why}.`);
}

/** A session ends with its receipt whatever becomes of its recording, but waits for a store that is down. */
export async function finishRecording(
  { media, logger }: Deps,
  { id, recording }: SessionRecord,
): Promise<{ recording: SessionRecord['recording']; recorded?: Recording }> {
  try {
    const recorded = await media.recordings.finish(id);
    if (recorded) return { recording: 'kept', recorded };
    return { recording: recording === 'declined' ? 'declined' : 'none' };
  } catch (error) {
    if (hasCode(error, 'storage_unavailable')) throw error;
    logger.error({ error: messageOf(error), sessionId: id }, 'could not finish a recording, so its frames are kept');
    return { recording: 'unfinished' };
  }
}

/**
 * Makes the video from frames that this node still has of an ended session: the first try failed, or another node
 * ended the session while this one was down. The receipt is signed by then, so it does not name such a video.
 */
export async function finishLeftRecordings(deps: Deps): Promise<void> {
  const { db, media } = deps;
  for (const id of await media.recordings.sources()) {
    const record = await findRecord(db, id);
    if (!record?.endedAt) continue;
    if (WITHOUT_VIDEO.includes(record.recording) && !isExpired(deps, record)) {
      const { recording, recorded } = await finishRecording(deps, record);
      if (recording === 'unfinished') continue;
      const update = db.updateTable('sessions').set({ recording, recordingStartedAt: recorded?.startedAt });
      const { numUpdatedRows } = await update
        .where('id', '=', id)
        .where('recording', 'in', WITHOUT_VIDEO)
        .executeTakeFirst();
      // The hirer may have deleted it while the video was being made.
      if (numUpdatedRows === 0n) await media.recordings.remove(id);
    }
    await media.recordings.dropSource(id);
  }
}

/** The expiry is stored first, so that the sweep finishes the job if this process dies halfway. */
export async function deleteRecording({ db, clock, media }: Deps, id: string): Promise<void> {
  const session = db.updateTable('sessions').where('id', '=', id);
  await session.set({ recordingExpiresAt: new Date(clock.now()) }).execute();
  await media.recordings.remove(id);
  await session.set({ recording: 'expired' }).where('recording', '<>', 'declined').execute();
}

export async function sweepRecordings(deps: Deps): Promise<void> {
  const { db, clock, media } = deps;
  // Version 0.1.0 stored no expiry. Such a recording gets the longer of its files' time and today's setting, once.
  await db
    .updateTable('sessions')
    .set({
      recordingExpiresAt: sql`greatest(retained_until, ended_at + make_interval(secs => ${media.recordingMs / 1000}))`,
    })
    .where(HAS_VIDEO_OR_FRAMES)
    .where('recordingExpiresAt', 'is', null)
    .execute();
  const expired = await db
    .selectFrom('sessions')
    .select('id')
    .where(HAS_VIDEO_OR_FRAMES)
    .where('recordingExpiresAt', '<=', new Date(clock.now()))
    .orderBy('recordingExpiresAt')
    .limit(SWEEP_BATCH)
    .execute();
  for (const { id } of expired) await deleteRecording(deps, id);
}
