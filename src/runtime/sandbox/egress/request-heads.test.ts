import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { rewriteRequestHeads } from './request-heads.ts';

async function rewritten(text, size = text.length) {
  const bytes = Buffer.from(text, 'latin1');
  const chunks = [];
  for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
  const marking = rewriteRequestHeads((method, target, lines) => [...lines, `Mark: ${method} ${target}`]);
  return (await buffer(Readable.from(chunks).pipe(marking))).toString('latin1');
}

it('marks each request and no body, however the bytes are split', async () => {
  const body = fc.string({ unit: fc.constantFrom('\r\n', '\xff', 'a', 'GET / HTTP/1.1\r\n\r\n') });
  const request = fc.record({ path: fc.webPath(), body, asksToUpgrade: fc.boolean() });
  const write = (requests, isMarked) =>
    requests.map(({ path, body, asksToUpgrade }) => {
      const head = `PUT /${path} HTTP/1.1\r\nCookie: \xe9\r\n`;
      const own = asksToUpgrade ? 'Upgrade: websocket' : `Content-Length: ${body.length}`;
      return `${head}${own}\r\n${isMarked ? `Mark: PUT /${path}\r\n` : ''}\r\n${asksToUpgrade ? '' : body}`;
    });
  const property = fc.asyncProperty(fc.array(request), fc.integer({ min: 1, max: 300 }), async (requests, size) => {
    expect(await rewritten(write(requests, false).join(''), size)).toBe(write(requests, true).join(''));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

it("leaves a WebSocket's frames alone", async () => {
  const frames = '\x81\x12GET / HTTP/1.1\r\n\r\n';
  expect(await rewritten(`GET /s HTTP/1.1\r\nUpgrade: websocket\r\n\r\n${frames}`, 1)).toBe(
    `GET /s HTTP/1.1\r\nUpgrade: websocket\r\nMark: GET /s\r\n\r\n${frames}`,
  );
});

it.each([
  'GET https://other.test/ HTTP/1.1\r\n\r\n',
  'PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n',
  'PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n',
])('refuses what no browser sends: %j', async (text) => {
  await expect(rewritten(text)).rejects.toThrow(/not a browser's request/);
});
