import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IvfReader, MAX_FRAME_BYTES } from '../base/ivf-reader.ts';
import { ivfFrame, ivfHeader } from './ivf.ts';

const RUNS = { seed: 6, numRuns: 200 };
const SIZE = { width: 640, height: 360 };
const Frames = fc.array(fc.record({ ts: fc.maxSafeNat(), data: fc.uint8Array({ maxLength: 60 }) }));
const fileOf = (frames) => Buffer.concat([ivfHeader('VP80', SIZE), ...frames.map(ivfFrame)]);

test('the same frames come out however the file is cut into chunks', () => {
  const property = fc.property(Frames, fc.array(fc.nat()), (frames, numbers) => {
    const file = fileOf(frames);
    const cuts = [0, ...numbers.map((number) => number % file.length).sort((a, b) => a - b)];
    const reader = new IvfReader();
    expect(cuts.flatMap((cut, index) => reader.read(file.subarray(cut, cuts[index + 1])))).toEqual(frames);
    expect(reader.size).toEqual(SIZE);
  });
  fc.assert(property, RUNS);
});

test('a file that is cut short gives exactly its whole frames', () => {
  const property = fc.property(Frames, fc.nat(), (frames, number) => {
    const length = number % fileOf(frames).length;
    const whole = frames.filter((_, index) => fileOf(frames.slice(0, index + 1)).length <= length);
    expect(new IvfReader().read(fileOf(frames).subarray(0, length))).toEqual(whole);
  });
  fc.assert(property, RUNS);
});

test('another format is refused, and an oversized frame before its bytes have come', () => {
  expect(() => new IvfReader().read(Buffer.alloc(32))).toThrow('not an IVF file');
  const file = fileOf([{ ts: 0, data: Buffer.alloc(0) }]);
  file.writeUInt32LE(MAX_FRAME_BYTES + 1, 32);
  expect(() => new IvfReader().read(file)).toThrow('at most');
});
