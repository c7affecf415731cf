import type { Context } from 'hono';
import { diskFull } from '../../base/disk.ts';
import { MAX_FILE_BYTES } from '../../protocol/file.ts';
import { hasFreeSpace } from '../../store/disk-space.ts';
import type { Settings } from '../config/settings.ts';

/** Whether the data folder, and the store if that is a folder, can take this many more bytes. */
export async function disksHaveSpace({ dataDir, store }: Settings, bytes = 0): Promise<boolean> {
  const isFolder = store !== undefined && !store.startsWith('s3://');
  return isFolder ? (await hasFreeSpace(dataDir)) && hasFreeSpace(store, bytes) : hasFreeSpace(dataDir, bytes);
}

export async function requireDiskSpace(c: Context, settings: Settings): Promise<void> {
  const bytes = Number(c.req.header('content-length')) || 0;
  // A body over the limit is refused for its size, and takes no space.
  if (!(await disksHaveSpace(settings, bytes > MAX_FILE_BYTES ? 0 : bytes))) throw diskFull();
}
