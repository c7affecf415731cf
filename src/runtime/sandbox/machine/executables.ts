import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';

/** Homebrew's two folders and MacPorts'. A program that was started from the Dock has none of them on its PATH. */
const MAC_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin'];

export function listProgramFolders(platform = process.platform): string[] {
  const onPath = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return platform === 'darwin' ? [...onPath, ...MAC_FOLDERS] : onPath;
}

export function findOnPath(name: string): string | null {
  if (name.includes('/')) return resolveExecutable(name);
  const found = listProgramFolders().map((folder) => resolveExecutable(join(folder, name)));
  return found.find((path) => path !== null) ?? null;
}

export function resolveExecutable(path: string): string | null {
  try {
    accessSync(path, constants.X_OK);
    const real = realpathSync(path);
    // Every snap is a link to one launcher, which picks the program by the link's name.
    if (basename(real) === 'snap') return path;
    return statSync(real).isFile() ? real : null;
  } catch {
    return null;
  }
}
