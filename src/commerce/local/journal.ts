import { open, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { explainDiskFull, makeFolder, syncFolder } from '../../base/disk.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';

const NEWLINE = 0x0a;

/** Returns the length without a damaged last line, which a crash cut short or a power cut filled with zeros. */
function wholeLength(bytes: Buffer): number {
  const end = bytes.lastIndexOf(NEWLINE) + 1;
  const start = bytes.subarray(0, Math.max(0, end - 1)).lastIndexOf(NEWLINE) + 1;
  return bytes.subarray(start, end).includes(0) ? start : end;
}

/** Opens a local chain's history, which is lines of JSON. Each change is written here first, and replayed at start. */
export async function openJournal<Entry>(path: string) {
  await makeFolder(dirname(path));
  const file = await open(path, 'a', 0o600);
  let length = 0;
  let hasStrayBytes = false;

  async function read(): Promise<Entry[]> {
    const lines = (await readFile(path)).toString('utf8', 0, length).split('\n').slice(0, -1);
    try {
      return lines.map((line) => JSON.parse(line));
    } catch (cause) {
      const message = `The local chain's history in ${path} is damaged: restore it, or start with a new data folder.`;
      throw new AgentComputerError('invalid_setting', message, { cause });
    }
  }

  async function dropStrayBytes(): Promise<void> {
    await file.truncate(length);
    await file.sync();
    hasStrayBytes = false;
  }

  /** Once this resolves, the entry outlives the process and a power cut. Append one entry at a time. */
  async function append(entry: Entry): Promise<void> {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    try {
      if (hasStrayBytes) await dropStrayBytes();
      await file.appendFile(line);
      await file.datasync();
      length += line.length;
    } catch (error) {
      // A full disk may accept part of a line, and the next line must not be joined to that part.
      hasStrayBytes = true;
      await dropStrayBytes().catch(ignoreError('repairing a journal'));
      throw explainDiskFull(error);
    }
  }

  try {
    length = wholeLength(await readFile(path));
    await dropStrayBytes();
    // Both chains start at once, and the other may have made the folder a moment ago.
    for (const folder of [dirname(path), dirname(dirname(path))]) await syncFolder(folder);
    return { journal: { read, append, close: () => file.close() }, entries: await read() };
  } catch (error) {
    await file.close();
    throw error;
  }
}
