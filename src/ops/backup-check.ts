import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { ignoreError } from '../base/ignored-errors.ts';
import { readNote } from '../server/config/data-folder.ts';
import type { StorageSettings } from '../server/config/storage.ts';
import type { Manifest } from '../store/backup-folder.ts';
import type { Database } from '../store/database.ts';

const PAGE_SIZE = 200;
const STORE_FOLDERS = ['files', 'recordings'];

type Snapshot = Pick<Manifest, 'createdAt' | 'tables'>;

/** Says what the backup in `folder` lacks of the files and recordings that the server keeps, one line for each. */
export async function listMissing(
  db: Database,
  { dataDir, store = dataDir }: StorageSettings,
  folder: string,
  snapshot: Snapshot,
): Promise<string[]> {
  const hasObjects = (root: string): boolean => STORE_FOLDERS.some((name) => existsSync(join(root, name)));
  const missing: string[] = [];
  if (store !== dataDir && !store.startsWith('s3://') && !existsSync(store))
    missing.push(`there is no folder ${store}`);
  // The database knows nothing of a room's files or a live session's, but the data folder knows where they went.
  const lastStore = (await readNote(dataDir, 'store.txt')) ?? (hasObjects(dataDir) ? dataDir : store);
  if (lastStore !== store && !hasObjects(folder)) {
    missing.push(`${store} has no files, and the server last kept them in ${lastStore}`);
  }
  for await (const key of listExpectedKeys(db, snapshot)) {
    if (!existsSync(join(folder, key))) missing.push(`${store} lacks ${key}`);
  }
  return missing;
}

/** A database that has had only the first migrations lacks the columns that are read here. */
function hasSessions(tables: Snapshot['tables']): boolean {
  return tables.some(({ name, columns }) => name === 'sessions' && columns.includes('room_id'));
}

/** Lists the frames of ended sessions whose video could not be made yet, which are the only copy. */
export async function listUnfinishedRecordings(db: Database, { tables }: Snapshot): Promise<string[]> {
  if (!hasSessions(tables)) return [];
  const rows = await db.selectFrom('sessions').select('id').where('recording', '=', 'unfinished').execute();
  return rows.map(({ id }) => `recordings/${id}.ivf`);
}

/** This runs after the copy, so that what a live server deleted meanwhile is not expected. */
async function* listExpectedKeys(db: Database, { createdAt, tables }: Snapshot): AsyncIterable<string> {
  if (!hasSessions(tables)) return;
  const ended = db
    .selectFrom('sessions')
    .leftJoin('receipts', 'receipts.sessionId', 'sessions.id')
    // Every column is selected, because an older database lacks `recordingExpiresAt`.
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
  } catch (error) {
    ignoreError('reading a receipt for a backup')(error);
    return false;
  }
}
