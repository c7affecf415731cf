import { randomBytes } from 'node:crypto';
import { access, constants, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { diskFull, isDiskFull, makeFolder } from '../../base/disk.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { openFolderBlobStore } from '../../files/folder-blob-store.ts';
import { Sealer } from '../../guard/sealer.ts';
import type { BlobStore } from '../../ports/blob-store.ts';
import { type Database, type DatabaseLocation, openDatabase } from '../../store/database.ts';
import { lockFolder } from '../../store/folder-lock.ts';
import { readNote, writeNote } from './data-folder.ts';
import type { Settings } from './settings.ts';

type StorageSettings = Pick<Settings, 'dataDir' | 'env'>;

export function databaseLocation({ dataDir, env }: StorageSettings): DatabaseLocation {
  const url = env.DATABASE_URL?.trim();
  if (!url) return { kind: 'pglite', folder: join(dataDir, 'db') };
  if (/^postgres(ql)?:\/\//i.test(url)) return { kind: 'postgres', url };
  const message = 'DATABASE_URL must begin with postgres://. Unset it to use the built-in database.';
  throw new AgentComputerError('invalid_setting', message);
}

/** For commands that work on the database with no server. PGlite's folder is locked meanwhile. */
export async function withDatabase<Value>(
  settings: StorageSettings,
  use: (db: Database) => Promise<Value>,
): Promise<Value> {
  const location = databaseLocation(settings);
  const unlock = location.kind === 'pglite' ? await lockFolder(settings.dataDir) : undefined;
  try {
    const db = await openDatabase(location);
    return await use(db).finally(() => db.destroy());
  } finally {
    await unlock?.();
  }
}

/** Where files and recordings are kept. */
export async function openBlobStore(settings: Settings): Promise<BlobStore & { close(): unknown }> {
  const { dataDir, store = dataDir, s3Endpoint: endpoint, env } = settings;
  const [, bucket, path = ''] = /^s3:\/\/([^/]+)\/?(.*?)\/?$/.exec(store) ?? [];
  if (!bucket) {
    if (endpoint) throw new AgentComputerError('invalid_setting', '--s3-endpoint needs --store s3://BUCKET.');
    await makeFolder(store)
      .then(() => access(store, constants.W_OK))
      .catch((cause: NodeJS.ErrnoException) => {
        if (isDiskFull(cause)) throw diskFull(cause);
        throw new AgentComputerError('invalid_setting', `--store: cannot write to ${store} (${cause.code}).`, {
          cause,
        });
      });
    return { ...openFolderBlobStore(store), close() {} };
  }
  const variable = (name: string): string | undefined => env[`AWS_${name}`]?.trim() || undefined;
  const [accessKeyId, secretAccessKey] = [variable('ACCESS_KEY_ID'), variable('SECRET_ACCESS_KEY')];
  if (!accessKeyId || !secretAccessKey) {
    throw new AgentComputerError('invalid_setting', 'A bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.');
  }
  const { openS3BlobStore } = await import('../../files/s3-blob-store.ts');
  const location = { bucket, prefix: path && `${path}/`, endpoint, region: variable('REGION') ?? 'us-east-1' };
  return openS3BlobStore({ ...location, accessKeyId, secretAccessKey }, join(dataDir, 'drafts'));
}

/** Leaves word of a store that is not the data folder, for a backup that is given another. */
export async function noteStore({ dataDir, store = dataDir }: Settings): Promise<void> {
  if (store === dataDir) await rm(join(dataDir, 'store.txt'), { force: true });
  else if (store !== (await readNote(dataDir, 'store.txt'))) await writeNote(dataDir, 'store.txt', store);
}

/** The master key comes from the environment, else from the data folder. */
export async function findMasterKey({ dataDir, env }: StorageSettings): Promise<string | undefined> {
  return env.AGENT_COMPUTER_MASTER_KEY?.trim() || readNote(dataDir, 'master.key');
}

export function createSealer(masterKey: string): Sealer {
  if (/^[0-9a-f]{64}$/i.test(masterKey)) return new Sealer(Buffer.from(masterKey, 'hex'));
  const message = 'The master key (AGENT_COMPUTER_MASTER_KEY or master.key) must be 64 hex digits.';
  throw new AgentComputerError('invalid_setting', message);
}

/** The first start makes the master key, if there is none. */
export async function openSealer(settings: StorageSettings): Promise<Sealer> {
  const found = await findMasterKey(settings);
  return createSealer(found ?? (await writeNote(settings.dataDir, 'master.key', randomBytes(32).toString('hex'))));
}
