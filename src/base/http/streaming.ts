import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { ignoreError } from '../ignored-errors.ts';

const KEEP_ALIVE_MS = 15_000;

/** The controller aborts when the response is complete, or its connection is lost. */
export function abortWhenResponseEnds(c: Context): AbortController {
  // A request that an MCP tool makes in this process has no connection of its own.
  const { outgoing } = c.env as Partial<HttpBindings>;
  const ended = new AbortController();
  if (outgoing?.destroyed) ended.abort();
  if (outgoing) outgoing.once('close', () => ended.abort());
  else c.req.raw.signal.addEventListener('abort', () => ended.abort());
  return ended;
}

/** The stream reads no further ahead than the client does. */
export function toReadableStream(content: AsyncIterable<Uint8Array | string>): ReadableStream<Uint8Array> {
  const chunks = content[Symbol.asyncIterator]();
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(typeof value === 'string' ? Buffer.from(value) : value);
    },
    cancel: () => void chunks.return?.().catch(ignoreError('closing the source of a response')),
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** Answers with JSON that may take hours to come. Blank lines go before it, so that no proxy or client gives up. */
export async function answerSlowly<Answer extends object>(
  c: Context,
  work: Promise<Answer>,
): Promise<Answer | Response> {
  const wait = () => Promise.race([work, sleep(KEEP_ALIVE_MS, undefined, { ref: false })]);
  async function* pad(): AsyncGenerator<string> {
    let answer: Answer | undefined;
    for (; !answer; answer = await wait()) yield '\n';
    yield JSON.stringify(answer);
  }
  return (
    (await wait()) ??
    c.body(toReadableStream(pad()), 200, { 'Content-Type': 'application/json', 'X-Accel-Buffering': 'no' })
  );
}
