import { isUtf8 } from 'node:buffer';
import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** A file that is not there reads as empty. Other bytes than UTF-8 could not be written back as they were. */
export async function readConfigFile(file: string): Promise<string> {
  const bytes = await readFile(file).catch(unlessMissing);
  if (bytes && !isUtf8(bytes)) throw new Error('it is not UTF-8 text. Save it as UTF-8');
  return bytes?.toString() ?? '';
}

/** The file is replaced in one step, behind any link to it, and keeps its permissions. */
export async function writeConfigFile(named: string, text: string): Promise<void> {
  const found = await stat(named).catch(unlessMissing);
  const file = found ? await realpath(named) : named;
  await mkdir(dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text, { mode: 0o600 });
    if (found) await chmod(draft, found.mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
