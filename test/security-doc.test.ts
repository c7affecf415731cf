import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');

/** A file in backticks, then one or more titles, or parts of titles, in quotes. */
const CITATION = /`([\w/.-]+\.test\.ts)` ((?:"[^"]+"(?:, )?)+)/g;
/** The string that a test's callback, or its options, follow. */
const TITLE = /(?:\b(?:test|it)|\))\(\s*(['"`])(.+?)\1,\s/g;

test('every threat in docs/security.md names a test that exists', () => {
  const tables = read('docs/security.md').matchAll(/^\| Threat .*\n.*\n((?:\|.*\n)+)/gm);
  const rows = [...tables].flatMap(([, body]) => body.trim().split('\n'));
  expect(rows.length).toBeGreaterThan(20);
  for (const row of rows) {
    const citations = [...row.matchAll(CITATION)];
    expect(citations.length, row).toBeGreaterThan(0);
    for (const [, file, quoted] of citations) {
      const titles = [...read(file).matchAll(TITLE)].map(([, , title]) => title);
      for (const [, cited] of quoted.matchAll(/"([^"]+)"/g))
        expect.soft(titles, file).toContainEqual(expect.stringContaining(cited));
    }
  }
});
