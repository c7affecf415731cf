import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { loadEnvFile } from './env-file.ts';

const path = join(scratchFolder(), '.env');

async function readKey(text, alreadySet = {}) {
  writeFileSync(path, text);
  const env = { AGENT_COMPUTER_ENV_FILE: path, ...alreadySet };
  await loadEnvFile(env, false);
  return env.OPENAI_API_KEY;
}

test.each(['Secret#def', 'Secret #def', '#Secret', 'Secret#', 'Secret# def', '"Secret#def', '“Secret”'])(
  'the value %s is refused by its line, and not quoted',
  async (value) => {
    const { message } = await readKey(`# Keys\r\nexport OPENAI_API_KEY=${value}\r\n`).catch((error) => error);
    expect(message).toContain('line 2 gives OPENAI_API_KEY');
    expect(message).not.toContain('Secret');
  },
);

test.each([
  ['"abc#def"', 'abc#def'],
  ["'abc #def' #comment", 'abc #def'],
  ['abc # a comment', 'abc'],
  ['   # a comment', ''],
  ['"a#b\nc"', 'a#b\nc'],
])('the value %j is read as %j', async (written, value) => {
  expect(await readKey(`OPENAI_API_KEY=${written}`)).toBe(value);
});

test('a line that is not used cannot stop a command, and nor can an empty file', async () => {
  expect(await readKey('OTHER=a#b\nOPENAI_API_KEY=a#b', { OPENAI_API_KEY: 'set' })).toBe('set');
  expect(await readKey('')).toBeUndefined();
});
