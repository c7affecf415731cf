import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { Frame } from '../../ports/picture.ts';
import { sessionEnded } from '../../sessions/open-session.ts';

/** Aborts when the answer is complete, or its connection is lost. */
export function abortWhenResponseEnds(c: Context): AbortController {
  // A request that an MCP tool makes in this process has no connection of its own.
  const { outgoing } = c.env as Partial<HttpBindings>;
  const life = new AbortController();
  if (outgoing?.destroyed) life.abort(sessionEnded());
  if (outgoing) outgoing.once('close', () => life.abort());
  else c.req.raw.signal.addEventListener('abort', () => life.abort());
  return life;
}

/** Reads no further ahead than the client does. */
export function toReadableStream(content: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const chunks = content[Symbol.asyncIterator]();
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void chunks.return?.().catch(() => {}),
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** Returns the way to turn frames into data URLs, each once for all its viewers. */
export function createDataUrlEncoder(): (frame: Frame) => string {
  const encoded = new WeakMap<Frame, string>();
  return (frame) => {
    const url = encoded.get(frame) ?? `data:${frame.mediaType};base64,${Buffer.from(frame.bytes).toString('base64')}`;
    encoded.set(frame, url);
    return url;
  };
}
