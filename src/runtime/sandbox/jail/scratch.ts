import { spawn } from 'node:child_process';
import { chmod, chown, lstat, mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { isOpenToAll, type User, unprivilegedUser } from './unprivileged-user.ts';

const PREFIX = 'agent-computer-';
const SCRATCH_NAME = /^agent-computer-(\d+)-\w{6}$/;
/** A unix socket's path holds about 100 bytes, and Chromium puts one of its own below ours. */
const MAX_BASE_LENGTH = 20;
/** Removes the folder if the server is killed, which closes its input. It retries while the browsers are dying. */
const JANITOR = 'read -r _; rm -rf "$0" || { sleep 1; rm -rf "$0"; }; sleep 1; rm -rf "$0"';

export interface Scratch {
  /** Creates a private folder for one computer, which `user` may enter. */
  newFolder(user: User | undefined): Promise<string>;
  close(): Promise<void>;
}

/**
 * Creates the temporary folders of one runtime. They are never under `workDir`, whose path may be too long for a socket
 * or closed to the browser's user. `workDir` only records where they are.
 */
export async function openScratch(workDir: string | undefined): Promise<Scratch> {
  if (workDir) await sweep(workDir);
  const root = await mkdtemp(join(await baseFolder(), `${PREFIX}${process.pid}-`));
  if (unprivilegedUser()) await chmod(root, 0o711);
  const record = workDir && join(workDir, basename(root));
  if (record) await writeFile(record, root);
  const janitor = spawn('/bin/sh', ['-c', JANITOR, root], {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.on('error', ignoreError('starting the janitor')).unref();
  (janitor.stdin as Socket).on('error', ignoreError('writing to the janitor')).unref();
  let count = 0;
  return {
    async newFolder(user) {
      const folder = join(root, String(++count));
      await mkdir(folder, { mode: 0o700 });
      if (user) await chown(folder, 0, user.gid).then(() => chmod(folder, 0o710));
      return folder;
    },
    async close() {
      await removeFolder(root);
      if (record) await rm(record, { force: true });
      janitor.kill('SIGKILL');
      janitor.stdin.destroy();
    },
  };
}

export function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

async function baseFolder(): Promise<string> {
  const preferred = await realpath(tmpdir()).catch(ignoreError('resolving the temporary folder'));
  const fits = preferred && preferred.length <= MAX_BASE_LENGTH && (!unprivilegedUser() || isOpenToAll(preferred));
  return fits ? preferred : realpath('/tmp');
}

/** Removes the folders that a runtime left when the whole machine or container stopped, along with its janitor. */
async function sweep(workDir: string): Promise<void> {
  await mkdir(workDir, { recursive: true, mode: 0o700 });
  for (const name of await readdir(workDir)) {
    const pid = Number(SCRATCH_NAME.exec(name)?.[1]);
    if (!pid || isRunning(pid)) continue;
    const root = (await readFile(join(workDir, name), 'utf8').catch(ignoreError('reading an old record'))) ?? '';
    const isOurs =
      basename(root) === name &&
      (await lstat(root).catch(ignoreError('checking an old folder')))?.uid === process.getuid?.();
    if (isOurs) await removeFolder(root);
    await rm(join(workDir, name), { force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
