import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import lockfile from 'proper-lockfile';
import { AgentComputerError } from '../protocol/errors.ts';

// Long, because PGlite's first start blocks the timer that keeps the lock fresh.
const STALE_MS = 60_000;

interface Holder {
  pid: number;
  host: string;
  startedAt: number;
}

/** Takes the data folder for this process alone: PGlite and the local chains have no lock of their own. */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((cause: NodeJS.ErrnoException) => {
    const message = `Cannot use ${folder} as the data folder (${cause.code}): choose another with --data-dir.`;
    throw new AgentComputerError('invalid_setting', message, { cause });
  });
  const lockPath = join(folder, 'lock');
  const holderPath = join(folder, 'lock.json');
  // Two starts must not both find the last holder dead and each remove the other's lock.
  const leaveDoorway = await lockfile.lock(holderPath, {
    realpath: false,
    stale: 5000,
    retries: { retries: 80, factor: 1, minTimeout: 100 },
  });
  try {
    const holder = await readHolder(holderPath);
    if (holder && isDead(holder)) await rm(lockPath, { recursive: true, force: true });
    const unlock = await lockfile.lock(folder, { lockfilePath: lockPath, stale: STALE_MS }).catch((cause) => {
      if (cause.code !== 'ELOCKED') throw cause;
      const who = holder ? `process ${holder.pid}` : 'another process';
      const message = `The data folder ${folder} is in use by ${who}: stop it, or choose another folder with --data-dir.`;
      throw new AgentComputerError('data_dir_locked', message, { cause });
    });
    const own: Holder = { pid: process.pid, host: hostname(), startedAt: performance.timeOrigin };
    await writeFile(holderPath, JSON.stringify(own));
    return unlock;
  } finally {
    await leaveDoorway();
  }
}

async function readHolder(path: string): Promise<Holder | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch {
    return undefined;
  }
}

function isDead({ pid, host, startedAt }: Holder): boolean {
  if (host !== hostname()) return false;
  // A container that restarts gives its process the same pid again.
  if (pid === process.pid) return startedAt !== performance.timeOrigin;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
