import type { Action } from '../protocol/action.ts';
import type { Answers } from '../protocol/api/index.ts';
import type { SessionInfo } from '../protocol/api/sessions.ts';
import type { BatchOutcome } from '../protocol/batch.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import type { SessionEvent } from '../protocol/event.ts';
import type { Evidence } from '../protocol/evidence.ts';
import type { ActionOutcome, Observation, ObservationQuery, OutcomeQuery } from '../protocol/observation.ts';
import type { PageLog, PageLogQuery } from '../protocol/page-log.ts';
import type { ProfileListing } from '../protocol/profile.ts';
import type { Bundle } from '../protocol/proofs.ts';
import type { Receipt, SignedReceipt } from '../protocol/receipt.ts';
import type { DeliveredReply, Reply } from '../protocol/reply.ts';
import type { Failure, Result } from '../protocol/result.ts';
import type { Session } from '../protocol/session.ts';
import type { StreamMessage } from '../protocol/stream.ts';
import { type CallOptions, type Connection, readBytes } from './connection.ts';
import { ApiError } from './errors.ts';
import { type FenceOptions, FolderHandle } from './folder.ts';
import { followStream, type StreamOptions } from './stream.ts';

interface WaitOptions extends CallOptions {
  /** This is called with each event on the way to the result. */
  onEvent?: (event: SessionEvent) => void;
}

/** Drives and reads one session on a server. With `await using`, the session is stopped when the block ends. */
export class SessionHandle extends FolderHandle {
  readonly id: string;
  readonly #connection: Connection<'id'>;
  readonly #setCap: SessionHandle['setCap'] | undefined;

  /** @internal */
  constructor(connection: Connection | Connection<'id'>, id: string, lease?: string, setCap?: SessionHandle['setCap']) {
    super(connection.about(id, lease), 'sessions');
    this.id = id;
    this.#connection = connection.about(id, lease);
    this.#setCap = setCap;
  }

  info(options?: CallOptions): Promise<SessionInfo> {
    return this.#connection.call('GET /api/sessions/:id', options);
  }

