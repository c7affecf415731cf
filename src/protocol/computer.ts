import type { Action } from './action.ts';
import type { Isolation, Tier } from './computer-settings.ts';
import type { Actor, ControlState, NeedsHuman, Place } from './control.ts';
import type { EventBody } from './event.ts';
import type { FileContent, FileEntry, IfExists } from './file.ts';
import type { PersonView, RawInput } from './input.ts';
import type { ActionOutcome, Observation, ObservationQuery } from './observation.ts';
import type { StorageState } from './storage-state.ts';

export interface Picture {
  mediaType: 'image/jpeg' | 'image/png';
  bytes: Uint8Array;
  /** In the coordinates that actions use. */
  width: number;
  height: number;
}

/** A size in the coordinates that actions use. */
export interface Screen {
  width: number;
  height: number;
}

export interface Frame extends Picture {
  ts: number;
}

/** A DevTools endpoint on loopback, for a library that drives a browser by itself. */
export interface CdpEndpoint {
  /** `ws://127.0.0.1:PORT/SECRET`. It takes several connections, and `http://.../SECRET/json/version` names it. */
  url: string;
  /** Cuts off its clients. Safe to repeat. */
  close(): Promise<void>;
}

/** As much of a `ws` WebSocket as a CDP client needs. */
export interface CdpSocket {
  readonly bufferedAmount: number;
  send(text: string): void;
  close(code: number, reason: string): void;
  terminate(): void;
  on(event: 'message' | 'error' | 'close', listener: (data: unknown) => void): unknown;
}

/** One actor's eyes and hands. Every call passes the control gate, and all text that it returns is scrubbed. */
export interface Driver {
  observe(query?: ObservationQuery, signal?: AbortSignal): Promise<Observation>;
  /** Resolves only if the action reached its target. */
  act(action: Action, signal?: AbortSignal): Promise<ActionOutcome>;
  screenshot(signal?: AbortSignal): Promise<Picture>;
  /** By default it throws `conflict` if a different file has that name. */
  writeFile(name: string, content: FileContent, signal?: AbortSignal, ifExists?: IfExists): Promise<FileEntry>;
  /** The session's files, once the downloads under way are complete. */
  files(signal?: AbortSignal): Promise<FileEntry[]>;
  /** One of them, of up to 2 MB, as text. */
  readText(name: string, signal?: AbortSignal): Promise<string>;
  /** The secrets that can be typed as `{{NAME}}`. */
  secretNames(): string[];
  /**
   * Its clients' commands count as this actor's. A takeover disconnects them, and the same URL works again after it.
   * It closes when the signal aborts, the turn is released or the computer ends. `forbidden` if there are secrets.
   */
  openCdp?(signal?: AbortSignal): Promise<CdpEndpoint>;
  /**
   * For a server with its own endpoint. `accept` completes the handshake, and is called only if the client may come.
   * @internal
   */
  connectCdp?(accept: () => CdpSocket | undefined, signal?: AbortSignal): void;
}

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
  place(): Place;
  /** Waits for the grant, and resolves with its fence. */
  granted(signal?: AbortSignal): Promise<number>;
  /** Puts off the expiry, and says whether the lease still stands. Never acquires. */
  renew(): boolean;
}

/** A person's own mouse, keyboard and clipboard, for as long as one grant lasts. */
export interface Hands {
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
  hands(person: Actor, fence: number): Hands;
  /** Keeps a person's grant from expiring, and says whether they still hold it. Never acquires. */
  renew(person: Actor, fence: number): boolean;
  handBack(person: Actor, fence: number): Promise<void>;
  /** An event or a result, without the addresses and file names of anyone who took over. @internal */
  conceal<T>(value: T): T;
  /** Holds all input until the returned function is called. @internal */
  pause(): () => void;
}

export type ComputerEvent = EventBody<'action' | 'nav' | 'download' | 'error' | 'control'>;

/** Why a computer is gone: `close()` was called, it died, or it passed a resource limit. */
export type ComputerEnd =
  | { reason: 'closed' }
  | { reason: 'resource_limit'; message: string }
  /** `fromInside`: whoever used it could have caused this, as by killing a desktop's agent. */
  | { reason: 'lost'; message: string; fromInside?: boolean };

export interface Computer {
  readonly tier: Tier;
  readonly isolation: Isolation;
  readonly screen: Screen;
  readonly control: Control;
  readonly ended: Promise<ComputerEnd>;
  /** Events are scrubbed. Returns the way to stop listening. */
  onEvent(listener: (event: ComputerEvent) => void): () => void;
  /** The current picture at once, then every change. Nothing is captured while nobody listens. */
  onFrame(listener: (frame: Frame) => void): () => void;
  exportStorage(): Promise<StorageState>;
  /** Safe to repeat. Resolves when no process or temporary folder remains. */
  close(): Promise<void>;
}
