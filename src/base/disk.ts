import { mkdir, open, readdir, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { AgentComputerError } from './errors.ts';

// Every layer that stores something uses these. A power cut keeps a file's bytes only if the file was synced, and its
// name only if its folder was.

/** Errors of the operating system, and Postgres's own `disk_full`. */
const FULL_CODES = ['ENOSPC', 'EDQUOT', '53100'];

export function diskFull(cause?: unknown): AgentComputerError {
  const message = "The server's disk is full. Free some space on it, and try again.";
  return new AgentComputerError('storage_unavailable', message, { retryAfterS: 5, cause });
}

/** Whether this error, or one that caused it, came from a write that found no room. */
export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && FULL_CODES.includes(String(error.code))) || isDiskFull(error.cause);
}

/** Says that the disk is full if that is the cause, and leaves any other error as it is. */
export function explainDiskFull(error: unknown): unknown {
  return isDiskFull(error) ? diskFull(error) : error;
}

async function syncPath(path: string, flags: string): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

/** Windows cannot sync a folder, and some network file systems say that they cannot. */
export function cannotSyncFolders(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return process.platform === 'win32' || code === 'EINVAL' || code === 'ENOTSUP';
}

export async function syncFolder(folder: string): Promise<void> {
  await syncPath(folder, 'r').catch((error) => cannotSyncFolders(error) || Promise.reject(error));
}

/** Syncs every file and folder under `folder`, and the folder itself. */
export async function syncTree(folder: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  // Four at a time is what Node's thread pool can do.
  const syncNext = async (): Promise<void> => {
    for (let file = files.pop(); file; file = files.pop()) await syncPath(join(folder, file.name), 'r+');
  };
  await Promise.all(Array.from({ length: 4 }, syncNext));
  for (const entry of entries) if (entry.isDirectory()) await syncTree(join(folder, entry.name));
  await syncFolder(folder);
}

/** Makes a folder for this user alone, with any parents that are missing, so that a power cut keeps them. */
export async function makeFolder(path: string): Promise<void> {
  const folder = resolve(path);
  const first = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!first) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** Gives a finished draft its name. After a power cut that name has the old contents or the new, and nothing between. */
export async function renameDurably(draft: string, path: string): Promise<void> {
  await syncPath(draft, 'r+');
  await rename(draft, path);
  await syncFolder(dirname(path));
}
