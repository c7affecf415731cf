import { readFile, stat } from 'node:fs/promises';
import { AgentComputerError } from '../base/errors.ts';
import { decodeTextFile } from '../base/text-file.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
};

export function badFile(path: string, problem: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `Cannot read ${path}: ${problem}.`);
}

export function unreadableFile(path: string, error: NodeJS.ErrnoException): AgentComputerError {
  return badFile(path, REASONS[error.code ?? ''] ?? error.message);
}

export async function readUserText(path: string, { maxMb = 1, mayBeEmpty = false } = {}): Promise<string> {
  try {
    if ((await stat(path)).size > maxMb * 2 ** 20) throw new Error(`it is larger than ${maxMb} MB`);
    const text = decodeTextFile(await readFile(path));
    if (!mayBeEmpty && !text.trim()) throw new Error('it is empty');
    return text;
  } catch (error) {
    throw unreadableFile(path, error as NodeJS.ErrnoException);
  }
}
