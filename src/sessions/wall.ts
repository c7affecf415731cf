import { sql } from 'kysely';
import type { SessionAcl } from '../accounts/permissions.ts';
import type { Frame } from '../ports/picture.ts';
import type { WallTile } from '../protocol/wall.ts';
import type { Dependencies } from './dependencies.ts';
import type { Sessions } from './sessions.ts';

type Deps = Pick<Dependencies, 'clock' | 'db'>;

export const WALL_REFRESH_MS = 1000;
const MAX_OPEN = 10_000;
const TASK_CHARS = 200;
const THUMBNAIL_FPS = 2;

export interface WallEntry {
  acl: SessionAcl & { nodeId: string };
  tile: WallTile;
}

/** Lists every open session. However many walls are open, the database is asked once for each refresh. */
export class WallSource {
  readonly #deps: Deps;
  readonly #sessions: Sessions;
  #last: { at: number; entries: Promise<WallEntry[]> } | undefined;

  constructor(deps: Deps, sessions: Sessions) {
    this.#deps = deps;
    this.#sessions = sessions;
  }

  entries(): Promise<WallEntry[]> {
    const at = this.#deps.clock.now();
    if (!this.#last || at - this.#last.at >= WALL_REFRESH_MS / 2) this.#last = { at, entries: this.#read() };
    return this.#last.entries;
  }

  /** The frames are those that a stranger sees, so they show only a notice while a person has control. */
  async *thumbnails({ acl }: WallEntry, signal: AbortSignal): AsyncIterable<Frame> {
    const session = await this.#sessions.watch(acl, signal);
    if (session) yield* session.frames.follow({ id: undefined, fps: THUMBNAIL_FPS, signal, isWatcher: false });
  }

  async #read(): Promise<WallEntry[]> {
    const rows = await this.#deps.db
      .selectFrom('sessions')
      .select(['id', 'nodeId', 'accountId', 'hirerAgentId', 'roomId', 'payer', 'visibility'])
      .select(['agentId', 'agentName', 'drivenBy', 'tier', 'status', 'startedAt'])
      .select(sql<string | null>`left(task, ${TASK_CHARS})`.as('task'))
      .where('endedAt', 'is', null)
      .orderBy('createdAt', 'desc')
      .orderBy('id', 'desc')
      .limit(MAX_OPEN)
      .execute();
    const states = await this.#sessions.readStates(rows.map(({ id }) => id));
    return rows.map((row) => {
      const { id, task, drivenBy, tier, status, visibility } = row;
      const live = { watchers: states.get(id)?.watchers ?? 0, needsHuman: states.get(id)?.needsHuman ?? null };
      const agent = { id: row.agentId, name: row.agentName };
      const startedAt = row.startedAt?.toISOString() ?? null;
      return { acl: row, tile: { id, agent, task, drivenBy, tier, status, visibility, startedAt, ...live } };
    });
  }
}
