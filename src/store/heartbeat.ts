import { type Expression, sql } from 'kysely';
import type { Clock } from '../base/clock.ts';
import type { Database } from './database.ts';
import { DatabaseHealth } from './database-health.ts';
import type { NodeState } from './tables/nodes.ts';

export const HEARTBEAT_MS = 5000;
/** A node that has sent no heartbeat for this long is taken for dead. */
export const DEAD_AFTER_MS = 20_000;

// The database's clock decides, so that nodes whose clocks differ still agree.
const ALIVE_SINCE = sql<Date>`now() - ${DEAD_AFTER_MS} * interval '1 millisecond'`;

/** The one heartbeat. Sessions and rooms belong to a node, and another may take them over once it is dead. */
export class Heartbeat {
  readonly health: DatabaseHealth;
  readonly #db: Database;
  readonly #nodeId: string;

  constructor({ db, clock, nodeId }: { db: Database; clock: Clock; nodeId: string }) {
    this.health = new DatabaseHealth(clock);
    this.#db = db;
    this.#nodeId = nodeId;
  }

  async beat(state: NodeState): Promise<void> {
    const row = { state: JSON.stringify(state), heartbeatAt: sql<Date>`now()` };
    const upsert = this.#db
      .insertInto('nodes')
      .values({ id: this.#nodeId, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row));
    await this.health.beat(() => upsert.execute());
  }

  listAlive(): Promise<{ id: string; state: NodeState }[]> {
    const alive = this.#db.selectFrom('nodes').select(['id', 'state']).where('heartbeatAt', '>=', ALIVE_SINCE);
    return alive.orderBy('id').execute();
  }

  /** A condition for rows whose `node_id` names no node, or a dead one. */
  hasNoLiveNode(): Expression<boolean> {
    if (!this.health.canDeclareNodesDead) return sql`node_id is null`;
    return sql`not exists (select from nodes where nodes.id = node_id and nodes.heartbeat_at >= ${ALIVE_SINCE})`;
  }

  /** A condition for rows that this node has, or may take. */
  isOwnOrAbandoned(): Expression<boolean> {
    return sql`(node_id = ${this.#nodeId} or ${this.hasNoLiveNode()})`;
  }

  /** Deletes the rows of dead nodes, and returns their ids. */
  async removeDead(): Promise<string[]> {
    if (!this.health.canDeclareNodesDead) return [];
    const dead = this.#db.deleteFrom('nodes').where('heartbeatAt', '<', ALIVE_SINCE).returning('id');
    return (await dead.execute()).map(({ id }) => id);
  }

  async leave(): Promise<void> {
    await this.#db.deleteFrom('nodes').where('id', '=', this.#nodeId).execute();
  }
}
