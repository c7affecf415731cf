import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isLike } from '../wildcards.ts';
import { generalize } from './checks.ts';

describe("a check's pattern", () => {
  it.each([
    ['1 row inserted. Inserted row id: 7', [], '2 rows inserted.', 'Duplicate entry for this row'],
    ['Customer ann lee was added', ['ann lee'], 'Customer Bob was added', 'Customer Bob exists'],
    ['Order #A-17 placed for Tuesday', [], 'Order #B-2 placed for Friday', 'Order #B-2 was cancelled'],
    ['Saved “Tide tables” as a draft', [], 'Saved “Fees” as a draft', 'Saving failed'],
  ])('from %j holds for another success, and not for a refusal', (message, values, success, refusal) => {
    const pattern = generalize(message, values);
    expect([message, success, refusal].map((text) => isLike(text, pattern))).toEqual([true, true, false]);
  });

  it('holds for whatever value the message repeats', () => {
    const value = fc.stringMatching(/^[A-Za-z\d][\w .,&'()+-]{2,20}[A-Za-z\d]$/);
    const property = fc.property(value, value, (recorded, replayed) => {
      const pattern = generalize(`Customer ${recorded} was added.`, [recorded]);
      expect(isLike(`Customer ${replayed} was added.`, pattern)).toBe(true);
    });
    fc.assert(property, { seed: 19, numRuns: 300 });
  });
});
