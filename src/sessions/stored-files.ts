import { AgentComputerError } from '../base/errors.ts';
import { openSessionFiles, type SessionFiles } from '../files/session-files.ts';
import type { Dependencies } from './dependencies.ts';
import type { SessionRecord } from './records.ts';

type Deps = Pick<Dependencies, 'blobs' | 'clock' | 'db'>;

const SWEEP_BATCH = 100;

const folderOf = (id: string): string => `files/${id}/`;

/** Opens the folder that a session worked in. A shared folder is stored under the id of its room, which alone writes to it. */
export function openStoredFiles({ blobs }: Deps, { id, roomId }: Pick<SessionRecord, 'id' | 'roomId'>): SessionFiles {
  return openSessionFiles(blobs, folderOf(roomId ?? id));
}

/** Opens a session's files for its hirer, who sees none once the retention is over, even before the sweep has come. */
export function openRetainedFiles(deps: Deps, record: SessionRecord): SessionFiles {
  const files = openStoredFiles(deps, record);
  const { roomId, retainedUntil } = record;
  if (roomId || !retainedUntil || deps.clock.now() < retainedUntil.getTime()) return files;
  const message = `This session's files were kept until ${retainedUntil.toISOString()}. Its receipt has their hashes.`;
  const refuse = (): Promise<never> => Promise.reject(new AgentComputerError('file_expired', message));
  return { ...files, list: async () => [], read: refuse, remove: refuse };
}

export function removeFiles({ blobs }: Deps, id: string): Promise<void> {
  return blobs.removeUnder(folderOf(id));
}

export async function sweepFiles(deps: Deps): Promise<void> {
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
