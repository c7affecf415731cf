import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { packageVersion } from '../base/version.ts';
import { openFolderBlobStore } from '../files/folder-blob-store.ts';
import { openSigningKeys } from '../provenance/signing-keys.ts';
import { writeNote } from '../server/config/data-folder.ts';
import { parseSettings, type ServerOptions, type Settings } from '../server/config/settings.ts';
import {
  createSealer,
  databaseLocation,
  findMasterKey,
  openBlobStore,
  withDatabase,
} from '../server/config/storage.ts';
import { FORMAT, type Manifest, OBJECTS, verifyBackup, writeManifest, writePart } from '../store/backup-folder.ts';
import { listTables } from '../store/backup-rows.ts';
import { type Loaded, noDatabase, restoreTables, saveTables } from '../store/backup-tables.ts';
import type { Database } from '../store/database.ts';
import { lockFolder } from '../store/folder-lock.ts';
import { requireWholeStore, unfinishedRecordings } from './backup-check.ts';
import { type BlobStores, loadObjects, requireSameChains, saveObjects } from './backup-objects.ts';

export type { Manifest };

const WRITTEN = [
  'manifest.json',
  'manifest.json.new',
  'master.key',
  OBJECTS,
  'tables',
  'files',
  'recordings',
  'chains',
];

interface BackupChoices {
  withMasterKey?: boolean;
  allowMissingFiles?: boolean;
}

/** Copies the database, the files and recordings, and the local chains into a new or empty folder. */
export async function backUp(
  options: ServerOptions,
  folder: string,
  { withMasterKey, allowMissingFiles }: BackupChoices = {},
): Promise<Manifest> {
  const settings = parseSettings(options);
  const location = databaseLocation(settings);
  if (location.kind === 'pglite' && !existsSync(location.folder)) throw noDatabase();
  const key = withMasterKey ? ((await findMasterKey(settings)) ?? noMasterKey()) : undefined;

  return withStorage(settings, async (db, stores) => {
    if (key) await requireKeyFits(db, key);
    await makeEmptyFolder(folder);
    try {
      const snapshot = await saveTables(db, folder);
      const objects = await saveObjects(stores, folder, await unfinishedRecordings(db, snapshot));
      if (!allowMissingFiles) await requireWholeStore(db, settings, folder, snapshot);
      const masterKey = key ? await writePart(folder, 'master.key', [`${key}\n`]) : null;
      const manifest = { format: FORMAT, version: packageVersion(), ...snapshot, objects, masterKey } as const;
      await writeManifest(folder, manifest);
      return manifest;
    } catch (error) {
      // The folder was empty. Half a backup would only fill the disk, and be in the way of the next try.
      for (const name of WRITTEN) await rm(join(folder, name), { recursive: true, force: true });
      throw error;
    }
  });
}

/** Fills an empty database. It commits last, so no server can start on half a restore. */
export async function restore(options: ServerOptions, folder: string): Promise<Loaded & { manifest: Manifest }> {
  const settings = parseSettings(options);
  const manifest = await verifyBackup(folder);
  const ownKey = await findMasterKey(settings);
  const savedKey = manifest.masterKey && (await readFile(join(folder, manifest.masterKey.path), 'utf8')).trim();
  const key = ownKey ?? savedKey ?? noMasterKey();

  async function restoreTheRest(transaction: Database, stores: BlobStores): Promise<void> {
    await requireKeyFits(transaction, key);
    await requireSameChains(stores, folder, manifest);
    await loadObjects(stores, folder, manifest);
    if (!ownKey) await writeNote(settings.dataDir, 'master.key', key);
  }

  // The local chains live in the data folder, wherever the database is.
  const unlock = databaseLocation(settings).kind === 'postgres' ? await lockFolder(settings.dataDir) : undefined;
  const loaded = await withStorage(settings, (db, stores) =>
    restoreTables(db, folder, manifest, (transaction) => restoreTheRest(transaction, stores)),
  ).finally(unlock);
  return { ...loaded, manifest };
}

async function withStorage<Value>(
  settings: Settings,
  use: (db: Database, stores: BlobStores) => Promise<Value>,
): Promise<Value> {
  const { dataDir, store = dataDir } = settings;
  return withDatabase(settings, async (db) => {
    // Opening a bucket empties the data folder's drafts, which a live server may be writing.
    const scratch = await mkdtemp(join(tmpdir(), 'agent-computer-backup-'));
    try {
      const blobs = await openBlobStore({ ...settings, store, dataDir: scratch });
      return await use(db, { store: blobs, home: openFolderBlobStore(dataDir) }).finally(blobs.close);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  });
}

async function makeEmptyFolder(folder: string): Promise<void> {
  const names = await makeFolder(folder)
    .then(() => readdir(folder))
    .catch((cause: NodeJS.ErrnoException) => {
      throw new AgentComputerError('invalid_request', `Cannot write a backup to ${folder} (${cause.code}).`, { cause });
    });
  if (names.length > 0) throw new AgentComputerError('conflict', `${folder} is not empty: name a new folder.`);
}

function noMasterKey(): never {
  const message =
    'There is no master key here. Set AGENT_COMPUTER_MASTER_KEY to the key that the server ran with, ' +
    'or copy its master.key into the data folder.';
  throw new AgentComputerError('invalid_setting', message);
}

/** A database on which no server has run has nothing sealed, so any key fits it. */
async function requireKeyFits(db: Database, key: string): Promise<void> {
  const sealer = createSealer(key);
  if (!(await listTables(db)).some(({ name }) => name === 'signing_keys')) return;
  if (await db.selectFrom('signingKeys').select('kid').executeTakeFirst()) await openSigningKeys(db, sealer);
}
