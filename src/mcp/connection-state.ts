import { z } from 'zod';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { sha256Hex } from '../base/hash.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { parseJson } from '../base/json.ts';
import type { ClientCertificate } from '../protocol/client-certificate.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import { type HireRequest, isEngineName } from '../protocol/hire.ts';
import type { Observation } from '../protocol/observation.ts';
import { type PageNews, ShownPages } from '../protocol/page-changes.ts';
import { isClientError } from '../sdk/errors.ts';
import {
  AgentComputer,
  type ClientOptions,
  type HireInput,
  type LeaseHandle,
  type SessionHandle,
  type StartedSession,
} from '../sdk/index.ts';
import type { OpenLocalFile } from './file-input.ts';
import { UnfinishedWork } from './unfinished-work.ts';

const MAX_NOTED_SESSIONS = 16;
/** Beyond this many, the tokens of the oldest ended sessions are dropped. */
const MAX_HIRED = 1000;

const HasIdentifier = z.object({
  extensions: z.object({ 'payment-identifier': z.object({ info: z.object({ id: z.string() }) }) }),
});

/** What the host has been told of a session. */
interface SessionNotes {
  pages: ShownPages;
  lastUrl?: string;
  /** The last watch ended at this event, while this person had control. */
  takeover?: { seq: number; personId: string | undefined };
  limits?: Pick<HireRequest, 'idleTimeoutS' | 'maxDurationS'> | undefined;
}

/** A payment that the host signed and sent by x402's MCP transport. */
export interface HostPayment {
  payload: unknown;
  settlement?: unknown;
}

/** Holds the sessions that one host's connection has hired, with their tokens, so that tools need only an id. */
export class McpConnectionState {
  /** A server that is reached over HTTP has none, because its disk is not the host's. */
  readonly openLocalFile: OpenLocalFile | undefined;
  readonly unfinished = new UnfinishedWork();
  /** Only the sessions that the host used last are here. */
  readonly #notes = new Map<string, SessionNotes>();
  /** The sessions that were hired here, and have not been seen to end. */
  readonly #open = new Set<string>();
  #last: { id: string; isStopped?: true } | undefined;
  #starting: Promise<unknown> = Promise.resolve();
  readonly #connect: () => Promise<ClientOptions>;
  readonly #hired = new Map<string, StartedSession>();
  readonly #hiring = new Set<Promise<unknown>>();
  /** Leases by room. One that has ended stays here, so that a late action is refused and does not queue again. */
  readonly #leases = new Map<string, Promise<LeaseHandle>>();
  readonly clientCertificates: ClientCertificate[] | undefined;
  readonly #tether: boolean;
  readonly #secrets: Secrets;
  readonly #salt = crypto.randomUUID();
  #client: { options: ClientOptions; computer: AgentComputer } | undefined;

  /** `connect` is called on each use. The first spending cap that it gives holds for every later client too. */
  constructor(
    connect: () => Promise<ClientOptions>,
    tether: boolean,
    openLocalFile: OpenLocalFile | undefined,
    secrets: Secrets,
    clientCertificates?: ClientCertificate[],
  ) {
    this.clientCertificates = clientCertificates;
    this.#secrets = secrets;
    this.openLocalFile = openLocalFile;
    this.#tether = tether;
    this.#connect = connect;
  }

