import type { Action } from '../protocol/action.ts';
import type { FileEntry, IfExists } from '../protocol/file.ts';
import type { ActionOutcome, Observation, ObservationQuery } from '../protocol/observation.ts';
import type { FileContent } from './files.ts';
import type { Picture } from './picture.ts';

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
