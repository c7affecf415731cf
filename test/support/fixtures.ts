import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';
import { expect } from 'vitest';
import { scratchFolder } from './scratch.ts';
import { ask } from './stored-things.js';

export const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));

/** A copy of a version's `data` folder or `backup`. */
export function unpack(version, name) {
  const folder = scratchFolder();
  const input = brotliDecompressSync(readFileSync(join(FIXTURES, version, `${name}.tar.br`)));
  execFileSync('tar', ['-xf', '-', '-C', folder], { input });
  return folder;
}

/** Later versions may add fields to an answer, but may not lose or change one. */
export async function expectThings(url, things) {
  expect(things.length).toBeGreaterThan(0);
  for (const thing of things) expect.soft(await ask(url, thing), thing.what).toMatchObject(thing.answer);
}
