import type { Session } from './session.ts';

/** One session on the wall. Its `task` is cut to a tile's size. */
export type WallTile = Pick<
  Session,
  'id' | 'agent' | 'task' | 'drivenBy' | 'tier' | 'status' | 'visibility' | 'startedAt' | 'needsHuman' | 'watchers'
>;

/** The `wall` event of `/api/live`, newest first. */
export interface Wall {
  tiles: WallTile[];
  hasMore: boolean;
}

/** The `picture` event of `/api/live`. `data` is a whole data URL. */
export interface WallPicture {
  id: string;
  data: string;
}
