import type { SessionToken } from '../protocol/account.ts';
import type { Action } from '../protocol/action.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import type { SessionEvent } from '../protocol/event.ts';
import type { FileEntry, IfExists } from '../protocol/file.ts';
import type { ActionOutcome, Observation, ObservationQuery } from '../protocol/observation.ts';
import type { Bundle } from '../protocol/proofs.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import type { InstructionResult, Result } from '../protocol/result.ts';
import type { IceServer, Session } from '../protocol/session.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import type { CallOptions, Connection, RequestOptions } from './connection.ts';
import { ApiError } from './errors.ts';
import { followStream, type StreamOptions } from './stream.ts';

export type SessionInfo = Session & {
  access: 'watch' | 'control' | 'own';
  iceServers: IceServer[];
  results: InstructionResult[];
};

/** A person's calls carry the fence that `takeOver` gave. */
interface HandOptions extends CallOptions {
  fence?: number;
}

export interface WriteOptions extends CallOptions {
  /** When a different file has that name. The default, `refuse`, throws `conflict`. */
  ifExists?: IfExists;
}

interface WaitOptions extends CallOptions {
  /** Called with each event on the way to the result. */
  onEvent?: (event: SessionEvent) => void;
}

/** One session on a server. With `await using`, it is stopped when the block ends. */
export class SessionHandle {
  readonly id: string;
  readonly #connection: Connection;
  readonly #path: string;
  readonly #lease: string | undefined;

  /** @internal */
  constructor(connection: Connection, id: string, lease?: string) {
    this.id = id;
    this.#lease = lease;
    this.#connection = connection;
    this.#path = `/api/sessions/${encodeURIComponent(id)}`;
  }

  info(options?: CallOptions): Promise<SessionInfo> {
    return this.#call('GET', '', options);
  }

