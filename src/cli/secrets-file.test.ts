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

test('the half of a password after a comma is not shown as an unknown field', async () => {
  const { message } = await read('PIN: {value: pass,Secret123}').catch((error) => error);
  expect(message).toContain('line 1: an unknown field');
  expect(message).not.toContain('Secret123');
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
