import { expect, test } from 'vitest';
import { boundedBytes } from './bounded-bytes.ts';

const tooLarge = () => new Error('Too large.');

test('a body of exactly the limit is read, and no body is empty', async () => {
  const body = ReadableStream.from([Buffer.from('ab'), Buffer.from('cd')]);
  expect(String(await boundedBytes(body, 4, tooLarge))).toBe('abcd');
  expect(await boundedBytes(null, 4, tooLarge)).toHaveLength(0);
});

test('an endless body is refused and cancelled', async () => {
  let isCancelled = false;
  const endless = new ReadableStream({
    pull: (controller) => controller.enqueue(new Uint8Array(1)),
    cancel() {
      isCancelled = true;
    },
  });
  await expect(boundedBytes(endless, 4, tooLarge)).rejects.toThrow('Too large.');
  expect(isCancelled).toBe(true);
});
