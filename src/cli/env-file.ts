import { statSync } from 'node:fs';
import { readUserText } from './user-file.ts';

const PREFIX = 'AGENT_COMPUTER_';
const FILE_VARIABLE = `${PREFIX}ENV_FILE`;

/** The variables that we read besides our own. Any other, such as `NODE_OPTIONS`, was meant for another program. */
const SHARED_NAMES = [
  'DATABASE_URL',
  'REDIS_URL',
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_REGION',
  'CUA_API_KEY',
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_BASE_URL',
  'OPENAI_API_KEY',
  'OPENAI_BASE_URL',
  'OPENAI_COMPATIBLE_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
  'GEMINI_API_KEY',
];

/** For a child process, which inherits what this one has read and must read no more. */
export const NO_ENV_FILE = { [FILE_VARIABLE]: 'off' };

/**
 * Reads the file that `AGENT_COMPUTER_ENV_FILE` names, or else `.env` in the working folder if the command may.
 * Variables that are already set win. A folder named `.env`, as Python's tools make, is passed over.
 */
export async function loadEnvFile(env: NodeJS.ProcessEnv, mayReadWorkingFolder: boolean): Promise<void> {
  const named = env[FILE_VARIABLE]?.trim();
  if (named === 'off') return;
  if (!named && !(mayReadWorkingFolder && statSync('.env', { throwIfNoEntry: false })?.isFile())) return;
  const { parse } = await import('dotenv');
  for (const [spelling, value] of Object.entries(parse(await readUserText(named || '.env')))) {
    const name = spelling.toUpperCase();
    if (name.startsWith(PREFIX) || SHARED_NAMES.includes(name)) env[name] ??= value;
  }
}
