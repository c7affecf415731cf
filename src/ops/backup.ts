import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { packageVersion } from '../base/version.ts';
import { openFolderBlobStore } from '../files/folder-blob-store.ts';
import { stopRestoredBatches } from '../jobs/batches/ending.ts';
import { pauseRestoredJobs } from '../jobs/schedules/runs.ts';
import { openSigningKeys } from '../provenance/signing-keys.ts';
import { writeNote } from '../server/config/data-folder.ts';
import { invalidSetting } from '../server/config/setting.ts';
import {
  createSealer,
  databaseLocation,
  findMasterKey,
  openBlobStore,
  type StorageSettings,
  withDatabase,
} from '../server/config/storage.ts';
import { FORMAT, type Manifest, OBJECTS, verifyBackup, writeManifest, writePart } from '../store/backup-folder.ts';
import { listTables } from '../store/backup-rows.ts';
import { type Loaded, noDatabase, restoreTables, saveTables } from '../store/backup-tables.ts';
import type { Database } from '../store/database.ts';
import { listMissing, listUnfinishedRecordings } from './backup-check.ts';
import { type BlobStores, loadObjects, requireSameChains, saveObjects } from './backup-objects.ts';

const PARTS = ['manifest.json', 'manifest.json.new', 'master.key', OBJECTS, 'tables', 'files', 'recordings', 'chains'];

/** Copies the database, the files and recordings, and the local chains into a new or empty folder. */
export async function backUp(
  settings: StorageSettings,
  folder: string,
  { withMasterKey = false, allowMissingFiles = false } = {},
): Promise<{ manifest: Manifest; missing: string[] }> {
  const location = databaseLocation(settings);
  if (location.kind === 'pglite' && !existsSync(location.folder)) throw noDatabase();
  const key = withMasterKey ? ((await findMasterKey(settings)) ?? noMasterKey()) : undefined;

  return withStorage(settings, 'backup', async (db, stores) => {
    if (key) await requireKeyFits(db, key);
    const isNewFolder = !existsSync(folder);
    await makeEmptyFolder(folder);
    try {
      const snapshot = await saveTables(db, folder);
      const objects = await saveObjects(stores, folder, await listUnfinishedRecordings(db, snapshot));
      const missing = await listMissing(db, settings, folder, snapshot);
      if (missing.length > 0 && !allowMissingFiles) throw incompleteStore(missing);
      const masterKey = key ? await writePart(folder, 'master.key', [`${key}\n`]) : null;
      const manifest = { format: FORMAT, version: packageVersion(), ...snapshot, objects, masterKey } as const;
      await writeManifest(folder, manifest);
      return { manifest, missing };
    } catch (error) {
      // Half a backup would only fill the disk, and be in the way of the next try.
      for (const name of PARTS) await rm(join(folder, name), { recursive: true, force: true });
      if (isNewFolder) await rmdir(folder).catch(ignoreError("removing a failed backup's folder"));
      throw error;
    }
  });
}

/** Fills an empty database. It commits last, so no server can start on half a restore. */
export async function restore(settings: StorageSettings, folder: string): Promise<Loaded & { manifest: Manifest }> {
  const manifest = await verifyBackup(folder);
  const ownKey = await findMasterKey(settings);
  const savedKey = manifest.masterKey && (await readFile(join(folder, manifest.masterKey.path), 'utf8')).trim();
  const key = ownKey ?? savedKey ?? noMasterKey();

  const loaded = await withStorage(settings, 'restore', (db, stores) =>
    restoreTables(db, folder, manifest, async (transaction) => {
      await requireKeyFits(transaction, key);
      await stopRestoredBatches(transaction);
      await pauseRestoredJobs(transaction);
      await requireSameChains(stores, folder, manifest);
      await loadObjects(stores, folder, manifest);
      if (!ownKey) await writeNote(settings.dataDir, 'master.key', key);
    }),
  );
  return { ...loaded, manifest };
}

async function withStorage<Value>(
  settings: StorageSettings,
  purpose: 'backup' | 'restore',
  use: (db: Database, stores: BlobStores) => Promise<Value>,
): Promise<Value> {
  async function useWithStores(db: Database): Promise<Value> {
    // Opening a bucket empties its folder of drafts, and a live server may be writing to the data folder's.
    const draftsDir = await mkdtemp(join(tmpdir(), 'agent-computer-backup-'));
    try {
      const store = await openBlobStore(settings, { isReadOnly: purpose === 'backup', draftsDir });
      return await use(db, { store, dataFolder: openFolderBlobStore(settings.dataDir) }).finally(store.close);
    } finally {
      await rm(draftsDir, { recursive: true, force: true });
    }
  }
  return withDatabase(settings, useWithStores, { usesLocalChains: purpose === 'restore' });
}

function incompleteStore(missing: string[]): AgentComputerError {
  const more = missing.length > 3 ? `; and ${missing.length - 3} more` : '';
  const advice = "Give the server's own --store. If the files are really gone, add --allow-missing-files.";
  return invalidSetting(`No backup was made: ${missing.slice(0, 3).join('; ')}${more}. ${advice}`);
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
  throw invalidSetting(message);
}

/** A database on which no server has run has nothing sealed, so any key fits it. */
async function requireKeyFits(db: Database, key: string): Promise<void> {
  const sealer = createSealer(key);
  if (!(await listTables(db)).some(({ name }) => name === 'signing_keys')) return;
  if (await db.selectFrom('signingKeys').select('kid').executeTakeFirst()) await openSigningKeys(db, sealer);
}
