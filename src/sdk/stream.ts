import type { RoomStreamMessage } from '../protocol/room.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import { backOff, type CallOptions, type Connection, leaveUnread } from './connection.ts';
import { ApiError, isClientError } from './errors.ts';
import { readServerSentEvents } from './server-sent-events.ts';

const RECONNECTS = 20;
/** After three missed pings, the connection is taken for dead. */
const SILENCE_MS = 45_000;
/** A stream begins at once. If a GET does not, a tunnel may be holding it back, and the next try is a POST. */
const FIRST_EVENT_MS = 5000;

export interface StreamOptions extends CallOptions {
  /** This is the `seq` of the last event that you have. */
  after?: number;
  frames?: boolean;
  /** Has the server stop the session if this process dies, or stops following. */
  tether?: boolean;
  /** This is called before each reconnection, with the error that ended the last connection. */
  onReconnect?: (error: unknown) => void;
}

interface StreamMessages {
  'GET /api/sessions/:id/stream': StreamMessage;
  'GET /api/rooms/:id/stream': RoomStreamMessage;
}

/** Follows a session to its last event, or a room until the signal aborts. It reconnects with no gap or repeat. */
export async function* followStream<Name extends keyof StreamMessages>(
  connection: Connection<'id'>,
  name: Name,
  {
    after = 0,
    frames = true,
    fps,
    tether,
    signal,
    onReconnect,
    byPost,
  }: StreamOptions & { fps?: number; byPost?: boolean },
): AsyncIterable<StreamMessages[Name]> {
  for (let failures = 1; ; failures++) {
    let failure: unknown;
    const hangUp = new AbortController();
    const abort = (): void => hangUp.abort();
    const tryPost = (): void => {
      byPost = true;
      abort();
    };
    let silence = setTimeout(tryPost, byPost ? SILENCE_MS : FIRST_EVENT_MS);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const request = { query: { after, frames, fps, tether }, signal: hangUp.signal, attempts: 1, byPost };
      const { status, body } = await connection.read<keyof StreamMessages, Response>(name, leaveUnread, request);
      if (status === 204 || !body) return;
      for await (const { event, data } of readServerSentEvents(body, hangUp.signal)) {
        clearTimeout(silence);
        const message = { event, data: JSON.parse(data) } as StreamMessages[Name];
        if (message.event !== 'open') failures = 1;
        yield message;
        silence = setTimeout(abort, SILENCE_MS);
        if (message.event !== 'event') continue;
        if ('endReason' in message.data) return;
        after = message.data.seq;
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
