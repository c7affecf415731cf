import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { readSecretsFile } from './secrets-file.ts';

const path = join(scratchFolder(), 'secrets.yaml');

function read(text) {
  writeFileSync(path, text);
  return readSecretsFile(path);
}

test.each([
  ...['Secret #1 word', 'null', '~', '', '#Secret', '*Secret123', '&Secret word', '!Secret word', '@Secret'],
  ...['Secret: word', '[Secret', '{Secret}', '"Secret', '['.repeat(5000)],
])('the value %.20s is refused by its line, and not quoted', async (value) => {
  const { message } = await read(`PIN:\n  value: ${value}`).catch((error) => error);
  expect(message).toContain('line 2');
  expect(message.replace(path, '')).not.toContain('Secret');
});

test.each([
  ['PIN:\n\tvalue: Secret', 'line 2 is indented with a tab'],
  ['PIN:\n\u00a0\u00a0value: Secret', 'line 2 has a no-break space'],
  ['PIN:\n  value: Secret\u00a0', 'line 2 has a no-break space'],
  ['PIN:\n  value: “Secret”', 'line 2 has curly quotes'],
  ['{\n“PIN”: {“value”: “Secret”}}', 'line 2 has curly quotes'],
  ['{\n// Secret\n"PIN": {"value": "Secret"}}', 'line 2 has a comment'],
  ['{"PIN": {\n"value": 1234 /* Secret */}}', 'line 2 has a comment'],
  ['PIN: {value: pass,Secret123}', 'line 1 has a comma in a value'],
  ['PIN: {value: pass,Secret: 123}', 'line 1: an unknown field'],
  ['PIN:\n  value:', 'line 2 has a value that is empty'],
  ['PIN:\n  value: #Secret', 'line 2 has a value that YAML cuts short'],
  ['{"PIN":\n{"value": ""}}', 'line 2: the value is empty'],
  ['PIN:\n  value: Secret\n  domains: shop.example', 'line 3: domains must be a list'],
  ['PIN: Secret', 'line 1: the fields are missing'],
  ['My Secret: {value: a}', 'line 1: a name must be like'],
  ['PIN: {value: Secret}\nPIN: {value: Secret}', 'line 2 repeats a name'],
  ['```yaml\nPIN:\n\tvalue: Secret\n```', 'line 3 is indented with a tab'],
  ['\n', 'it is empty'],
])('%j is refused with its cause', async (text, cause) => {
  const { message } = await read(text).catch((error) => error);
  expect(message).toContain(cause);
  expect(message.replace(path, '')).not.toContain('Secret');
});

test('a Markdown fence, tabs in JSON and any character in quotes are read', async () => {
  const secrets = { PIN: { value: '“a”\u00a0// b, "c" #d' }, CODE: { totp: 'otpauth://totp/a?secret=JBSWY3DP' } };
  expect(await read(`\`\`\`json\n${JSON.stringify(secrets, null, '\t')}\n\`\`\`\n`)).toEqual(secrets);
});

test('domains can be shared by an alias, and a seed can have a comment', async () => {
  const text = 'A: {value: 0123, domains: &shop [shop.example]}\nB:\n  totp: JBSWY3DP # phone\n  domains: *shop';
  const domains = ['shop.example'];
  expect(await read(text)).toEqual({ A: { value: '0123', domains }, B: { totp: 'JBSWY3DP', domains } });
});

test('a password that is written with no quotes is read exactly, or refused', async () => {
  const password = fc
    .string({ unit: fc.constantFrom(...'ab1 #*&!:,-?[]{}%@`~\\'), minLength: 1 })
    .map((text) => text.trim());
  const isExact = fc.asyncProperty(password, async (value) => {
    const outcome = await read(`PIN:\n  value: ${value}\n`).catch((error) => error);
    if (outcome instanceof Error) expect(outcome.code).toBe('invalid_request');
    else expect(outcome).toEqual({ PIN: { value } });
  });
  await fc.assert(isExact, { seed: 1, numRuns: 500 });
});
