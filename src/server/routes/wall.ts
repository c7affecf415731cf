import { setTimeout as sleep } from 'node:timers/promises';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { z } from 'zod';
import type { Credential } from '../../accounts/credentials.ts';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { abortWhenResponseEnds, createDataUrlEncoder } from '../../base/http/streaming.ts';
import { Mutex } from '../../base/mutex.ts';
import type { Frame } from '../../ports/picture.ts';
import type { Wall, WallPicture } from '../../protocol/wall.ts';
import { WALL_REFRESH_MS, type WallEntry, WallSource } from '../../sessions/wall.ts';
import { rightOn } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const MAX_WALLS = 200;
const MAX_WALLS_PER_ADDRESS = 20;
const MAX_TILES = 500;
const PICTURED_TILES = 36;
/** The pause after each picture, which holds one wall to about 12 a second however many tiles move. */
const PICTURE_GAP_MS = 80;
const PING_MS = 15_000;

const WallQuery = z.object({
  from: z.coerce
    .number()
    .int()
    .min(0)
    .max(MAX_TILES)
    .default(0)
    .describe(`${PICTURED_TILES} tiles from here get pictures`),
});

/** Sends the pictures of a changing set of sessions, by turns. */
function pictureSender(
  stream: SSEStreamingApi,
  source: WallSource,
  dataUrlOf: (frame: Frame) => string,
  closed: AbortSignal,
): (entries: WallEntry[]) => void {
  const following = new Map<string, AbortController>();
  const turns = new Mutex();

  async function send(id: string, frames: AsyncIterable<Frame>, signal: AbortSignal): Promise<void> {
    for await (const frame of frames) {
      await turns.run(async () => {
        signal.throwIfAborted();
        const picture: WallPicture = { id, data: dataUrlOf(frame) };
        await stream.write(`event: picture\ndata: ${JSON.stringify(picture)}\n\n`);
        await sleep(PICTURE_GAP_MS);
      });
    }
  }

  function show(entries: WallEntry[]): void {
    const ids = entries.map(({ tile }) => tile.id);
    for (const [id, stop] of following) if (!ids.includes(id) && following.delete(id)) stop.abort();
    for (const entry of entries.filter(({ tile }) => !following.has(tile.id) && !closed.aborted)) {
      const { id } = entry.tile;
      const stop = new AbortController();
      following.set(id, stop);
      send(id, source.thumbnails(entry, stop.signal), stop.signal).catch(() => {});
    }
  }
  closed.addEventListener('abort', () => show([]));
  return show;
}

export function wallRoute(services: Services): Route {
  const source = new WallSource(services, services.sessions);
  const seats = new ConnectionLimit(
    MAX_WALLS_PER_ADDRESS,
    `This address has ${MAX_WALLS_PER_ADDRESS} walls open. Close one.`,
  );
  const dataUrlOf = createDataUrlEncoder();
  let walls = 0;

  async function serve(stream: SSEStreamingApi, credential: Credential | undefined, from: number, closed: AbortSignal) {
    const showPictures = pictureSender(stream, source, dataUrlOf, closed);
    let sent = { data: '', at: 0 };
    while (!closed.aborted) {
      const visible = (await source.entries()).filter(({ acl: standing }) => rightOn(standing, credential));
      const wall: Wall = {
        tiles: visible.slice(0, MAX_TILES).map(({ tile }) => tile),
        hasMore: visible.length > MAX_TILES,
      };
      const data = JSON.stringify(wall);
      if (data !== sent.data || Date.now() - sent.at > PING_MS) {
        await stream.writeSSE(data === sent.data ? { event: 'ping', data: '{}' } : { event: 'wall', data });
        sent = { data, at: Date.now() };
      }
      showPictures(visible.slice(from, Math.min(from + PICTURED_TILES, MAX_TILES)));
      await sleep(WALL_REFRESH_MS, undefined, { signal: closed }).catch(() => {});
    }
  }

  return route(
    {
      method: 'get',
      path: '/api/live',
      summary: 'The open sessions that are public or yours, and their pictures, as server-sent events',
      access: 'public',
      scope: 'read',
      query: WallQuery,
      answers: { 200: 'text/event-stream' },
    },
    ({ c, credential, query }) => {
      if (walls >= MAX_WALLS) {
        throw new AgentComputerError('too_many_viewers', `${MAX_WALLS} walls are open on this server.`, {
          retryAfterS: 5,
        });
      }
      const closing = abortWhenResponseEnds(c);
      if (credential?.account?.role !== 'owner') seats.acquire(services.limits.addressOf(c), closing.signal);
      c.header('X-Accel-Buffering', 'no');
      return streamSSE(c, async (stream) => {
        const stopWatching = credential && services.credentials.onRevokedOrExpired(credential, () => closing.abort());
        walls++;
        await serve(stream, credential, query.from, closing.signal).catch((err) =>
          services.logger.warn({ err }, 'a wall broke'),
        );
        walls--;
        stopWatching?.();
        closing.abort();
      });
    },
  );
}
