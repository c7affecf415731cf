import { statfs } from 'node:fs/promises';
import { ignoreError } from '../base/ignored-errors.ts';

/** This much stays free, so that open sessions can end with their receipts. It fits two segments of Postgres's log. */
const RESERVE_BYTES = 32 * 1024 * 1024;

/** Whether the folder's disk can take this many bytes besides the reserve. A disk that gives no size is trusted. */
export async function hasFreeSpace(folder: string, bytes = 0): Promise<boolean> {
  const disk = await statfs(folder).catch(ignoreError('measuring free space'));
  return !disk?.blocks || disk.bavail * disk.bsize >= RESERVE_BYTES + bytes;
}
