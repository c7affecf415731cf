import type { Actor, ControlState, NeedsHuman, QueuePlace } from '../protocol/control.ts';
import type { PersonView, RawInput } from '../protocol/input.ts';
import type { Driver } from './driver.ts';

/** A driver that holds the gate until it is released. */
export interface Turn extends Driver {
  release(): void;
}

export interface LeaseLimits {
  /** A holder that is silent for this long loses the lease. A call under way is not silence. */
  ttlMs: number;
  /** A holder that has had this long goes to the back of the queue as soon as anyone waits. */
  maxHoldMs: number;
}

/** A turn from the moment that it joins the queue. Its looks wait for the grant; its input is refused until then. */
export interface Lease extends Turn {
  /** Aborts when the lease is released or expires, or the computer ends. */
  readonly ended: AbortSignal;
  place(): QueuePlace;
  /** Waits for the grant, and resolves with its fence. */
  granted(signal?: AbortSignal): Promise<number>;
  /** Puts off the expiry, and says whether the lease still stands. Never acquires. */
  renew(): boolean;
}

/** A person's own mouse, keyboard and clipboard, for as long as one grant lasts. */
export interface RawInputChannel {
  /** Aborts, with the reason, when the grant ends. */
  readonly lost: AbortSignal;
  send(input: RawInput): Promise<void>;
  /** The selected text. */
  copy(cut: boolean): Promise<string>;
  /** What the picture leaves out: at once, and then on each change. */
  views(): AsyncIterable<PersonView>;
}

export interface TakeOverOptions {
  /** Takes control from another person too. Without it, that throws `control_held`. */
  preempt?: boolean;
  /** The grant ends when this aborts. That does not answer a request for a person. */
  until?: AbortSignal;
}

export interface Control {
  state(): ControlState;
  needsHuman(): NeedsHuman | null;
  /** Resolves when the holder, the queue or the request for a person is no longer what it is now. @internal */
  changed(signal: AbortSignal): Promise<void>;
  /**
   * For a brain: holds the gate for a whole run. A person may preempt it. An action that this cuts short or finds
   * waiting throws `control_held`; `observe` waits until the person hands back.
   */
  takeTurn(actor: Actor, signal?: AbortSignal): Promise<Turn>;
  /** Joins the same queue as `takeTurn`, at once, for a turn that has limits. @internal */
  lease(actor: Actor, limits: LeaseLimits): Lease;
  /** For a caller: takes the gate for each action. Waits behind other callers; `control_held` for any other holder. */
  caller(actor: Actor): Driver;
  /** Preempts every agent, and resolves with the fence once no input of theirs can land. */
  takeOver(person: Actor, options?: TakeOverOptions): Promise<number>;
  /** A person's driver. Each call renews the grant; `stale_fence` unless that person holds that fence. */
  person(person: Actor, fence: number): Driver;
  /** The same person's raw input. `stale_fence` unless they hold that fence. @internal */
  openRawInput(person: Actor, fence: number): RawInputChannel;
  /** Keeps a person's grant from expiring, and says whether they still hold it. Never acquires. */
  renew(person: Actor, fence: number): boolean;
  handBack(person: Actor, fence: number): Promise<void>;
  /** An event or a result, without the addresses and file names of anyone who took over. @internal */
  conceal<T>(value: T): T;
  /** Holds all input until the returned function is called. @internal */
  pause(): () => void;
}
