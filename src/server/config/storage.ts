import { randomBytes } from 'node:crypto';
import { access, constants, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explainDiskFull, makeFolder } from '../../base/disk.ts';
import { openFolderBlobStore } from '../../files/folder-blob-store.ts';
import { readAuthorities } from '../../guard/authorities.ts';
import { readOutgoingProxies } from '../../guard/outgoing-proxies.ts';
import { Sealer } from '../../guard/sealer.ts';
import type { BlobStore } from '../../ports/blob-store.ts';
import { type Database, type DatabaseLocation, openDatabase } from '../../store/database.ts';
import { lockFolder } from '../../store/folder-lock.ts';
import { readNote, writeNote } from './data-folder.ts';
import { invalidSetting } from './setting.ts';
import { findDatabaseUrl, readVariable, type Settings } from './settings.ts';

export type StorageSettings = Pick<Settings, 'dataDir' | 'store' | 's3Endpoint' | 'env'> &
  Partial<Pick<Settings, 'trustCa'>>;

export function databaseLocation({ dataDir, env }: StorageSettings): DatabaseLocation {
  const named = findDatabaseUrl(env);
  if (!named) return { kind: 'pglite', folder: join(dataDir, 'db') };
  if (/^postgres(ql)?:\/\//i.test(named.url)) return { kind: 'postgres', ...named };
  throw invalidSetting(`${named.variable} must begin with postgres://. Unset it to use the built-in database.`);
}

/**
 * Opens the database for a command that runs with no server. The data folder is locked meanwhile if it holds the
 * database, or if the command uses the local chains, which live there wherever the database is.
 */
export async function withDatabase<Value>(
  settings: StorageSettings,
  use: (db: Database) => Promise<Value>,
  { usesLocalChains = false } = {},
): Promise<Value> {
  const location = databaseLocation(settings);
  const unlock = location.kind === 'pglite' || usesLocalChains ? await lockFolder(settings.dataDir) : undefined;
  try {
    const db = await openDatabase(location);
    return await use(db).finally(() => db.destroy());
  } finally {
    await unlock?.();
  }
}

/** Opens the store of files and recordings. A folder is created, unless the caller will only read it. */
export async function openBlobStore(
  { dataDir, store = dataDir, s3Endpoint: endpoint, env, trustCa }: StorageSettings,
  { isReadOnly = false, draftsDir = join(dataDir, 'drafts') } = {},
): Promise<BlobStore & { close(): unknown }> {
  const [, bucket, path = ''] = /^s3:\/\/([^/]+)\/?(.*?)\/?$/.exec(store) ?? [];
  if (!bucket) {
    if (endpoint) throw invalidSetting('--s3-endpoint needs --store s3://BUCKET.');
    if (!isReadOnly) await makeWritableFolder(store);
    return { ...openFolderBlobStore(store), close() {} };
  }
  const variable = (name: string): string | undefined => readVariable(env, `AWS_${name}`);
  const [accessKeyId, secretAccessKey] = [variable('ACCESS_KEY_ID'), variable('SECRET_ACCESS_KEY')];
  if (!accessKeyId || !secretAccessKey) {
    throw invalidSetting('A bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.');
  }
  const { openS3BlobStore } = await import('../../files/s3-blob-store.ts');
  const location = { bucket, prefix: path && `${path}/`, endpoint, region: variable('REGION') ?? 'us-east-1' };
  const network = { proxies: readOutgoingProxies(env), authorities: await readAuthorities(trustCa) };
  return openS3BlobStore({ ...location, accessKeyId, secretAccessKey }, draftsDir, network);
}

function makeWritableFolder(store: string): Promise<void> {
  return makeFolder(store)
    .then(() => access(store, constants.W_OK))
    .catch((cause: NodeJS.ErrnoException) => {
      throw explainDiskFull(invalidSetting(`--store: cannot write to ${store} (${cause.code}).`, cause));
    });
}

/** Records a store that is not the data folder, so that a backup can tell when it is given the wrong one. */
export async function noteStore({ dataDir, store = dataDir }: Settings): Promise<void> {
  if (store === dataDir) await rm(join(dataDir, 'store.txt'), { force: true });
  else if (store !== (await readNote(dataDir, 'store.txt'))) await writeNote(dataDir, 'store.txt', store);
}

/** The master key comes from the environment, else from the data folder. */
export async function findMasterKey({ dataDir, env }: StorageSettings): Promise<string | undefined> {
  return readVariable(env, 'AGENT_COMPUTER_MASTER_KEY') ?? readNote(dataDir, 'master.key');
}

export function createSealer(masterKey: string): Sealer {
  if (/^[0-9a-f]{64}$/i.test(masterKey)) return new Sealer(Buffer.from(masterKey, 'hex'));
  throw invalidSetting('The master key (AGENT_COMPUTER_MASTER_KEY or master.key) must be 64 hex digits.');
}

/** The first start makes the master key, if there is none. */
export async function openSealer(settings: StorageSettings): Promise<Sealer> {
  const found = await findMasterKey(settings);
  return createSealer(found ?? (await writeNote(settings.dataDir, 'master.key', randomBytes(32).toString('hex'))));
}
