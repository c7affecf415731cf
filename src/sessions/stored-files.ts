import { join } from 'node:path';
import type { Files } from '../protocol/file.ts';
import { openFolderFiles } from '../runtime/index.ts';
import type { Dependencies } from './dependencies.ts';
import type { SessionRecord } from './records.ts';

/** A session's own folder, or its room's. Only the open room may write to the latter. */
export function storedFiles({ filesDir }: Dependencies, { id, roomId }: SessionRecord): Files {
  return openFolderFiles(join(filesDir, roomId ?? id));
}
