import type { Credential, Credentials } from '../accounts/credentials.ts';
import { AgentComputerError } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import type { Notifier } from '../base/notifier.ts';
import { within } from '../base/waiting.ts';
import type { Lease } from '../ports/control.ts';
import type { Driver } from '../ports/driver.ts';
import type { Actor } from '../protocol/control.ts';
import type { RoomLease } from '../protocol/room.ts';
import { heldBy } from '../runtime/gate/gate.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import type { RoomComputer } from './room-computer.ts';

/** Under the time after which clients and proxies give up on a request. */
const ACTION_WAIT_MS = 25_000;

export interface LeaseEntry {
  id: string;
  lease: Lease;
  session: OpenSession;
  credentialId: string;
}

/** A member's token speaks as that agent; anything else as the program that holds it. */
export function actorOf({ id, roomId, agentId }: Credential): Actor {
  return roomId && agentId ? { kind: 'agent', id: agentId } : { kind: 'caller', id };
}

/** Names the places that outside programs have in the gate's queue. The gate alone decides who holds. */
export class Leases {
  readonly #computer: RoomComputer;
  readonly #credentials: Credentials;
  readonly #changes: Notifier;
  readonly #entries = new Map<string, LeaseEntry>();

  constructor(computer: RoomComputer, credentials: Credentials, changes: Notifier) {
    this.#changes = changes;
    this.#computer = computer;
    this.#credentials = credentials;
  }

  join(session: OpenSession, credential: Credential): LeaseEntry {
    const lease = session.requireLive().control.lease(actorOf(credential), this.#computer.limits);
    const entry = { id: newId('lse'), lease, session, credentialId: credential.id };
    const stopWatching = this.#credentials.onRevokedOrExpired(credential, lease.release);
    this.#entries.set(entry.id, entry);
    lease.ended.addEventListener('abort', () => {
      stopWatching();
      this.#entries.delete(entry.id);
      this.#changes.notifyAll();
    });
    return entry;
  }

  /** A member finds only its own; the owner, any. */
  find(id: string, credential: Credential): LeaseEntry | undefined {
    const entry = this.#entries.get(id);
    return credential.account || entry?.credentialId === credential.id ? entry : undefined;
  }

  require(id: string, credential: Credential): LeaseEntry {
    const entry = this.find(id, credential);
    if (entry) return entry;
    throw new AgentComputerError('stale_fence', 'That lease has ended. Take a new one, and observe the page again.');
  }

  describe({ id, lease, session }: LeaseEntry): RoomLease {
    return { id, sessionId: session.record.id, ttlS: this.#computer.limits.ttlMs / 1000, place: lease.place() };
  }

  /** For a program with no lease: each input joins the queue by itself, and leaves it once it is done. */
  queuedDriver(session: OpenSession, credential: Credential, hangUp: AbortSignal): Driver {
    const { control } = session.requireLive();
    const inTurn = async <T>(work: (lease: Lease) => Promise<T>): Promise<T> => {
      const { holder } = control.state();
      if (holder?.kind === 'person') throw heldBy(holder);
      const { lease } = this.join(session, credential);
      try {
        if (await within(lease.granted(), ACTION_WAIT_MS, hangUp)) return await work(lease);
        const message =
          "The room's computer is still in use. Take a lease to keep your place, and send its id as ?lease=.";
        throw new AgentComputerError('control_held', message, { detail: { ...control.state(), delivered: false } });
      } finally {
        lease.release();
      }
    };
    return {
      ...control.caller(actorOf(credential)),
      act: (action, signal) => inTurn((lease) => lease.act(action, signal)),
      writeFile: (...args) => inTurn((lease) => lease.writeFile(...args)),
    };
  }
}
