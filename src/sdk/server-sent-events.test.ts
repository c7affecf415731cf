import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readServerSentEvents } from './server-sent-events.ts';

const line = fc.string({ unit: 'grapheme' });
const events = fc.array(
  fc.record({ event: fc.constantFrom('frame', 'event'), lines: fc.array(line, { minLength: 1 }) }),
);

test('events survive being cut into chunks anywhere', async () => {
  const survives = fc.asyncProperty(
    events,
    fc.constantFrom('\n', '\r\n'),
    fc.integer({ min: 1, max: 9 }),
    async (sent, end, size) => {
      const blocks = sent.map(({ event, lines }) => [
        ': comment',
        `event: ${event}`,
        ...lines.map((text) => `data: ${text}`),
        '',
        '',
      ]);
      const bytes = Buffer.from(`${blocks.map((block) => block.join(end)).join('')}data: cut off`);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const received = [];
      for await (const event of readServerSentEvents(ReadableStream.from(chunks))) received.push(event);
      expect(received).toEqual(sent.map(({ event, lines }) => ({ event, data: lines.join('\n') })));
    },
  );
  await fc.assert(survives, { seed: 1 });
});
