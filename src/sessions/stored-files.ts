import { AgentComputerError } from '../base/errors.ts';
import { openSessionFiles, type SessionFiles } from '../files/session-files.ts';
import type { Dependencies } from './dependencies.ts';
import type { SessionRecord } from './records.ts';

const SWEEP_BATCH = 100;

const folderOf = (id: string): string => `files/${id}/`;

/** A session's own folder, or its room's. Only the open room may write to the latter. */
export function openStoredFiles(
  { blobs }: Dependencies,
  { id, roomId }: Pick<SessionRecord, 'id' | 'roomId'>,
): SessionFiles {
  return openSessionFiles(blobs, folderOf(roomId ?? id));
}

/** The files of a session as its hirer sees them: none once its retention is over, even before the sweep has come. */
export function openRetainedFiles(deps: Dependencies, record: SessionRecord): SessionFiles {
  const files = openStoredFiles(deps, record);
  const { roomId, retainedUntil } = record;
  if (roomId || !retainedUntil || deps.clock.now() < retainedUntil.getTime()) return files;
  const message = `This session's files were kept until ${retainedUntil.toISOString()}. Its receipt has their hashes.`;
  const refuse = (): Promise<never> => Promise.reject(new AgentComputerError('file_expired', message));
  return { ...files, list: async () => [], read: refuse, remove: refuse };
}

/** Those of a session, or of a room. */
export function removeFiles({ blobs }: Dependencies, id: string): Promise<void> {
  return blobs.removeUnder(folderOf(id));
}

export async function sweepFiles(deps: Dependencies): Promise<void> {
  const { db, clock } = deps;
  const now = new Date(clock.now());
  const expired = await db
    .selectFrom('sessions')
    .select('id')
    .where('sweptAt', 'is', null)
    .where('retainedUntil', '<', now)
    .orderBy('retainedUntil')
    .limit(SWEEP_BATCH)
    .execute();
  for (const { id } of expired) {
    await removeFiles(deps, id);
    await db.updateTable('sessions').set({ sweptAt: now }).where('id', '=', id).execute();
  }
}
