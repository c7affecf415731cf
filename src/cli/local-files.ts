import { constants, openAsBlob } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { basename, isAbsolute, parse, relative, resolve, sep } from 'node:path';
import { AgentComputerError } from '../base/errors.ts';
import { FileName } from '../protocol/fields.ts';
import { MAX_FILE_BYTES } from '../protocol/file.ts';
import { badFile, unreadableFile } from './user-file.ts';

async function openFile(path: string): Promise<Blob> {
  try {
    const found = await stat(path);
    if (!found.isFile()) throw new Error(found.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    if (found.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MB`);
    await access(path, constants.R_OK);
    return await openAsBlob(path);
  } catch (error) {
    throw unreadableFile(path, error as NodeJS.ErrnoException);
  }
}

/** Opens the files that a user named. Each keeps its name, without its folders. */
export function openFiles(paths: string[]): Promise<{ name: string; content: Blob }[]> {
  return Promise.all(
    paths.map(async (path) => {
      const content = await openFile(path);
      if (!FileName.safeParse(basename(path)).success) throw badFile(path, 'a session cannot hold a file of that name');
      return { name: basename(path), content };
    }),
  );
}

/** Returns the path's parts below the folder, or undefined if it lies outside. */
async function partsBelow(folder: string, path: string): Promise<string[] | undefined> {
  const below = relative(await realpath(folder).catch(() => resolve(folder)), path);
  return isAbsolute(below) || below.split(sep)[0] === '..' ? undefined : below.split(sep);
}

/**
 * Opens a file that a host's model named. A page may have talked that model into it, so it gets no hidden file, nothing
 * of the data folder, and nothing outside the given folders or else the project's.
 */
export async function openSharedFile(path: string, folders: string[] | undefined, dataDir: string): Promise<Blob> {
  // Some hosts start their servers in the root folder, which is no project.
  const shared = folders ?? [process.cwd()].filter((folder) => folder !== parse(folder).root);
  const real = await realpath(path).catch((error) => Promise.reject(unreadableFile(path, error)));
  const places = await Promise.all(shared.map((folder) => partsBelow(folder, real)));
  const isShared = places.some((parts) => parts?.every((part) => !part.startsWith('.')));
  if (isShared && !(await partsBelow(dataDir, real))) return openFile(real);
  const rule = shared.length > 0 ? `Only files under ${shared.join(', ')} are, and no hidden ones.` : 'No folder is.';
  const message = `${path} is not shared. ${rule} Your user can choose folders with "mcp --share DIR".`;
  throw new AgentComputerError('forbidden', message);
}
