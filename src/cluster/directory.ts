import type { Dependencies } from '../sessions/dependencies.ts';
import type { NodeState } from '../store/tables/nodes.ts';
import { type NodeAddress, nodeUnavailable } from './node-links.ts';

/** The list may be this old when a choice is made from it. */
const FRESH_MS = 200;

export interface Peer extends NodeState {
  id: string;
}

/** The nodes that are alive. The list is kept in Postgres, so requests find their sessions while Redis is down. */
export class Directory {
  readonly #deps: Pick<Dependencies, 'clock' | 'heartbeat'>;
  readonly #onGone: (id: string) => void;
  readonly #reads = { begun: 0, applied: 0 };
  #peers = new Map<string, Peer>();
  #reading: { at: number; done: Promise<void> } | undefined;

  constructor(deps: Pick<Dependencies, 'clock' | 'heartbeat'>, onGone: (id: string) => void) {
    this.#deps = deps;
    this.#onGone = onGone;
  }

  /** The nodes as of the last read, this one included. */
  get peers(): Peer[] {
    return [...this.#peers.values()];
  }

  async refresh(): Promise<Peer[]> {
    const at = this.#deps.clock.now();
    if (!this.#reading || at - this.#reading.at > FRESH_MS) this.#reading = { at, done: this.#read() };
    await this.#reading.done;
    return this.peers;
  }

  async findAddress(id: string): Promise<NodeAddress | undefined> {
    // A node that has just started may have a session before it is in the list.
    if (!this.#peers.get(id)?.computers) await this.#read();
    const url = this.#peers.get(id)?.computers?.url;
    return url ? { id, url } : undefined;
  }

  async requireAddress(id: string): Promise<NodeAddress> {
    const address = await this.findAddress(id);
    if (!address) throw nodeUnavailable(false);
    return address;
  }

  async #read(): Promise<void> {
    const { heartbeat } = this.#deps;
    const number = ++this.#reads.begun;
    const peers = new Map((await heartbeat.listAlive()).map(({ id, state }) => [id, { ...state, id }]));
    // An older list that arrives late would show a node that has just joined as gone.
    if (number < this.#reads.applied) return;
    this.#reads.applied = number;
    for (const [id, peer] of this.#peers) {
      if (peers.has(id)) continue;
      if (heartbeat.health.canDeclareNodesDead) this.#onGone(id);
      else peers.set(id, peer);
    }
    this.#peers = peers;
  }
}
