import { setInterval as every } from 'node:timers/promises';
import type { Context } from 'hono';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { AgentComputerError } from '../../base/errors.ts';
import { abortWhenResponseEnds } from '../../base/http/streaming.ts';
import type { OpenRoom } from '../../rooms/open-room.ts';

const PING_MS = 15_000;
const MAX_STREAMS = 200;

interface RoomStream {
  /** Called at once, and again after each change of the room. Says whether to go on. */
  send(stream: SSEStreamingApi): Promise<boolean>;
  /** Given the way to close the stream. What it returns is called once the stream has closed. */
  hold(close: () => void): () => void;
}

/** Server-sent events that follow a room. Changes that come during one sending are answered by one more. */
export function streamRoom(c: Context, room: OpenRoom, { send, hold }: RoomStream): Response {
  if (room.streams >= MAX_STREAMS) {
    throw new AgentComputerError('too_many_viewers', `A room takes ${MAX_STREAMS} streams at once.`, {
      retryAfterS: 5,
    });
  }
  const closing = abortWhenResponseEnds(c);
  const { signal } = closing;
  const close = (): void => closing.abort();
  c.header('X-Accel-Buffering', 'no');
  return streamSSE(c, async (stream) => {
    stream.onAbort(close);
    room.signal.addEventListener('abort', close, { signal });
    const letGo = hold(close);
    room.streams++;
    sendPings(stream, signal).catch(() => {});
    try {
      while (!signal.aborted && !room.signal.aborted) {
        const rung = room.changes.nextOrAbort(signal);
        if (!(await send(stream))) break;
        await rung;
      }
    } catch {
      // The client reconnects, and is then told of any lasting fault.
    } finally {
      close();
      room.streams--;
      letGo();
    }
  });
}

async function sendPings(stream: SSEStreamingApi, signal: AbortSignal): Promise<void> {
  for await (const _ of every(PING_MS, undefined, { signal })) await stream.writeSSE({ event: 'ping', data: '{}' });
}

/** Sends a value under one event name, unless it is what was last sent. */
export function onChange(event: string): (stream: SSEStreamingApi, value: object) => Promise<void> {
  let sent = '';
  return async (stream, value) => {
    const data = JSON.stringify(value);
    if (data !== sent) await stream.writeSSE({ event, data });
    sent = data;
  };
}
