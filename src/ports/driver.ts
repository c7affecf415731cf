import type { Action } from '../protocol/action.ts';
import type { FileEntry, IfExists } from '../protocol/file.ts';
import type { ActionOutcome, Observation, ObservationQuery } from '../protocol/observation.ts';
import type { FileContent } from './files.ts';
import type { Picture } from './picture.ts';

/** A DevTools endpoint on loopback, for a library that drives a browser by itself. */
export interface CdpEndpoint {
  /** `ws://127.0.0.1:PORT/SECRET`. It takes several connections, and `http://.../SECRET/json/version` names it. */
  url: string;
  /** Disconnects its clients. Safe to repeat. */
  close(): Promise<void>;
}

/** The part of a `ws` WebSocket that a CDP client needs. */
export interface CdpSocket {
  readonly bufferedAmount: number;
  send(text: string): void;
  close(code: number, reason: string): void;
  terminate(): void;
  on(event: 'message' | 'error' | 'close', listener: (data: unknown) => void): unknown;
}

/** Lets one actor observe and act. Every call passes the gate, and returns text that is scrubbed of secrets. */
export interface Driver {
  observe(query?: ObservationQuery, signal?: AbortSignal): Promise<Observation>;
  /** Resolves only if the action reached its target. */
  act(action: Action, signal?: AbortSignal): Promise<ActionOutcome>;
  screenshot(signal?: AbortSignal): Promise<Picture>;
  /** By default it throws `conflict` if a different file has that name. */
  writeFile(name: string, content: FileContent, signal?: AbortSignal, ifExists?: IfExists): Promise<FileEntry>;
  files(signal?: AbortSignal): Promise<FileEntry[]>;
  /** Reads one of the session's files, of up to 2 MB, as text. */
  readText(name: string, signal?: AbortSignal): Promise<string>;
  secretNames(): string[];
  /**
   * Opens a CDP endpoint whose commands count as this actor's. A takeover disconnects its clients, and the same URL
   * works again afterwards. It closes when the signal aborts, the turn is released or the computer ends. Throws
   * `forbidden` if the session has secrets.
   */
  openCdp?(signal?: AbortSignal): Promise<CdpEndpoint>;
  /**
   * Connects a CDP client that came to the server's own endpoint. `accept` completes the WebSocket handshake, and is
   * called only if the client is allowed. @internal
   */
  connectCdp?(accept: () => CdpSocket | undefined, signal?: AbortSignal): void;
}
