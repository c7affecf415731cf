import { sha256Hex } from '../base/hash.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { parseJson } from '../base/json.ts';
import type { ClientCertificate } from '../protocol/client-certificate.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import { isEngineName } from '../protocol/hire.ts';
import { ShownPages } from '../protocol/page-changes.ts';
import {
  AgentComputer,
  type ClientOptions,
  type HireInput,
  type LeaseHandle,
  type SessionHandle,
  type StartedSession,
} from '../sdk/index.ts';
import type { OpenLocalFile } from './file-input.ts';

const MAX_SHOWN_PAGES = 16;

/** A payment that the host signed and sent by x402's MCP transport. */
export interface HostPayment {
  payload: unknown;
  settlement?: unknown;
}

/** Holds the sessions that one host's connection has hired, with their tokens, so that tools need only an id. */
export class McpConnectionState {
  /** A server that is reached over HTTP has none, because its disk is not the host's. */
  readonly openLocalFile: OpenLocalFile | undefined;
  /** The pages that the host was told of, for each of the sessions that it used last. */
  readonly #shownPages = new Map<string, ShownPages>();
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

  /** `connect` is called on each use. The client and its spending cap are kept while it returns the same object. */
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

  async computer(): Promise<AgentComputer> {
    const options = await this.#connect();
    if (this.#client?.options !== options) this.#client = { options, computer: new AgentComputer(options) };
    return this.#client.computer;
  }

  async session(id: string): Promise<SessionHandle> {
    const leases = await Promise.all([...this.#leases.keys()].map((roomId) => this.#findLease(roomId)));
    const lease = leases.find((each) => each?.id === id);
    return lease ?? (await this.computer()).getSession(id, this.#hired.get(id)?.token);
  }

  shownPages(id: string): ShownPages {
    const pages = this.#shownPages.get(id) ?? new ShownPages();
    this.#shownPages.delete(id);
    this.#shownPages.set(id, pages);
    const [oldest = ''] = this.#shownPages.keys();
    if (this.#shownPages.size > MAX_SHOWN_PAGES) this.#shownPages.delete(oldest);
    return pages;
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
    await Promise.allSettled(this.#hiring);
    await Promise.all([...this.#leases.keys()].map((roomId) => this.release(roomId)));
    await Promise.allSettled([...this.#hired.values()].map((session) => session[Symbol.asyncDispose]()));
  }

  async #findLease(roomId: string): Promise<LeaseHandle | undefined> {
    return this.#leases.get(roomId)?.catch(ignoreError('joining a queue'));
  }

  async #hire(request: HireInput, payment?: HostPayment): Promise<StartedSession> {
    const session = payment
      ? await this.#hirePaidByHost(request, payment)
      : await (await this.computer()).startSession(request);
    this.#hired.set(session.id, session);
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
    const response = await send(input, { ...init, headers });
    const settlement = response.headers.get('Payment-Response');
    if (payment && settlement) payment.settlement = parseJson(Buffer.from(settlement, 'base64').toString());
    return response;
  };
  return { url, apiKey, fetch: withPayment };
}
