import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Sealer } from '../guard/sealer.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import { type Database, type DatabaseLocation, openDatabase } from '../store/database.ts';
import { lockFolder } from '../store/folder-lock.ts';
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

/** The master key comes from the environment, else from the data folder, where the first start makes it. */
export async function openSealer({ dataDir, env }: StorageSettings): Promise<Sealer> {
  const hex =
    env.AGENT_COMPUTER_MASTER_KEY?.trim() ||
    (await readNote(dataDir, 'master.key')) ||
    (await writeNote(dataDir, 'master.key', randomBytes(32).toString('hex')));
  if (/^[0-9a-f]{64}$/i.test(hex)) return new Sealer(Buffer.from(hex, 'hex'));
  const message = 'The master key (AGENT_COMPUTER_MASTER_KEY or master.key) must be 64 hex digits.';
  throw new AgentComputerError('invalid_setting', message);
}
