import { rmSync } from 'node:fs';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeFolder } from '../base/disk.ts';

// A host that has no session open still relies on its server's flags, so each `mcp` leaves its process id here.

const folderIn = (dataDir: string): string => join(dataDir, 'mcp-hosts');

export async function attachHost(dataDir: string): Promise<void> {
  const path = join(folderIn(dataDir), String(process.pid));
  await makeFolder(folderIn(dataDir));
  await writeFile(path, '');
  for (const name of await readdir(folderIn(dataDir)))
    if (!sendSignal(Number(name), 0)) await rm(join(folderIn(dataDir), name), { force: true });
  process.once('exit', () => rmSync(path, { force: true }));
}

export async function hasOtherHosts(dataDir: string): Promise<boolean> {
  const names = await readdir(folderIn(dataDir)).catch(() => []);
  return names.some((name) => Number(name) !== process.pid && sendSignal(Number(name), 0));
}

/** Says whether there was such a process of this user's. The signal 0 only asks that. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid > 0 && process.kill(pid, signal);
  } catch {
    return false;
  }
}