  /** Yields frames, events and checkpoints until the session ends. */
  stream(options: StreamOptions = {}): AsyncIterable<StreamMessage> {
    return followStream(this.#connection, 'GET /api/sessions/:id/stream', options);
  }

  /** Yields every event from the first, until the session ends. */
  async *events(options?: Omit<StreamOptions, 'frames'>): AsyncIterable<SessionEvent> {
    for await (const message of this.stream({ ...options, frames: false })) {
      if (message.event === 'event') yield message.data;
    }
  }

  /** Returns the newest result, or else the first to come. Throws `session_ended` if the session ends with none. */
  async result(options?: WaitOptions): Promise<Result> {
    return (await this.info(options)).result ?? this.#resultAfter(0, options);
  }

  /** Gives the brain an instruction in plain language, and waits for its result. */
  async act(instruction: string, options?: WaitOptions): Promise<Result> {
    const { seq } = await this.#connection.call('POST /api/sessions/:id/instructions', {
      ...options,
      json: { instruction },
    });
    return this.#resultAfter(seq, options);
  }

  observe({ signal, ...query }: ObservationQuery & FenceOptions = {}): Promise<Observation> {
    return this.#connection.call('GET /api/sessions/:id/observation', { query, signal });
  }

  /** The latest requests and console messages of the browser's pages. */
  pageLog({ signal, ...query }: PageLogQuery & FenceOptions = {}): Promise<PageLog> {
    return this.#connection.call('GET /api/sessions/:id/page-log', { query, signal });
  }

  /** @example await session.do({ type: 'click', target: { role: 'button', name: 'Buy' } }); */
  do(action: Action, { fence, signal, mode }: FenceOptions & OutcomeQuery = {}): Promise<ActionOutcome> {
    return this.#connection.call('POST /api/sessions/:id/actions', {
      json: { ...action, fence },
      query: { mode },
      signal,
    });
  }

  /** Does the actions in order, and observes once. It throws at the first that fails, with a `BatchFailure` as `detail`. */
  doAll(actions: Action[], { fence, signal, mode }: FenceOptions & OutcomeQuery = {}): Promise<BatchOutcome> {
    return this.#connection.call('POST /api/sessions/:id/batches', {
      json: { actions, fence },
      query: { mode },
      signal,
    });
  }

  /** What the page showed when a playbook's step failed: by default, that of the newest result. */
  async evidence(failure?: Pick<Failure, 'evidence'>, options?: CallOptions): Promise<Evidence | undefined> {
    const name = (failure ?? (await this.info(options)).result?.failure)?.evidence;
    return name === undefined ? name : JSON.parse(new TextDecoder().decode(await this.readFile(name, options)));
  }

  /** Returns a JPEG. */
  screenshot({ fence, signal }: FenceOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.read('GET /api/sessions/:id/screenshot', readBytes, { query: { fence }, signal });
  }

  async addSecrets(secrets: Secrets, options?: CallOptions): Promise<void> {
    await this.#connection.call('POST /api/sessions/:id/secrets', { ...options, json: { secrets } });
  }

  /** Answers `ask_human` with no takeover. @example await session.reply({ secret: '481516' }); */
  reply(reply: Reply, options?: CallOptions): Promise<DeliveredReply> {
    return this.#connection.call('POST /api/sessions/:id/reply', { ...options, json: reply });
  }

  /** Ends a session that was hired with `guidedLogin`. It returns the profile, or null with `save: false`. */
  async endLogin({ save, signal }: { save: boolean } & CallOptions): Promise<ProfileListing | null> {
    return (await this.#connection.call('POST /api/sessions/:id/login', { json: { save }, signal })).profile;
  }

  /** Takes control as a person, and returns the fence. Call it with that fence every few seconds to keep control. */
  async takeOver({ fence, signal }: FenceOptions = {}): Promise<number> {
    return (await this.#connection.call('POST /api/sessions/:id/control', { json: { fence }, signal })).fence;
  }

  async handBack(fence: number, options?: CallOptions): Promise<void> {
    await this.#connection.call('DELETE /api/sessions/:id/control', { ...options, query: { fence } });
  }

  /** Makes a single-use link with which a person can take over. */
  async controlLink(options?: CallOptions): Promise<string> {
    return (await this.#connection.call('POST /api/sessions/:id/control-links', options)).controlUrl;
  }

  /** Lists the tokens and unused links that open this session, a page at a time. */
  tokens({ cursor, signal }: { cursor?: string } & CallOptions = {}): Promise<Answers['GET /api/sessions/:id/tokens']> {
    return this.#connection.call('GET /api/sessions/:id/tokens', { query: { cursor }, signal });
  }

  /** Revokes a token or a link by its id, with all that were made with it. */
  revokeToken(tokenId: string, options?: CallOptions): Promise<void> {
    return this.#connection.call('DELETE /api/sessions/:id/tokens/:tokenId', { ...options, tokenId });
  }

  /** Makes a WebSocket URL for Playwright or Puppeteer. It works once, within a minute. */
  async cdpUrl(options?: CallOptions): Promise<string> {
    return (await this.#connection.call('POST /api/sessions/:id/cdp-tickets', options)).cdpUrl;
  }

  /** Returns the WebM of an ended session, for `verifyRecording` or a file. */
  recording(options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.read('GET /api/sessions/:id/recording', readBytes, options);
  }

  deleteRecording(options?: CallOptions): Promise<void> {
    return this.#connection.call('DELETE /api/sessions/:id/recording', options);
  }

  /** Changes `maxSpendUsd` while the session runs. Null is no cap. @example await session.setCap('2.50'); */
  setCap(maxSpendUsd: string | null, options?: CallOptions): Promise<Session> {
    if (this.#setCap) return this.#setCap(maxSpendUsd, options);
    return this.#connection.call('PUT /api/sessions/:id/cap', { ...options, json: { maxSpendUsd } });
  }

  /** Makes a public session private. */
  async unpublish(options?: CallOptions): Promise<void> {
    await this.#connection.call('PATCH /api/sessions/:id', { ...options, json: { visibility: 'private' } });
  }

  /** Erases an ended session for good, but for its payments and hashes. A receipt that you saved still verifies. */
  delete(options?: CallOptions): Promise<void> {
    return this.#connection.call('DELETE /api/sessions/:id', options);
  }

  /** Returns the session's steps as a playbook in YAML. */
  playbook(options?: CallOptions): Promise<string> {
    const request = { ...options, query: { format: 'yaml' } };
    return this.#connection.read('GET /api/sessions/:id/playbook', (response) => response.text(), request);
  }

  /** Ends the session, and returns its receipt. It is safe to repeat. */
  stop(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#connection.call('POST /api/sessions/:id/stop', options).then(flattenReceipt);
  }

  receipt(options?: CallOptions): Promise<Receipt & { jws: string }> {
    return this.#connection.call('GET /api/sessions/:id/receipt', options).then(flattenReceipt);
  }

  /** Returns the receipt with the whole log, for `verifyReceipt`. */
  bundle(options?: CallOptions): Promise<Bundle> {
    return this.#connection.call('GET /api/sessions/:id/bundle', options);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }

  async #resultAfter(after: number, { signal, onEvent }: WaitOptions = {}): Promise<Result> {
    for await (const event of this.events({ after, signal })) {
      onEvent?.(event);
      // A run that was ending as the instruction came answers only the ones before it.
      if (event.kind === 'log' && event.result && (event.answers ?? after) >= after) return event.result;
    }
    const { endReason, reachedCap, error } = await this.info({ signal });
    const message = `The session ended with no result: ${error?.message ?? endReason}`;
    throw new ApiError({ code: 'session_ended', message, detail: { endReason, reachedCap } });
  }
}

const flattenReceipt = ({ receipt, jws }: SignedReceipt) => ({ ...receipt, jws });
