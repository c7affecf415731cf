import { setTimeout as sleep } from 'node:timers/promises';
import { isOperator } from '../../accounts/caller.ts';
import { rightOn } from '../../accounts/permissions.ts';
import { ConnectionLimit } from '../../base/connection-limit.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { sleepOrAbort } from '../../base/waiting.ts';
import { createDataUrlEncoder } from '../../media/data-url.ts';
import { MAX_WALL_TILES, PICTURED_TILES, type WALL_ROUTES } from '../../protocol/api/watching.ts';
import type { Wall, WallPicture } from '../../protocol/wall.ts';
import { WALL_REFRESH_MS, type WallEntry, WallSource } from '../../sessions/wall.ts';
import { EventStream } from '../http/event-stream.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const MAX_WALLS = 200;
const MAX_WALLS_PER_ADDRESS = 20;
/** This pause after each picture holds one wall to about 12 a second, however many tiles move. */
const PICTURE_GAP_MS = 80;

export function wallHandlers(services: Services): Handlers<typeof WALL_ROUTES> {
  const source = new WallSource(services, services.sessions);
  const walls = new ConnectionLimit(MAX_WALLS, `${MAX_WALLS} walls are open on this server.`);
  const wallsByAddress = new ConnectionLimit(
    MAX_WALLS_PER_ADDRESS,
    `This address has ${MAX_WALLS_PER_ADDRESS} walls open. Close one.`,
  );
  const toDataUrl = createDataUrlEncoder();

  /** Returns a function that sets the sessions whose pictures are sent. They go out one at a time. */
  function createPictureSender(stream: EventStream): (entries: WallEntry[]) => void {
    const following = new Map<string, AbortController>();
    const sending = new Mutex();

    async function send(entry: WallEntry, signal: AbortSignal): Promise<void> {
      for await (const frame of source.thumbnails(entry, signal)) {
        await sending.run(async () => {
          signal.throwIfAborted();
          await stream.send('picture', { id: entry.tile.id, data: toDataUrl(frame) } satisfies WallPicture);
          await sleep(PICTURE_GAP_MS);
        });
      }
    }

    function show(entries: WallEntry[]): void {
      const ids = entries.map(({ tile }) => tile.id);
      for (const [id, stop] of following) if (!ids.includes(id) && following.delete(id)) stop.abort();
      for (const entry of entries.filter(({ tile }) => !following.has(tile.id) && !stream.signal.aborted)) {
        const stop = new AbortController();
        following.set(entry.tile.id, stop);
        send(entry, stop.signal).catch(ignoreError("sending a wall's pictures"));
      }
    }

    stream.signal.addEventListener('abort', () => show([]));
    return show;
  }

  return {
    'GET /api/live': ({ c, caller, arrival, query: { from } }) => {
      const stream = new EventStream(services, { c, caller });
      walls.acquire(stream.signal);
      if (!isOperator(caller)) wallsByAddress.acquire(stream.signal, { key: arrival.address });
      const showPictures = createPictureSender(stream);
      return stream.open(async () => {
        while (!stream.signal.aborted) {
          const visible = (await source.entries()).filter(({ acl }) => rightOn(acl, caller));
          const shown = visible.slice(0, MAX_WALL_TILES);
          const wall: Wall = { tiles: shown.map(({ tile }) => tile), hasMore: visible.length > shown.length };
          await stream.sendIfChanged('wall', wall);
          showPictures(shown.slice(from, from + PICTURED_TILES));
          await sleepOrAbort(WALL_REFRESH_MS, stream.signal);
        }
      });
    },
  };
}
