import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ivfParser } from './ivf.ts';

const FILE_HEADER = Buffer.from('DKIF'.padEnd(32, '\0'));

function headerOf(size, ts) {
  const header = Buffer.alloc(12);
  header.writeUInt32LE(size);
  header.writeBigUInt64LE(BigInt(ts), 4);
  return header;
}

test('gives the same frames however the stream is cut', () => {
  const frame = fc.record({ ts: fc.maxSafeNat(), data: fc.uint8Array({ minLength: 1, maxLength: 60 }) });
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 200 }), (frames, size) => {
    const bytes = Buffer.concat([FILE_HEADER, ...frames.flatMap(({ ts, data }) => [headerOf(data.length, ts), data])]);
    const parse = ivfParser();
    const parsed = [];
    for (let at = 0; at < bytes.length; at += size) parsed.push(...parse(bytes.subarray(at, at + size)));
    expect(parsed).toEqual(frames.map((each) => ({ ...each, isKey: each.data[0] % 2 === 0 })));
  });
  fc.assert(property, { seed: 6 });
});

test('refuses another format, and frames that are empty or too large to hold', () => {
  expect(() => ivfParser()(Buffer.alloc(32, '<'))).toThrow('not IVF');
  for (const size of [0, 2 ** 31]) {
    expect(() => ivfParser()(Buffer.concat([FILE_HEADER, headerOf(size, 0)]))).toThrow(`${size} bytes`);
  }
});
