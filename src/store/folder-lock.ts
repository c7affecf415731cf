import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:fs';
import { type FileHandle, open, readFile, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { diskFull, isDiskFull, makeFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { parseJson } from '../base/json.ts';

/** These flags make `open` lock the file: `O_EXLOCK | O_NONBLOCK` on macOS, and `UV_FS_O_EXLOCK` on Windows. */
const LOCKING_FLAGS: Partial<Record<NodeJS.Platform, number>> = { darwin: 0x24, win32: 0x1000_0000 };
const FIRST_VERSION_STALE_MS = 60_000;

const Holder = z.object({ pid: z.int().positive(), host: z.string() });
type Holder = z.infer<typeof Holder>;

/**
 * Takes the data folder for this process alone: PGlite and the local chains have no lock of their own. The kernel keeps
 * the lock, so it lasts while the process is suspended, ends when the process does, and holds between containers.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const path = join(folder, 'lock.json');
  const file = await makeFolder(folder)
    .then(() => openLocked(path))
    .catch((cause: NodeJS.ErrnoException) => {
      if (cause instanceof AgentComputerError) throw cause;
      if (isDiskFull(cause)) throw diskFull(cause);
      const message = `Cannot use ${folder} as the data folder (${cause.code ?? cause.message}): choose another with --data-dir.`;
      throw new AgentComputerError('invalid_setting', message, { cause });
    });
  const named = await readFile(path, 'utf8').catch(ignoreError("reading the lock's holder"));
  const holder = Holder.safeParse(parseJson(named ?? '')).data;
  if (!file || (await isHeldByFirstVersion(folder, holder))) {
    await file?.close();
    const who = holder ? `process ${holder.pid}` : 'another process';
    const message = `The data folder ${folder} is in use by ${who}: stop it, or choose another folder with --data-dir.`;
    throw new AgentComputerError('data_dir_locked', message);
  }
  // The text only tells other processes who holds the lock, so it does not matter if a full disk refuses it.
  const own = JSON.stringify({ pid: process.pid, host: hostname() });
  await file
    .write(own, 0)
    .then(({ bytesWritten }) => file.truncate(bytesWritten))
    .catch(ignoreError("naming the lock's holder"));
  return () => file.close();
}

/** Resolves with undefined if another process has the lock. Closing the file releases the lock. */
async function openLocked(path: string): Promise<FileHandle | undefined> {
  const flags = constants.O_RDWR | constants.O_CREAT;
  const locking = LOCKING_FLAGS[process.platform];
  if (locking) {
    const isTaken = ({ code }: NodeJS.ErrnoException): boolean => code === 'EAGAIN' || code === 'EBUSY';
    return open(path, flags | locking, 0o600).catch((error) => (isTaken(error) ? undefined : Promise.reject(error)));
  }
  const file = await open(path, flags, 0o600);
  let isLocked = false;
  try {
    isLocked = await flock(file);
    return isLocked ? file : undefined;
  } finally {
    if (!isLocked) await file.close();
  }
}

/** Node has no flock(2). The lock belongs to the open file, so it stays when the program that took it has exited. */
async function flock({ fd }: FileHandle): Promise<boolean> {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` };
  const child = spawn('flock', ['-n', '3'], { env, stdio: ['ignore', 'ignore', 'pipe', fd] });
  const [[code], complaint] = await Promise.all([once(child, 'close'), child.stderr && text(child.stderr)]).catch(
    (cause) => {
      const message = 'Locking the data folder needs the program flock: install util-linux.';
      throw new AgentComputerError('program_missing', message, { cause });
    },
  );
  if (code !== 0 && complaint) throw new Error(complaint.trim());
  return code === 0;
}

/** Version 0.1.0 locked by keeping a folder named `lock` fresh, and it may still be running during an upgrade. */
async function isHeldByFirstVersion(folder: string, holder: Holder | undefined): Promise<boolean> {
  const path = join(folder, 'lock');
  const marker = await stat(path).catch(ignoreError('checking for an old lock'));
  if (!marker) return false;
  if (holder && Date.now() - marker.mtimeMs < FIRST_VERSION_STALE_MS && mayBeAlive(holder)) return true;
  await rm(path, { recursive: true, force: true });
  return false;
}

function mayBeAlive({ pid, host }: Holder): boolean {
  if (host !== hostname()) return true;
  try {
    // A container that restarts gives its process the same pid again.
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
