import type { Actor } from '../../protocol/control.ts';
import type { Grant } from './gate.ts';

/** How one kind of actor (a caller, an agent or a person) passes the gate to give input and to read the screen. */
export interface GateAccess {
  actor: Actor;
  withGrant<T>(signal: AbortSignal, work: (grant: Grant) => Promise<T>): Promise<T>;
  whileReadable<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Keeps the actor's lease from expiring while it waits for a person. */
  keepAlive?(work: () => Promise<void>): Promise<void>;
  /** The actor's files are the hirer's. They need no grant, so they arrive while a brain works, and it is told. */
  givesFiles?: true;
  onObserved?(): void;
}
