import { sql } from 'kysely';
import type { Clock } from '../base/clock.ts';
import type { Tier } from '../protocol/computer-settings.ts';
import type { NodeState } from '../protocol/node-state.ts';
import { DatabaseHealth, SILENT_MS } from '../sessions/database-health.ts';
import type { Database } from '../store/database.ts';

/** How old the list may be when a choice is made from it. */
const FRESH_MS = 200;
const SILENT_SINCE = sql<Date>`now() - ${SILENT_MS} * interval '1 millisecond'`;

export interface Peer extends NodeState {
  id: string;
}

/** The runtime nodes that serve a tier and take hires, best first: most free places, then shortest queue. */
export function rankFor(tier: Tier, peers: Peer[]): Peer[] {
  const room = ({ computers }: Peer): number => (computers ? computers.places - computers.sessions : 0);
  return peers
    .filter(({ computers, isDraining }) => !isDraining && computers?.tiers.includes(tier))
    .toSorted((one, other) => room(other) - room(one));
}

/** The nodes that are alive. It is kept in Postgres, so requests find their sessions while Redis is down. */
export class Directory {
  readonly #db: Database;
  readonly #clock: Clock;
  readonly #nodeId: string;
  readonly #contact: DatabaseHealth;
  readonly #onGone: (id: string) => void;
  #peers = new Map<string, Peer>();
  readonly #reads = { begun: 0, applied: 0 };
  #reading: { at: number; done: Promise<void> } | undefined;

  constructor({ db, clock, nodeId }: { db: Database; clock: Clock; nodeId: string }, onGone: (id: string) => void) {
    this.#db = db;
    this.#clock = clock;
    this.#nodeId = nodeId;
    this.#contact = new DatabaseHealth(clock);
    this.#onGone = onGone;
  }

  /** As of the last heartbeat, this node included. */
  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  async fresh(): Promise<Peer[]> {
    const at = this.#clock.now();
    if (!this.#reading || at - this.#reading.at > FRESH_MS) this.#reading = { at, done: this.#read() };
    await this.#reading.done;
    return this.peers;
  }

  async find(id: string): Promise<Peer | undefined> {
    // A node that has just started may have a session before it is in the list.
    if (!this.#peers.has(id)) await this.#read();
    return this.#peers.get(id);
  }

  async announce(state: NodeState): Promise<void> {
    const row = { state: JSON.stringify(state), heartbeatAt: sql<Date>`now()` };
    const announcing = this.#db
      .insertInto('nodes')
      .values({ id: this.#nodeId, ...row })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row));
    await this.#contact.beat(() => announcing.execute());
    await this.fresh();
  }

  async leave(): Promise<void> {
    await this.#db.deleteFrom('nodes').where('id', '=', this.#nodeId).execute();
  }

  /** Forgets the silent nodes. The requests that they never answered may then be sent again. */
  async sweep(): Promise<void> {
    if (!this.#contact.canDeclareNodesDead) return;
    await this.#db.transaction().execute(async (transaction) => {
      const gone = await transaction
        .deleteFrom('nodes')
        .where('heartbeatAt', '<', SILENT_SINCE)
        .returning('id')
        .execute();
      if (gone.length === 0) return;
      const ids = gone.map(({ id }) => id);
      await transaction.deleteFrom('answers').where('nodeId', 'in', ids).where('sealedAnswer', 'is', null).execute();
    });
  }

  async #read(): Promise<void> {
    const number = ++this.#reads.begun;
    const alive = this.#db.selectFrom('nodes').select(['id', 'state']).where('heartbeatAt', '>=', SILENT_SINCE);
    const peers = new Map((await alive.orderBy('id').execute()).map(({ id, state }) => [id, { ...state, id }]));
    // An older list that arrives late would show a node that has just joined as gone.
    if (number < this.#reads.applied) return;
    this.#reads.applied = number;
    for (const [id, peer] of this.#peers) {
      if (peers.has(id)) continue;
      if (this.#contact.canDeclareNodesDead) this.#onGone(id);
      else peers.set(id, peer);
    }
    this.#peers = peers;
  }
}
