import { createReadStream } from 'node:fs';
import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { AgentComputerError } from '../protocol/errors.ts';
import type { Shelf } from '../protocol/shelf.ts';

const DRAFT = '.part';

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

export function folderShelf(root: string): Shelf {
  async function* keysUnder(folder: string): AsyncIterable<string> {
    for (const entry of (await readdir(join(root, folder), { withFileTypes: true }).catch(unlessMissing)) ?? []) {
      if (entry.isDirectory()) yield* keysUnder(`${folder}${entry.name}/`);
      else if (!entry.name.endsWith(DRAFT)) yield folder + entry.name;
    }
  }

  return {
    keysUnder,
    async draftFor(key) {
      await mkdir(dirname(join(root, key)), { recursive: true, mode: 0o700 });
      return join(root, key + DRAFT);
    },
    keep: (key, draft) => rename(draft, join(root, key)),
    sizeOf: (key) => stat(join(root, key)).then(({ size }) => size, unlessMissing),
    async *read(key, range) {
      try {
        yield* createReadStream(join(root, key), range);
      } catch (cause) {
        unlessMissing(cause as NodeJS.ErrnoException);
        throw new AgentComputerError('not_found', 'This file is not in the store.', { cause });
      }
    },
    remove: (key) => rm(join(root, key), { force: true }),
    removeUnder: (folder) => rm(join(root, folder), { recursive: true, force: true }),
  };
}
