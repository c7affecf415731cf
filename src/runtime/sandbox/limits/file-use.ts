import { lstat, readdir, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreError } from '../../../base/ignored-errors.ts';

/** Measures a jail's own file systems through a process inside it, including files that are deleted but open. */
export async function bytesInMounts(pid: number, mounts: string[]): Promise<number> {
  let bytes = 0;
  for (const mount of mounts) {
    const facts = await statfs(`/proc/${pid}/root${mount}`).catch(ignoreError("measuring a jail's mount"));
    if (facts) bytes += (facts.blocks - facts.bfree) * facts.bsize;
  }
  return bytes;
}

/** Measures folders on this machine, down to the depth at which uploads are staged. It follows no link. */
export async function bytesInFolders(folders: string[], depth = 2): Promise<number> {
  let bytes = 0;
  for (const folder of folders) {
    for (const name of (await readdir(folder).catch(ignoreError('listing a folder'))) ?? []) {
      const entry = await lstat(join(folder, name)).catch(ignoreError('measuring a file'));
      const isEntered = entry?.isDirectory() && depth > 1;
      bytes += isEntered ? await bytesInFolders([join(folder, name)], depth - 1) : (entry?.size ?? 0);
    }
  }
  return bytes;
}
