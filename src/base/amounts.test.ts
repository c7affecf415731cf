import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toAtomic, toDecimal } from './amounts.ts';

test('any amount survives being written and read', () => {
  const survives = (amount, decimals) => toAtomic(toDecimal(amount, decimals), decimals) === amount;
  fc.assert(fc.property(fc.bigInt(0n, 2n ** 256n), fc.integer({ min: 2, max: 18 }), survives), { seed: 1 });
});

test('decimals are exact, and never rounded', () => {
  expect(['0.07', '1', '0.000001', '999999999.999999'].map((text) => toAtomic(text))).toEqual([
    70_000n,
    1_000_000n,
    1n,
    999_999_999_999_999n,
  ]);
  expect([0n, 1n, 20_000n, 1_500_000n].map((amount) => toDecimal(amount))).toEqual([
    '0.00',
    '0.000001',
    '0.02',
    '1.50',
  ]);
  expect(() => toAtomic('0.0000001')).toThrow(/more than 6 decimal places/);
});