  /** Returns those of the host's own secrets that a session of this kind can hold. */
  secretsFor({ tier, brain, roomId }: Pick<HireInput, 'tier' | 'brain' | 'roomId'>): Secrets {
    const fits = ({ domains }: Secrets[string]): boolean => tier !== 'desktop' || domains?.includes('*') === true;
    return roomId || isEngineName(brain)
      ? {}
      : Object.fromEntries(Object.entries(this.#secrets).filter(([, secret]) => fits(secret)));
  }

  clientOptions(): Promise<ClientOptions> {
    return this.#connect();
  }

  async computer(): Promise<AgentComputer> {
    const options = await this.#connect();
    if (this.#client?.options !== options)
      this.#client = { options, computer: new AgentComputer({ ...options, capHolder: this }) };
    return this.#client.computer;
  }

  async session(id: string): Promise<SessionHandle> {
    const lease = (await this.#allLeases()).find((each) => each.id === id);
    return lease ?? (await this.computer()).getSession(id, this.tokenOf(id));
  }

  tokenOf(id: string): string | undefined {
    return this.#hired.get(id)?.token;
  }

  /** Chats and subagents can share a connection, so a call is never given one of several open sessions by guess. */
  async currentSessionId(): Promise<string> {
    await Promise.allSettled(this.#hiring);
    const open = await this.openSessionIds();
    if (open.length > 1) throw invalidField('sessionId', `several sessions are open. Name one of ${open.join(', ')}.`);
    const id = open[0] ?? this.#last?.id;
    if (id) return id;
    throw new AgentComputerError('not_found', 'No session is open here. Call session_start, or give a sessionId.');
  }

  /** Of several, each is checked with the server. One alone is not, since a call on it says why it has ended. */
  async openSessionIds(): Promise<string[]> {
    const leased = (await this.#allLeases()).filter(({ place }) => place.state !== 'ended').map(({ id }) => id);
    if (this.#open.size + leased.length > 1) await Promise.all([...this.#open].map((id) => this.#dropIfEnded(id)));
    return [...new Set([...this.#open, ...leased])];
  }

  /** A session that ended by itself is not replaced unasked: the new one would lack its logins and its limits on sites. */
  startIfNone<Started>(start: () => Promise<Started>): Promise<Started | undefined> {
    const starting = this.#starting.then(async () => {
      await Promise.allSettled(this.#hiring);
      const hasOne = (await this.openSessionIds()).length > 0 || (this.#last && !this.#last.isStopped);
      return hasOne ? undefined : start();
    });
    this.#starting = Promise.allSettled([starting]);
    return starting;
  }

  noteUse(id: string): void {
    if (this.#last?.id !== id) this.#last = { id };
  }

  noteStop(id: string): void {
    this.#open.delete(id);
    this.#last = { id, isStopped: true };
    this.unfinished.cancel(id);
  }

  notesOn(id: string): SessionNotes {
    const notes = this.#notes.get(id) ?? { pages: new ShownPages() };
    this.#notes.delete(id);
    this.#notes.set(id, notes);
    const [oldest = ''] = this.#notes.keys();
    if (this.#notes.size > MAX_NOTED_SESSIONS) this.#notes.delete(oldest);
    return notes;
  }

  showPage(id: string, page: Observation, isWhole?: boolean): PageNews {
    const notes = this.notesOn(id);
    notes.lastUrl = page.url;
    return notes.pages.describe(page, { isWhole });
  }

  queue(roomId: string): Promise<LeaseHandle> {
    const queueing = this.#findLease(roomId).then(async (kept) =>
      kept && kept.place.state !== 'ended' ? kept : (await this.computer()).getRoom(roomId).queue(),
    );
    this.#leases.set(roomId, queueing);
    return queueing;
  }

  async release(roomId: string): Promise<void> {
    const lease = this.#findLease(roomId);
    this.#leases.delete(roomId);
    await (await lease)?.[Symbol.asyncDispose]();
  }

  /** This takes no signal, because an abandoned hire would leave a paid session that nobody can stop. */
  hire(request: HireInput, payment?: HostPayment): Promise<StartedSession> {
    const hiring = this.#hire(request, payment).finally(() => this.#hiring.delete(hiring));
    this.#hiring.add(hiring);
    return hiring;
  }

  async payMinute(id: string, minute: number, payment?: HostPayment): Promise<{ minute: number; state: string }> {
    const options = await this.#connect();
    const apiKey = this.#hired.get(id)?.token ?? options.apiKey;
    const computer = new AgentComputer({ ...withHostPayment(options, payment), apiKey });
    return computer.request('POST', `/api/sessions/${encodeURIComponent(id)}/minutes/${minute}`);
  }

  async stopAll(): Promise<void> {
    this.unfinished.cancel();
    await Promise.allSettled(this.#hiring);
    await Promise.all([...this.#leases.keys()].map((roomId) => this.release(roomId)));
    await Promise.allSettled([...this.#hired.values()].map((session) => session[Symbol.asyncDispose]()));
  }

  async #allLeases(): Promise<LeaseHandle[]> {
    const leases = await Promise.all([...this.#leases.keys()].map((roomId) => this.#findLease(roomId)));
    return leases.filter((lease) => lease !== undefined);
  }

  async #dropIfEnded(id: string): Promise<void> {
    const session = await this.session(id);
    // A session that was deleted, or whose token was revoked, is as good as ended.
    const hasEnded = await session.info().then(
      ({ endReason }) => endReason !== null,
      (error) => isClientError(error),
    );
    if (hasEnded) this.#open.delete(id);
  }

  async #findLease(roomId: string): Promise<LeaseHandle | undefined> {
    return this.#leases.get(roomId)?.catch(ignoreError('joining a queue'));
  }

  async #hire(request: HireInput, payment?: HostPayment): Promise<StartedSession> {
    const session = payment
      ? await this.#hirePaidByHost(request, payment)
      : await (await this.computer()).startSession(request);
    this.#hired.set(session.id, session);
    this.#open.add(session.id);
    if (this.#hired.size > MAX_HIRED)
      this.#hired.delete([...this.#hired.keys()].find((id) => !this.#open.has(id)) ?? '');
    this.noteUse(session.id);
    if (this.#tether && !request.roomId) keepTethered(session).catch(ignoreError('tethering a session'));
    return session;
  }

  async #hirePaidByHost(request: HireInput, payment: HostPayment): Promise<StartedSession> {
    const computer = new AgentComputer(withHostPayment(await this.#connect(), payment));
    // A call that is sent again with its payment gets the same session, but only on this connection.
    const idempotencyKey = sha256Hex(this.#salt + JSON.stringify(payment.payload));
    return computer.startSession({ ...request, payWith: 'x402' }, { idempotencyKey });
  }
}

async function keepTethered(session: SessionHandle): Promise<void> {
  for await (const _ of session.events({ tether: true }));
}

/** Moves a payment from MCP's `_meta` to HTTP's headers, and its settlement back. */
function withHostPayment({ url, apiKey, fetch: send = fetch }: ClientOptions, payment?: HostPayment): ClientOptions {
  const withPayment: typeof fetch = async (input, init) => {
    const headers = new Headers(init?.headers);
    const isPaid = payment && init?.method === 'POST' && /\/api\/sessions(\/\w+\/minutes\/\d+)?$/.test(String(input));
    if (isPaid) headers.set('Payment-Signature', Buffer.from(JSON.stringify(payment.payload)).toString('base64'));
    // The server honours a payment's identifier only where no Idempotency-Key stands in its way.
    if (isPaid && HasIdentifier.safeParse(payment.payload).success) headers.delete('Idempotency-Key');
    const response = await send(input, { ...init, headers });
    const settlement = response.headers.get('Payment-Response');
    if (payment && settlement) payment.settlement = parseJson(Buffer.from(settlement, 'base64').toString());
    return response;
  };
  return { url, apiKey, fetch: withPayment };
}
