import { readFile, stat } from 'node:fs/promises';
import { AgentComputerError, messageOf } from '../base/errors.ts';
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

export async function readUserText(path: string, maxMb = 1): Promise<string> {
  try {
    if ((await stat(path)).size > maxMb * 2 ** 20) throw new Error(`it is larger than ${maxMb} MB`);
    return decodeTextFile(await readFile(path));
  } catch (error) {
    throw unreadableFile(path, error as NodeJS.ErrnoException);
  }
}

export async function readUserJson(path: string, maxMb?: number): Promise<unknown> {
  const text = await readUserText(path, maxMb);
  try {
    return JSON.parse(text);
  } catch (error) {
    // Node's message can quote the file, which may hold a secret.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw badFile(path, `it is not valid JSON${line ? ` (line ${line})` : ''}`);
  }
}
