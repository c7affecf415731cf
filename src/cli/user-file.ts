import { readFile, stat } from 'node:fs/promises';
import { AgentComputerError, messageOf } from '../base/errors.ts';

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

/** Text as people save it: UTF-8 with or without a mark, or the UTF-16 that PowerShell writes. */
export async function readUserText(path: string, maxMb = 1): Promise<string> {
  const unreadable = (error: NodeJS.ErrnoException): never => {
    throw unreadableFile(path, error);
  };
  if ((await stat(path).catch(unreadable)).size > maxMb * 2 ** 20) throw badFile(path, `it is larger than ${maxMb} MB`);
  const bytes = await readFile(path).catch(unreadable);
  const mark = bytes.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw badFile(path, 'it is not UTF-8 text; save it as UTF-8');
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
