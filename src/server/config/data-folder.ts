import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { renameDurably } from '../../base/disk.ts';
import { ignoreError } from '../../base/ignored-errors.ts';

/** A note is one of the small text files that lie beside the database. */
type Note = 'master.key' | 'owner.key' | 'node-id' | 'running.json' | 'store.txt';

export async function readNote(dataDir: string, name: Note): Promise<string | undefined> {
  try {
    return (await readFile(join(dataDir, name), 'utf8')).trim() || undefined;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Only this user can read the note, and a power cut leaves its old text or its new one. */
export async function writeNote(dataDir: string, name: Note, text: string): Promise<string> {
  const path = join(dataDir, name);
  await writeFile(`${path}.new`, `${text}\n`, { mode: 0o600 });
  await renameDurably(`${path}.new`, path);
  return text;
}

export interface RunningServer {
  url: string;
  apiKey: string;
}

/** Finds the server that is using this data folder, if it answers. */
export async function findRunningServer(dataDir: string): Promise<RunningServer | undefined> {
  const [running, apiKey] = await Promise.all([readNote(dataDir, 'running.json'), readNote(dataDir, 'owner.key')]);
  if (!running || !apiKey) return undefined;
  try {
    const { url, instance } = JSON.parse(running);
    // After a crash another program may have the port, and it must not be sent the owner's key.
    const health = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(5000) });
    return (await health.json()).instance === instance ? { url, apiKey } : undefined;
  } catch (error) {
    return ignoreError('looking for a running server')(error);
  }
}
