import { expect, test } from 'vitest';
import { decodeTextFile } from './text-file.ts';

const TEXT = 'café 🙂 \uFFFD\r\n';

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a byte order mark', Buffer.from(`\uFEFF${TEXT}`)],
  ['UTF-16LE', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16()],
])('reads %s', (_encoding, bytes) => {
  expect(decodeTextFile(bytes)).toBe(TEXT);
});

test.each([
  ['Latin-1', Buffer.from('café au lait', 'latin1')],
  ['a JPEG', Buffer.from('ffd8ffe000104a464946', 'hex')],
  ['UTF-16 that is cut short', Buffer.from('\uFEFFab', 'utf16le').subarray(0, -1)],
])('refuses %s', (_what, bytes) => {
  expect(() => decodeTextFile(bytes)).toThrow('not UTF-8 text');
});
