import type { Action } from '../protocol/action.ts';
import type { BatchOutcome } from '../protocol/batch.ts';
import type { FileEntry, FileText, FileTextQuery, IfExists } from '../protocol/file.ts';
import type { ActionOutcome, Observation, ObservationQuery, OutcomeQuery } from '../protocol/observation.ts';
import type { PageLog, PageLogQuery } from '../protocol/page-log.ts';
import type { FileContent } from './files.ts';
import type { Inspector } from './inspection.ts';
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
  act(action: Action, signal?: AbortSignal, query?: OutcomeQuery): Promise<ActionOutcome>;
  /** Opens an address, and does not read its page. @internal */
  open?(url: string, signal?: AbortSignal): Promise<unknown>;
  /**
   * Does the actions in order under one hold of the gate, and observes once. It throws at the first that fails, with
   * `index`, `done` and, if the screen can be read, `observation` in the error's `detail`.
   */
  actAll(actions: Action[], signal?: AbortSignal, query?: OutcomeQuery): Promise<BatchOutcome>;
  screenshot(signal?: AbortSignal): Promise<Picture>;
  /** The latest requests and console messages of a browser's pages. Throws `action_failed` on a desktop. */
  pageLog(query?: PageLogQuery, signal?: AbortSignal): Promise<PageLog>;
  /** By default it throws `conflict` if a different file has that name. */
  writeFile(name: string, content: FileContent, signal?: AbortSignal, ifExists?: IfExists): Promise<FileEntry>;
  files(signal?: AbortSignal): Promise<FileEntry[]>;
  /** Reads a part of a text, PDF, XLSX or DOCX file as text. */
  readText(name: string, query?: FileTextQuery, signal?: AbortSignal): Promise<FileText>;
  /** Draws a page of a PDF, counted from 1. */
  drawPage(name: string, page: number, signal?: AbortSignal): Promise<Picture>;
  /** The files that the hirer has put in, oldest first. @internal */
  givenFiles?(): FileEntry[];
  /** A desktop has none. @internal */
  inspector?: Inspector;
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
