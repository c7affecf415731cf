import { createReadStream } from 'node:fs';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { renameDurably, syncFolder } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import type { BlobStore } from '../ports/blob-store.ts';

const TEMP_SUFFIX = '.part';

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

export function openFolderBlobStore(root: string): BlobStore {
  async function* keysUnder(folder: string): AsyncIterable<string> {
    for (const entry of (await readdir(join(root, folder), { withFileTypes: true }).catch(unlessMissing)) ?? []) {
      if (entry.isDirectory()) yield* keysUnder(`${folder}${entry.name}/`);
      else if (!entry.name.endsWith(TEMP_SUFFIX)) yield folder + entry.name;
    }
  }

  /** The folder is synced, so that a deleted file does not come back after a power cut. */
  async function remove(key: string, recursive: boolean): Promise<void> {
    await rm(join(root, key), { recursive, force: true });
    await syncFolder(dirname(join(root, key))).catch(unlessMissing);
  }

  return {
    listKeys: keysUnder,
    async tempPath(key) {
      await mkdir(dirname(join(root, key)), { recursive: true, mode: 0o700 });
      return join(root, key + TEMP_SUFFIX);
    },
    async commit(key, tempPath) {
      await renameDurably(tempPath, join(root, key));
      // `tempPath` creates the parent folders without syncing them, so each one is synced here.
      const folders = key.split('/').slice(0, -1);
      await Promise.all(folders.map((_, depth) => syncFolder(join(root, ...folders.slice(0, depth)))));
    },
    readSize: (key) => stat(join(root, key)).then(({ size }) => size, unlessMissing),
    async *read(key, range) {
      try {
        yield* createReadStream(join(root, key), range);
      } catch (cause) {
        unlessMissing(cause as NodeJS.ErrnoException);
        throw new AgentComputerError('not_found', 'This file is not in the store.', { cause });
      }
    },
    remove: (key) => remove(key, false),
    removeUnder: (folder) => remove(folder, true),
  };
}