  /** Frames, events and checkpoints, until the session ends. */
  stream(options: StreamOptions = {}): AsyncIterable<StreamMessage> {
    return followStream(this.#connection, `${this.#path}/stream`, options);
  }

  /** Every event from the first, until the session ends. */
  async *events(options?: Omit<StreamOptions, 'frames'>): AsyncIterable<SessionEvent> {
    for await (const message of this.stream({ ...options, frames: false })) {
      if (message.event === 'event') yield message.data;
    }
  }

  /** The newest result, or else the first to come. Throws `session_ended` if the session ends with none. */
  async result(options?: WaitOptions): Promise<Result> {
    return (await this.info(options)).result ?? this.#resultAfter(0, options);
  }

  /** Gives the brain an instruction in plain language, and waits for its result. */
  async act(instruction: string, options?: WaitOptions): Promise<Result> {
    const { seq } = await this.#call<{ seq: number }>('POST', '/instructions', { ...options, json: { instruction } });
    return this.#resultAfter(seq, options);
  }

  observe({ signal, ...query }: ObservationQuery & HandOptions = {}): Promise<Observation> {
    return this.#call('GET', '/observation', { query, signal });
  }

  /** @example await session.do({ type: 'click', target: { role: 'button', name: 'Buy' } }); */
  do(action: Action, { fence, signal }: HandOptions = {}): Promise<ActionOutcome> {
    return this.#call('POST', '/actions', { json: { ...action, fence }, signal });
  }

  /** A JPEG. */
  screenshot({ fence, signal }: HandOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.bytes(`${this.#path}/screenshot`, { query: { fence, lease: this.#lease }, signal });
  }

  async addSecrets(secrets: Secrets, options?: CallOptions): Promise<void> {
    await this.#call('POST', '/secrets', { ...options, json: { secrets } });
  }

  /** Takes control as a person, and returns the fence. Call it with that fence every few seconds to keep control. */
  async takeOver({ fence, signal }: HandOptions = {}): Promise<number> {
    return (await this.#call<{ fence: number }>('POST', '/control', { json: { fence }, signal })).fence;
  }

  async handBack(fence: number, options?: CallOptions): Promise<void> {
    await this.#call('DELETE', '/control', { ...options, query: { fence } });
  }

  /** A single-use link with which a person can take over. */
  async controlLink(options?: CallOptions): Promise<string> {
    return (await this.#call<{ controlUrl: string }>('POST', '/control-links', options)).controlUrl;
  }

  /** The tokens and unused links that open this session, a page at a time. */
  tokens({
    cursor,
    signal,
  }: { cursor?: string } & CallOptions = {}): Promise<{ tokens: SessionToken[]; next?: string }> {
    return this.#call('GET', '/tokens', { query: { cursor }, signal });
  }

  /** Revokes a token or a link by its id, with all that were made with it. */
  revokeToken(id: string, options?: CallOptions): Promise<void> {
    return this.#delete(`/tokens/${encodeURIComponent(id)}`, options);
  }

  /** A WebSocket URL for Playwright or Puppeteer. It works once, within a minute. */
  async cdpUrl(options?: CallOptions): Promise<string> {
    return (await this.#call<{ cdpUrl: string }>('POST', '/cdp-tickets', options)).cdpUrl;
  }

  async files(options?: CallOptions): Promise<FileEntry[]> {
    return (await this.#call<{ files: FileEntry[] }>('GET', '/files', options)).files;
  }

  readFile(name: string, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.bytes(`${this.#path}/files/${encodeURIComponent(name)}`, options);
  }

  writeFile(
    name: string,
    body: string | Blob | BufferSource,
    { fence, ifExists, signal }: HandOptions & WriteOptions = {},
  ): Promise<FileEntry> {
    return this.#call('PUT', `/files/${encodeURIComponent(name)}`, { body, query: { fence, ifExists }, signal });
  }

  deleteFile(name: string, options?: CallOptions): Promise<void> {
    return this.#delete(`/files/${encodeURIComponent(name)}`, options);
  }

  /** The WebM of an ended session, for `verifyRecording` or a file. */
  recording(options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.bytes(`${this.#path}/recording`, options);
  }

  deleteRecording(options?: CallOptions): Promise<void> {
    return this.#delete('/recording', options);
  }

  /** Makes a public session private. */
  async unpublish(options?: CallOptions): Promise<void> {
    await this.#call('PATCH', '', { ...options, json: { visibility: 'private' } });
  }

  /** Erases an ended session for good, but for its payments and hashes. A receipt that you saved still verifies. */
  delete(options?: CallOptions): Promise<void> {
    return this.#delete('', options);
  }

  /** The session's steps as a playbook in YAML. */
  playbook(options?: CallOptions): Promise<string> {
    const request = { ...options, query: { format: 'yaml' } };
    return this.#connection.send('GET', `${this.#path}/playbook`, (response) => response.text(), request);
  }

  /** Ends the session, and returns its receipt. Safe to repeat. */
  stop(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#receiptFrom('POST', '/stop', options);
  }

  receipt(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#receiptFrom('GET', '/receipt', options);
  }

  /** The receipt with the whole log, for `verifyReceipt`. */
  bundle(options?: CallOptions): Promise<Bundle> {
    return this.#call('GET', '/bundle', options);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }

  #call<Answer>(method: string, route: string, options?: RequestOptions): Promise<Answer> {
    const query = { ...options?.query, lease: this.#lease };
    return this.#connection.json(method, this.#path + route, { ...options, query });
  }

  async #delete(route: string, options?: CallOptions): Promise<void> {
    await this.#call('DELETE', route, options);
  }

  async #receiptFrom(method: string, route: string, options?: CallOptions): Promise<Receipt & { jws: string }> {
    const { receipt, jws } = await this.#call<SignedReceipt>(method, route, options);
    return { ...receipt, jws };
  }

  async #resultAfter(after: number, { signal, onEvent }: WaitOptions = {}): Promise<Result> {
    for await (const event of this.events({ after, signal })) {
      onEvent?.(event);
      // A run that was ending as the instruction came answers only the ones before it.
      if (event.kind === 'log' && event.result && (event.answers ?? after) >= after) return event.result;
    }
    const { endReason, error } = await this.info({ signal });
    const message = `The session ended with no result: ${error?.message ?? endReason}`;
    throw new ApiError({ code: 'session_ended', message, detail: { endReason } });
  }
}
