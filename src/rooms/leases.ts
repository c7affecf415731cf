import type { KnownCaller } from '../accounts/caller.ts';
import type { Credentials } from '../accounts/credentials.ts';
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

/** This is shorter than the time after which clients and proxies give up on a request. */
const ACTION_WAIT_MS = 25_000;

export interface LeaseEntry {
  id: string;
  lease: Lease;
  session: OpenSession;
  credentialId: string;
}

/** A member's token acts as its agent, and any other caller as the program that holds the credential. */
export function toActor(caller: KnownCaller): Actor {
  const agentId = caller.kind === 'member' && caller.agentId;
  return agentId ? { kind: 'agent', id: agentId } : { kind: 'caller', id: caller.credential.id };
}

/** Gives ids to the leases of outside programs. The gate alone decides who holds the computer. */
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

  join(session: OpenSession, caller: KnownCaller): LeaseEntry {
    const lease = session.requireLive().control.lease(toActor(caller), this.#computer.limits);
    const entry = { id: newId('lse'), lease, session, credentialId: caller.credential.id };
    const stopWatching = this.#credentials.onRevokedOrExpired(caller.credential, lease.release);
    this.#entries.set(entry.id, entry);
    lease.ended.addEventListener('abort', () => {
      stopWatching();
      this.#entries.delete(entry.id);
      this.#changes.notifyAll();
    });
    return entry;
  }

  /** A member finds only its own leases, and the owner finds any. */
  find(id: string, caller: KnownCaller): LeaseEntry | undefined {
    const entry = this.#entries.get(id);
    return caller.account || entry?.credentialId === caller.credential.id ? entry : undefined;
  }

  require(id: string, caller: KnownCaller): LeaseEntry {
    const entry = this.find(id, caller);
    if (entry) return entry;
    throw new AgentComputerError('stale_fence', 'That lease has ended. Take a new one, and observe the page again.');
  }

  describe({ id, lease, session }: LeaseEntry): RoomLease {
    return { id, sessionId: session.record.id, ttlS: this.#computer.limits.ttlMs / 1000, place: lease.place() };
  }

  /** A driver for a program with no lease. Each input joins the queue by itself, and leaves it once it is done. */
  queuedDriver(session: OpenSession, caller: KnownCaller, hangUp: AbortSignal): Driver {
    const { control } = session.requireLive();
    const withLease = async <T>(work: (lease: Lease) => Promise<T>): Promise<T> => {
      const { holder } = control.state();
      if (holder?.kind === 'person') throw heldBy(holder);
      const { lease } = this.join(session, caller);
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
      ...control.caller(toActor(caller)),
      act: (...args) => withLease((lease) => lease.act(...args)),
      actAll: (...args) => withLease((lease) => lease.actAll(...args)),
      writeFile: (...args) => withLease((lease) => lease.writeFile(...args)),
    };
  }
}
