import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { renameDurably } from '../../base/disk.ts';
import { sha256Hex } from '../../base/hash.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { parseJson } from '../../base/json.ts';
import type { Settings } from './settings.ts';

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

/** A command sets this variable for the server that it starts in the background. */
export const BACKGROUND_VARIABLE = 'AGENT_COMPUTER_IS_BACKGROUND';

/** What a server says of itself in `running.json`. */
export interface RunningNote {
  url: string;
  instance: string;
  pid: number;
  isBackground?: boolean;
  settings?: Record<string, string[]>;
}

export async function readRunningNote(dataDir: string): Promise<RunningNote | undefined> {
  return parseJson((await readNote(dataDir, 'running.json')) ?? '') as RunningNote | undefined;
}

/** Lets a command compare its settings with a server's. They are hashed, because a URL among them may hold a key. */
export function fingerprintSettings({ env: _env, dataDir: _dataDir, ...rest }: Settings): Record<string, string[]> {
  const hash = (value: unknown): string => sha256Hex(inspect(value)).slice(0, 12);
  return Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, [value ?? []].flat().map(hash)]));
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
