import type { Actor, ControlState, NeedsHuman, QueuePlace } from '../protocol/control.ts';
import type { PersonView, RawInput } from '../protocol/input.ts';
import type { DeliveredReply, Reply } from '../protocol/reply.ts';
import type { Driver } from './driver.ts';

/** A driver that holds the gate until it is released. */
export interface Turn extends Driver {
  release(): void;
}

export interface LeaseLimits {
  /** A holder that makes no call for this long loses the lease. Time spent inside a call does not count. */
  ttlMs: number;
  /** A holder that has had control for this long goes to the back of the queue as soon as anyone waits. */
  maxHoldMs: number;
}

/** A turn that may still be in the queue. Until it is granted, observations wait and input is refused. */
export interface Lease extends Turn {
  /** Aborts when the lease is released or expires, or the computer ends. */
  readonly ended: AbortSignal;
  place(): QueuePlace;
  granted(signal?: AbortSignal): Promise<number>;
  /** Postpones the expiry, and returns whether the lease is still valid. It never acquires control. */
  renew(): boolean;
}

/** A person's own mouse, keyboard and clipboard, for as long as one grant lasts. */
export interface RawInputChannel {
  /** Aborts, with the reason, when the grant ends. */
  readonly lost: AbortSignal;
  send(input: RawInput): Promise<void>;
  copy(cut: boolean): Promise<string>;
  /** Yields what the picture does not show, such as tabs and dialogs: at once, and then on each change. */
  views(): AsyncIterable<PersonView>;
}

export interface TakeOverOptions {
  /** Takes control even from another person. Without this option, that throws `control_held`. */
  preempt?: boolean;
  /** The grant ends when this signal aborts. An open `ask_human` request stays open. */
  until?: AbortSignal;
}

/** @internal */
export interface CurrentPage {
  /** This is neither scrubbed nor concealed, so it is for decisions, and never to be shown. */
  url: string;
  isSignIn: boolean;
}

export interface Control {
  state(): ControlState;
  needsHuman(): NeedsHuman | null;
  /** Answers the open `ask_human` with no takeover. Throws `conflict` if there is none. */
  reply(reply: Reply): Promise<DeliveredReply>;
  /** Answers whoever has control. It is undefined on a desktop. @internal */
  currentPage(): Promise<CurrentPage | undefined>;
  /** Resolves when the holder, the queue or the request for a person is no longer what it is now. @internal */
  changed(signal: AbortSignal): Promise<void>;
  /**
   * Holds the gate for a brain's whole run. A person may take over meanwhile: actions then throw `control_held`, and
   * `observe` waits until the person hands back.
   */
  takeTurn(actor: Actor, signal?: AbortSignal): Promise<Turn>;
  /** Joins the same queue as `takeTurn` and returns at once, with a turn that has time limits. @internal */
  lease(actor: Actor, limits: LeaseLimits): Lease;
  /**
   * Returns a driver that takes the gate for each action. It waits behind other callers, and throws `control_held`
   * while an agent or a person has control.
   */
  caller(actor: Actor): Driver;
  /** Takes control from any agent, and resolves with the fence once none of the agent's input can still arrive. */
  takeOver(person: Actor, options?: TakeOverOptions): Promise<number>;
  /** Returns a person's driver. Each call renews the grant, or throws `stale_fence` if the grant has ended. */
  person(person: Actor, fence: number): Driver;
  /** Opens a channel for a person's raw input. Throws `stale_fence` unless the person holds that fence. @internal */
  openRawInput(person: Actor, fence: number): RawInputChannel;
  /** Keeps a person's grant from expiring, and returns whether they still hold it. It never acquires control. */
  renew(person: Actor, fence: number): boolean;
  handBack(person: Actor, fence: number): Promise<void>;
  /** Removes from an event or a result the addresses and file names of anyone who took over. @internal */
  conceal<T>(value: T): T;
  /** Holds back all input until the returned function is called. @internal */
  pause(): () => void;
}
