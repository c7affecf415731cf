import type { Action } from '../protocol/action.ts';
import type { SessionEvent } from '../protocol/event.ts';
import type { FileEntry } from '../protocol/file.ts';
import type { ActionOutcome, Observation, ObservationQuery } from '../protocol/observation.ts';
import type { Bundle } from '../protocol/proofs.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import type { Session } from '../protocol/session.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import type { CallOptions, Connection } from './connection.ts';
import { followStream, type StreamOptions } from './stream.ts';

export type SessionInfo = Session & { access: 'watch' | 'control' | 'own' };

/** A person's calls carry the fence that `takeOver` gave. */
interface HandOptions extends CallOptions {
  fence?: number;
}

/** One session on a server. */
export class SessionHandle {
  readonly id: string;
  readonly #connection: Connection;
  readonly #path: string;

  constructor(connection: Connection, id: string) {
    this.id = id;
    this.#connection = connection;
    this.#path = `/api/sessions/${encodeURIComponent(id)}`;
  }

  info(options?: CallOptions): Promise<SessionInfo> {
    return this.#connection.json('GET', this.#path, options);
  }

  /** Frames and events, until the session ends. */
  stream(options: StreamOptions = {}): AsyncIterable<StreamMessage> {
    return followStream(this.#connection, `${this.#path}/stream`, options);
  }

  /** Every event from the first, until the session ends. */
  async *events(options?: Omit<StreamOptions, 'frames'>): AsyncIterable<SessionEvent> {
    for await (const message of this.stream({ ...options, frames: false })) {
      if (message.event === 'event') yield message.data;
    }
  }

  observe({ signal, ...query }: ObservationQuery & HandOptions = {}): Promise<Observation> {
    return this.#connection.json('GET', `${this.#path}/observation`, { query, signal });
  }

  do(action: Action, { fence, signal }: HandOptions = {}): Promise<ActionOutcome> {
    return this.#connection.json('POST', `${this.#path}/actions`, { json: { ...action, fence }, signal });
  }

  /** Takes control as a person, and returns the fence. Call it with that fence every few seconds to keep control. */
  async takeOver({ fence, signal }: HandOptions = {}): Promise<number> {
    const request = { json: { fence }, signal };
    return (await this.#connection.json<{ fence: number }>('POST', `${this.#path}/control`, request)).fence;
  }

  async handBack(fence: number, options?: CallOptions): Promise<void> {
    await this.#connection.json('DELETE', `${this.#path}/control`, { ...options, query: { fence } });
  }

  /** A single-use link with which a person can take over. */
  async controlLink(options?: CallOptions): Promise<string> {
    const path = `${this.#path}/control-links`;
    return (await this.#connection.json<{ controlUrl: string }>('POST', path, options)).controlUrl;
  }

  async files(options?: CallOptions): Promise<FileEntry[]> {
    return (await this.#connection.json<{ files: FileEntry[] }>('GET', `${this.#path}/files`, options)).files;
  }

  async readFile(name: string, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    const response = await this.#connection.send('GET', `${this.#path}/files/${encodeURIComponent(name)}`, options);
    return new Uint8Array(await response.arrayBuffer());
  }

  /** The session's steps as a playbook in YAML. */
  async playbook(options?: CallOptions): Promise<string> {
    const request = { ...options, query: { format: 'yaml' } };
    return (await this.#connection.send('GET', `${this.#path}/playbook`, request)).text();
  }

  /** Ends the session, and returns its receipt. Safe to repeat. */
  stop(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#receiptFrom('POST', 'stop', options);
  }

  receipt(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#receiptFrom('GET', 'receipt', options);
  }

  /** The receipt with the whole log, for `verifyReceipt`. */
  bundle(options?: CallOptions): Promise<Bundle> {
    return this.#connection.json('GET', `${this.#path}/bundle`, options);
  }

  async #receiptFrom(method: string, route: string, options?: CallOptions): Promise<Receipt & { jws: string }> {
    const { receipt, jws } = await this.#connection.json<SignedReceipt>(method, `${this.#path}/${route}`, options);
    return { ...receipt, jws };
  }
}
