import type { SessionEvent } from '../protocol/event.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import { backOff, type CallOptions, type Connection } from './connection.ts';
import { ApiError, isClientError } from './errors.ts';
import { readServerSentEvents } from './server-sent-events.ts';

const RECONNECTS = 20;
/** Three missed pings: the connection died without a word. */
const SILENCE_MS = 45_000;

export interface StreamOptions extends CallOptions {
  /** The `seq` of the last event that you have. */
  after?: number;
  frames?: boolean;
  /** Has the server stop the session if this process dies, or stops following. */
  tether?: boolean;
  /** Called before each reconnection, with the error that ended the last connection. */
  onReconnect?: (error: unknown) => void;
}

function isLastEvent(event: SessionEvent): boolean {
  return event.kind === 'lifecycle' && event.endReason !== undefined;
}

/** Follows a session to its last event, reconnecting with no gap or repeat. */
export async function* followStream(
  connection: Connection,
  path: string,
  { after = 0, frames = true, tether, signal, onReconnect }: StreamOptions,
): AsyncIterable<StreamMessage> {
  let cursor = after;
  for (let failures = 1; ; failures++) {
    let failure: unknown;
    const hangUp = new AbortController();
    const abort = (): void => hangUp.abort();
    let silence = setTimeout(abort, SILENCE_MS);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const request = { query: { after: cursor, frames, tether }, signal: hangUp.signal, attempts: 1 };
      const { status, body } = await connection.send('GET', path, (response) => response, request);
      if (status === 204 || !body) return;
      for await (const { event, data } of readServerSentEvents(body, hangUp.signal)) {
        clearTimeout(silence);
        const message = { event, data: JSON.parse(data) } as StreamMessage;
        if (message.event !== 'open') failures = 1;
        yield message;
        silence = setTimeout(abort, SILENCE_MS);
        if (message.event !== 'event') continue;
        if (isLastEvent(message.data)) return;
        cursor = message.data.seq;
      }
      throw new ApiError({ code: 'unreachable', message: `The stream from ${connection.url} keeps closing.` });
    } catch (error) {
      signal?.throwIfAborted();
      if (isClientError(error) || failures >= RECONNECTS) throw error;
      failure = error;
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener('abort', abort);
    }
    onReconnect?.(failure);
    await backOff(failures, signal);
  }
}
