import { statSync } from 'node:fs';
import { type Environment, KNOWN_VARIABLES, readVariable } from '../server/config/settings.ts';
import { badFile, readUserText } from './user-file.ts';

/**
 * Reads the file that `AGENT_COMPUTER_ENV_FILE` names, or else `.env` in the working folder if the command may.
 * Variables that are already set win. A folder named `.env`, as Python's tools make, is passed over.
 */
export async function loadEnvFile(env: Environment, mayReadWorkingFolder: boolean): Promise<void> {
  const named = readVariable(env, 'AGENT_COMPUTER_ENV_FILE');
  if (named === 'off') return;
  if (!named && !(mayReadWorkingFolder && statSync('.env', { throwIfNoEntry: false })?.isFile())) return;
  const path = named ?? '.env';
  const text = await readUserText(path, { mayBeEmpty: true });
  const lines = text.split(/\r\n?|\n/);
  const { parse } = await import('dotenv');
  for (const [spelling, value] of Object.entries(parse(text))) {
    const name = spelling.toUpperCase();
    if (env[name] !== undefined || !KNOWN_VARIABLES.some((pattern) => pattern.test(name))) continue;
    const index = lines.findLastIndex((line) => spelling in parse(line));
    const problem = findMisreading(lines[index] ?? '', value);
    if (problem) throw badFile(path, `line ${index + 1} gives ${name} a value that ${problem}`);
    env[name] = value;
  }
}

/** Says how the value differs from what the line's writer may have meant. It never quotes the value. */
function findMisreading(line: string, value: string): string | undefined {
  if (/^[“”„‘’]/.test(value)) return 'has curly quotes. Use straight ones';
  // dotenv ends an unquoted value at any "#", but only one with spaces around it is plainly a comment.
  const [before = '', after] = line.replace(/^[^=:]*[=:]/, '').split('#');
  const isCut = after !== undefined && before.trim() === value && (/\S$|^$/.test(before) || /^\S/.test(after));
  return isCut ? 'would be cut short at "#". Put it in quotes, or put spaces around the "#" of a comment' : undefined;
}
