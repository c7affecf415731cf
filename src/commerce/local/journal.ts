import { appendFileSync, closeSync, mkdirSync, openSync, readFileSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { AgentComputerError } from '../../protocol/errors.ts';

export interface Journal<Entry> {
  /** Once this returns, the entry outlives the process, however it ends. */
  append(entry: Entry): void;
  close(): void;
}

/** A local chain's history, as lines of JSON. Each change is written here first, and replayed at the next start. */
export function openJournal<Entry>(path: string): { journal: Journal<Entry>; entries: Entry[] } {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = openSync(path, 'a', 0o600);
  const bytes = readFileSync(path);
  // A line that was cut short was never acted on.
  const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  truncateSync(path, whole.length);
  const journal: Journal<Entry> = {
    append: (entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`),
    close: () => closeSync(file),
  };
  try {
    const lines = whole.toString().split('\n').slice(0, -1);
    return { journal, entries: lines.map((line) => JSON.parse(line)) };
  } catch (cause) {
    journal.close();
    const message = `The local chain's history in ${path} is damaged: restore it, or start with a new data folder.`;
    throw new AgentComputerError('invalid_setting', message, { cause });
  }
}
