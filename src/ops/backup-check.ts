import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { AgentComputerError } from '../base/errors.ts';
import { readNote } from '../server/config/data-folder.ts';
import type { Settings } from '../server/config/settings.ts';
import type { Manifest } from '../store/backup-folder.ts';
import type { Database } from '../store/database.ts';

const PAGE_SIZE = 200;
const STORE_FOLDERS = ['files', 'recordings'];
const ADVICE = "Give the server's own --store. If the files are really gone, add --allow-missing-files.";

type Snapshot = Pick<Manifest, 'createdAt' | 'tables'>;

/** Throws unless the backup in `folder` has the files and recordings that the server keeps. */
export async function requireWholeStore(
  db: Database,
  { dataDir, store = dataDir }: Settings,
  folder: string,
  snapshot: Snapshot,
): Promise<void> {
  const refusal = (problem: string): AgentComputerError =>
    new AgentComputerError('invalid_setting', `No backup was made: ${problem}. ${ADVICE}`);
  const hasObjects = (root: string): boolean => STORE_FOLDERS.some((name) => existsSync(join(root, name)));

  // The database knows nothing of a room's files or a live session's, but the data folder knows where they went.
  const lastStore = (await readNote(dataDir, 'store.txt')) ?? (hasObjects(dataDir) ? dataDir : store);
  if (lastStore !== store && !hasObjects(folder)) {
    throw refusal(`${store} has no files, and the server last kept them in ${lastStore}`);
  }
  let count = 0;
  let example: string | undefined;
  for await (const key of expectedKeys(db, snapshot)) {
    if (existsSync(join(folder, key))) continue;
    count += 1;
    example ??= key;
  }
  if (example) throw refusal(`${store} lacks ${count} of the recordings and folders of files, such as ${example}`);
}

/** A database may have had only the first migrations. */
function hasSessions(tables: Snapshot['tables']): boolean {
  return tables.some(({ name, columns }) => name === 'sessions' && columns.includes('room_id'));
}

/** The frames of ended sessions whose video could not be made yet. They are the only copy. */
export async function unfinishedRecordings(db: Database, { tables }: Snapshot): Promise<string[]> {
  if (!hasSessions(tables)) return [];
  const rows = await db.selectFrom('sessions').select('id').where('recording', '=', 'unfinished').execute();
  return rows.map(({ id }) => `recordings/${id}.ivf`);
}

/** Read after the copy, so that what a live server deleted meanwhile is not expected. */
async function* expectedKeys(db: Database, { createdAt, tables }: Snapshot): AsyncIterable<string> {
  if (!hasSessions(tables)) return;
  const ended = db
    .selectFrom('sessions')
    .leftJoin('receipts', 'receipts.sessionId', 'sessions.id')
    // Every column, because an older database lacks `recordingExpiresAt`.
    .selectAll('sessions')
    .select('jws')
    .where('endedAt', '<', new Date(createdAt))
    .where((where) => where.or([where('sweptAt', 'is', null), where('recording', '=', 'kept')]))
    .orderBy('sessions.id')
    .limit(PAGE_SIZE);
  let page = await ended.execute();
  for (let last = page.at(-1); last; last = page.at(-1)) {
    for (const { id, roomId, recording, recordingExpiresAt, retainedUntil, sweptAt, jws } of page) {
      const isExpired = recordingExpiresAt && recordingExpiresAt <= new Date();
      if (recording === 'kept' && !isExpired) yield `recordings/${id}.webm`;
      const isRetained = !roomId && !sweptAt && retainedUntil !== null && retainedUntil > new Date();
      if (isRetained && jws && listsFiles(jws)) yield `files/${id}`;
    }
    page = await ended.where('sessions.id', '>', last.id).execute();
  }
}

/** A damaged receipt must not stop a backup. */
function listsFiles(jws: string): boolean {
  try {
    const { files } = decodeJwt(jws);
    return Array.isArray(files) && files.length > 0;
  } catch {
    return false;
  }
}
