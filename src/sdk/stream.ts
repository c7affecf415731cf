import type { SessionEvent } from '../protocol/event.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import type { CallOptions, Connection } from './connection.ts';
import { ApiError } from './errors.ts';
import { readServerSentEvents } from './server-sent-events.ts';

const RECONNECTS = 20;
const MAX_DELAY_MS = 5000;

export interface StreamOptions extends CallOptions {
  /** The `seq` of the last event that you have. */
  after?: number;
  frames?: boolean;
  onReconnect?: () => void;
}

export function isLastEvent(event: SessionEvent): boolean {
  return event.kind === 'lifecycle' && event.endReason !== undefined;
}

/** Follows a session to its last event, reconnecting with no gap or repeat. */
export async function* followStream(
  connection: Connection,
  path: string,
  { after = 0, frames = true, signal, onReconnect }: StreamOptions,
): AsyncIterable<StreamMessage> {
  let cursor = after;
  for (let failures = 1; ; failures++) {
    try {
      const { body } = await connection.send('GET', path, { query: { after: cursor, frames }, signal });
      if (!body) return;
      for await (const { event, data } of readServerSentEvents(body)) {
        const message = { event, data: JSON.parse(data) } as StreamMessage;
        if (message.event !== 'open') failures = 1;
        yield message;
        if (message.event !== 'event') continue;
        if (isLastEvent(message.data)) return;
        cursor = message.data.seq;
      }
    } catch (error) {
      signal?.throwIfAborted();
      const isRefusal = error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;
      if (isRefusal || failures >= RECONNECTS) throw error;
    }
    onReconnect?.();
    await new Promise((resolve) => setTimeout(resolve, Math.min(100 * 2 ** failures, MAX_DELAY_MS)));
  }
}
