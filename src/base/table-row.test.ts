import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatRow, unescapeRow } from './table-row.ts';

it('writes any cells as one line that gives them back', () => {
  const cell = fc.string({ unit: fc.constantFrom('a', 'n', '|', '\\', '\n') });
  const property = fc.property(fc.array(cell, { minLength: 2 }), (cells) => {
    const line = formatRow(cells);
    expect(line.split(' | ')).toHaveLength(cells.length);
    expect(unescapeRow(line)).toBe(cells.join(' | ').replaceAll('\n', ' '));
  });
  fc.assert(property, { seed: 17 });
});
