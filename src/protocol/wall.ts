import type { Session } from './session.ts';

/** Its `task` is cut to a tile's size. */
export type WallTile = Pick<
  Session,
  'id' | 'agent' | 'task' | 'drivenBy' | 'tier' | 'status' | 'visibility' | 'startedAt' | 'needsHuman' | 'watchers'
>;

/** The `wall` event of `/api/live`, newest first. */
export interface Wall {
  tiles: WallTile[];
  hasMore: boolean;
}

/** Its `picture` event. `data` is a whole data URL. */
export interface WallPicture {
  id: string;
  data: string;
}
