import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createStoredValues } from './stored-values.ts';

const { isPlain, encode, decode } = createStoredValues();
const throughJson = (value) => JSON.parse(JSON.stringify(value));

it('gives back any value that a database can hold, through JSON', () => {
  const values = fc.anything({ withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true });
  const property = fc.property(values, (value) => {
    expect(isPlain(value) ? throughJson(value) : decode(throughJson(encode(value)))).toEqual(value);
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

it("keeps a cycle, reads Playwright's earlier notation, and refuses a file", () => {
  const loop = { list: [] };
  loop.list.push(loop);
  const again = decode(throughJson(encode(loop)));
  expect(again.list[0]).toBe(again);
  const earlier = { o: [{ k: 'at', v: { a: [{ d: '2030-01-02T00:00:00.000Z' }], id: 2 } }], id: 1 };
  expect(decode(earlier)).toEqual({ at: [new Date('2030-01-02')] });
  expect(() => encode({ file: new Blob(['x']) })).toThrow(/no notation/);
});
