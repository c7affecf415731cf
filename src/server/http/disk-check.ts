import type { MiddlewareHandler } from 'hono';
import { diskFull } from '../../base/disk.ts';
import { MAX_FILE_BYTES } from '../../protocol/file.ts';
import { hasFreeSpace } from '../../store/disk-space.ts';
import type { Settings } from '../config/settings.ts';

/** Hires and uploads. Whatever reads, stops or deletes goes on, since that is how room is made. */
const TAKES_ROOM = /^(POST \/api\/sessions|PUT \/api\/(sessions|rooms)\/[^/]+\/files\/.+)$/;

/** Whether the data folder, and the store if that is a folder, can take this many more bytes. */
export async function disksHaveSpace({ dataDir, store }: Settings, bytes = 0): Promise<boolean> {
  const isFolder = store !== undefined && !store.startsWith('s3://');
  return isFolder ? (await hasFreeSpace(dataDir)) && hasFreeSpace(store, bytes) : hasFreeSpace(dataDir, bytes);
}

/** Refuses new work before it is paid for, and before it takes the room that open sessions need to end. */
export function diskCheck(settings: Settings): MiddlewareHandler {
  return async ({ req }, next) => {
    if (TAKES_ROOM.test(`${req.method} ${req.path}`)) {
      const bytes = Number(req.header('content-length')) || 0;
      // A body over the limit is refused for that, and takes no room.
      if (!(await disksHaveSpace(settings, bytes > MAX_FILE_BYTES ? 0 : bytes))) throw diskFull();
    }
    await next();
  };
}
