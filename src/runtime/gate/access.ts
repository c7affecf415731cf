import type { Actor } from '../../protocol/control.ts';
import type { Grant } from './gate.ts';

/** How one kind of actor comes to act and to look. */
export interface Access {
  actor: Actor;
  holding<T>(signal: AbortSignal, work: (grant: Grant) => Promise<T>): Promise<T>;
  looking<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Wraps the wait for a person, which must not count as silence. */
  waiting?(work: () => Promise<void>): Promise<void>;
  onObserved?(): void;
}
