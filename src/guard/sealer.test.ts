import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { Sealer } from './sealer.ts';

test('a sealed value opens only under its own key and purpose', () => {
  const sealer = new Sealer(randomBytes(32));
  const sealed = sealer.seal('wallet:1', 'sécret');
  expect(sealer.open('wallet:1', sealed)).toBe('sécret');
  expect(sealer.seal('wallet:1', 'sécret')).not.toBe(sealed);
  expect(() => sealer.open('wallet:2', sealed)).toThrow(/master key/);
  expect(() => sealer.open('wallet:1', sealed.slice(0, -4))).toThrow(/master key/);
  expect(() => new Sealer(randomBytes(32)).open('wallet:1', sealed)).toThrow(/master key/);
});
