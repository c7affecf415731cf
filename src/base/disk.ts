import { mkdir, open, readdir, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { AgentComputerError } from './errors.ts';

// A power cut keeps a file's bytes only if the file was synced, and keeps its name only if its folder was synced.

/** The operating system's codes for a full disk, and Postgres's own `disk_full`. */
const FULL_CODES = ['ENOSPC', 'EDQUOT', '53100'];

export function diskFull(cause?: unknown): AgentComputerError {
  const message = "The server's disk is full. Free some space on it, and try again.";
  return new AgentComputerError('storage_unavailable', message, { retryAfterS: 5, cause });
}

/** Whether this error, or one that caused it, came from a write to a full disk. */
export function isDiskFull(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && FULL_CODES.includes(String(error.code))) || isDiskFull(error.cause);
}

/** Replaces an error that a full disk caused with one that says so. Any other error is returned unchanged. */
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
  // Node's thread pool runs four file operations at a time.
  const syncNext = async (): Promise<void> => {
    for (let file = files.pop(); file; file = files.pop()) await syncPath(join(folder, file.name), 'r+');
  };
  await Promise.all(Array.from({ length: 4 }, syncNext));
  for (const entry of entries) if (entry.isDirectory()) await syncTree(join(folder, entry.name));
  await syncFolder(folder);
}

/** Creates a private folder and any missing parents, and syncs them so that they survive a power cut. */
export async function makeFolder(path: string): Promise<void> {
  const folder = resolve(path);
  const first = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!first) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** Renames a finished temporary file. After a power cut, `path` holds the old contents or the new, never a mix. */
export async function renameDurably(tempPath: string, path: string): Promise<void> {
  await syncPath(tempPath, 'r+');
  await rename(tempPath, path);
  await syncFolder(dirname(path));
}
