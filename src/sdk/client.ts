import { toDecimal } from '../base/amounts.ts';
import type { Account } from '../protocol/account.ts';
import type { AgentListing } from '../protocol/agent.ts';
import type { Answers } from '../protocol/api/index.ts';
import { DEFAULT_AGENT_ID, HIRE_DEFAULTS } from '../protocol/defaults.ts';
import type { GivenFile } from '../protocol/given-file.ts';
import type { HireInput as HireJson } from '../protocol/hire.ts';
import type { Job, JobInput, SavedJob } from '../protocol/job.ts';
import type { WalletView } from '../protocol/money.ts';
import type { ProfileListing } from '../protocol/profile.ts';
import type { RoomInput, RoomListing } from '../protocol/room.ts';
import type { BatchInput as BatchJson } from '../protocol/row-batch.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import type { HiredSession, Outcome, Session } from '../protocol/session.ts';
import type { SecretListing, StoredSecret } from '../protocol/stored-secret.ts';
import type { Jwks } from '../verify/jws.ts';
import { BatchHandle } from './batch.ts';
import { Budget, parseMicros, type Share } from './budget.ts';
import { type CallOptions, Connection, readJson } from './connection.ts';
import { ApiError } from './errors.ts';
import type { NewFile } from './folder.ts';
import { toGivenFile } from './given-file.ts';
import { JobHandle } from './job.ts';
import { RoomHandle } from './room.ts';
import { SessionHandle } from './session.ts';

export type HireInput = Omit<HireJson, 'files'> & { files?: (NewFile | GivenFile)[] | undefined };

export type BatchInput = Omit<BatchJson, 'files' | 'rows'> &
  Pick<HireInput, 'files'> & { rows: BatchJson['rows'] | (NewFile & { sheet?: string | undefined }) };

export interface ClientOptions {
  /** The default is `http://127.0.0.1:4020`. */
  url?: string;
  /** Give an account's API key or a session's token. On the server's own pages the cookie is enough. */
  apiKey?: string;
  /** This fetch pays x402 challenges, as that of `@x402/fetch` does. It pays each minute as it falls due. */
  payingFetch?: typeof fetch;
  /** All of this client's sessions together may cost at most this much. `payingFetch` needs it. */
  maxTotalUsd?: string | number;
  /** This is told why a later minute was not paid. The session then ends with `endReason: "budget"`. */
  onPaymentError?: (error: unknown) => void;
  fetch?: typeof fetch;
}

export interface StartOptions extends CallOptions {
  /** The key is random by default. Keep your own to repeat a hire safely from another process. */
  idempotencyKey?: string;
}

export type StartedSession = SessionHandle &
  Pick<HiredSession, 'token' | 'watchToken' | 'streamUrl' | 'watchUrl' | 'controlUrl'>;

type SessionFilter = { status?: Session['status']; outcome?: Outcome; cursor?: string; limit?: number } & CallOptions;

/**
 * @example
 * const computer = new AgentComputer({ url, apiKey });
 * const session = await computer.startSession({ task: 'Find the price of a kettle' });
 */
export class AgentComputer {
  /** @internal */
  readonly connection: Connection;
  readonly #options: ClientOptions;
  readonly #budget: Budget | undefined;

  constructor(options: ClientOptions = {}) {
    const { url = 'http://127.0.0.1:4020', apiKey, payingFetch, maxTotalUsd } = options;
    if (payingFetch && maxTotalUsd === undefined) {
      throw new ApiError({
        code: 'invalid_request',
        message: 'payingFetch needs maxTotalUsd: the most that it may pay in all.',
      });
    }
    this.#options = options;
    this.connection = new Connection(url, apiKey, options.fetch);
    this.#budget = maxTotalUsd === undefined ? undefined : new Budget(maxTotalUsd);
  }

  async startSession(request: HireInput = {}, options?: StartOptions): Promise<StartedSession> {
    const files = request.files && (await Promise.all(request.files.map(toGivenFile)));
    const share = await this.#shareFor(request, options);
    const payingFetch = request.payWith === 'wallet' ? undefined : this.#options.payingFetch;
    const terms = share && {
      maxSpendUsd: toDecimal(share.price * BigInt(share.minutes)),
      payWith: payingFetch ? 'x402' : request.payWith,
    };
    const call = { ...options, json: { ...request, files, ...terms }, fetch: share && payingFetch };
    const hired = await this.connection.call('POST /api/sessions', call).catch((error) => {
      // With no clear refusal the hire may have gone through, so its share stays taken.
      const isUnclear =
        options?.signal?.aborted || ['unreachable', 'internal', 'chain_unavailable'].includes(error?.code);
      if (share && !isUnclear) share.minutes = 0;
      throw error;
    });

    const { id, token, watchToken, streamUrl, watchUrl, controlUrl } = hired;
    const connection = this.connection.as(token);
    const credentials = { token, watchToken, streamUrl, watchUrl, controlUrl };
    const session = Object.assign(new SessionHandle(connection, id), credentials);
    // A room's computer is not a member's to stop.
    if (request.roomId) session[Symbol.asyncDispose] = async () => {};
    const prepaid = request.prepayMinutes ?? HIRE_DEFAULTS.prepayMinutes;
    if (share) share.paidMinutes = () => paidMinutesOf(session, prepaid);
    if (share && payingFetch) {
      const unpaid = share.minutes - prepaid;
      this.#payAsDue(session, connection, unpaid).catch((error) => this.#options.onPaymentError?.(error));
    }
    return session;
  }

  /** `token` is needed unless this client's key hired it. Nothing is asked of the server until the first call. */
  getSession(id: string, token?: string): SessionHandle {
    return new SessionHandle(this.connection.as(token), id);
  }

  listSessions({ signal, ...query }: SessionFilter = {}): Promise<Answers['GET /api/sessions']> {
    return this.connection.call('GET /api/sessions', { query, signal });
  }

  /** A room's computers are paid from the account's managed wallet. */
  async createRoom(json: RoomInput = {}, options?: StartOptions): Promise<RoomHandle> {
    this.#requireNoBudget();
    return this.getRoom((await this.connection.call('POST /api/rooms', { ...options, json })).id);
  }

  /** `token` is a member's, for a client whose key does not own the room. */
  getRoom(id: string, token?: string): RoomHandle {
    this.#requireNoBudget();
    return new RoomHandle(this.connection.as(token), id);
  }

  async listRooms(options?: CallOptions): Promise<RoomListing[]> {
    return (await this.connection.call('GET /api/rooms', options)).rooms;
  }

  /**
   * A batch's computers are paid from the account's managed wallet. `isNew` is false if `reuse` found an earlier one.
   *
   * @example await (await computer.startBatch({ playbook, rows: { name: 'orders.csv', content } })).wait();
   */
  async startBatch({ rows, files, ...request }: BatchInput, options?: StartOptions) {
    this.#requireNoBudget();
    const json = {
      ...request,
      rows: Array.isArray(rows) ? rows : { ...(await toGivenFile(rows)), sheet: rows.sheet },
      files: files && (await Promise.all(files.map(toGivenFile))),
    };
    const read = async (response: Response) =>
      Object.assign(this.getBatch((await response.json()).id), { isNew: response.status === 201 });
    return this.connection.read('POST /api/batches', read, { ...options, json });
  }

  getBatch(id: string): BatchHandle {
    return new BatchHandle(this.connection, id);
  }

  /** A job's runs are paid from the account's managed wallet. */
  async createJob(json: JobInput, options?: StartOptions): Promise<SavedJob> {
    this.#requireNoBudget();
    return this.connection.call('POST /api/jobs', { ...options, json });
  }

  getJob(idOrName: string): JobHandle {
    this.#requireNoBudget();
    return new JobHandle(this.connection, idOrName);
  }

  async listJobs(options?: CallOptions): Promise<Job[]> {
    return (await this.connection.call('GET /api/jobs', options)).jobs;
  }

  async listAgents(options?: CallOptions): Promise<AgentListing[]> {
    return (await this.connection.call('GET /api/agents', options)).agents;
  }

  /** The account's saved logins, with their sites. */
  async listProfiles(options?: CallOptions): Promise<ProfileListing[]> {
    return (await this.connection.call('GET /api/profiles', options)).profiles;
  }

  /** The account's stored secrets, without their values. */
  async listSecrets(options?: CallOptions): Promise<SecretListing[]> {
    return (await this.connection.call('GET /api/secrets', options)).secrets;
  }

  /** @example await computer.storeSecret('SHOP_PASSWORD', { value, domains: ['shop.example'] }); */
  async storeSecret(name: string, secret: StoredSecret, options?: CallOptions): Promise<void> {
    await this.connection.call('PUT /api/secrets/:name', { ...options, name, json: secret });
  }

  async deleteSecret(name: string, options?: CallOptions): Promise<void> {
    await this.connection.call('DELETE /api/secrets/:name', { ...options, name });
  }

  /** Returns the account that this client speaks for, or null. */
  async whoAmI(options?: CallOptions): Promise<Account | null> {
    return (await this.connection.call('GET /api/me', options)).account;
  }

  wallet(options?: CallOptions): Promise<WalletView> {
    return this.connection.call('GET /api/wallet', options);
  }

  serverInfo(options?: CallOptions): Promise<ServerInfo> {
    return this.connection.call('GET /api/server', options);
  }

  /** Returns the keys that this server signs receipts with. */
  jwks(options?: CallOptions): Promise<Jwks> {
    return this.connection.call('GET /.well-known/jwks.json', options);
  }

  /** Calls any other JSON route of `/openapi.json`. */
  request<Answer>(method: string, path: string, json?: unknown, options?: StartOptions): Promise<Answer> {
    return this.connection.send(method, path, readJson, { ...options, json });
  }

  /** A room, a batch or a job hires its computers by itself, out of this client's sight. */
  #requireNoBudget(): void {
    const message =
      "maxTotalUsd cannot cap a room, a batch or a job. Leave it out, and use maxSpendUsd and the wallet's caps.";
    if (this.#budget) throw new ApiError({ code: 'invalid_request', message });
  }

  /** Sets aside the most that a hire could cost. Returns undefined with no cap, or if the agent is free. */
  async #shareFor(request: HireInput, options?: CallOptions): Promise<Share | undefined> {
    if (request.roomId) this.#requireNoBudget();
    if (!this.#budget) return undefined;
    const { agentId = DEFAULT_AGENT_ID, tier = HIRE_DEFAULTS.tier, maxSpendUsd } = request;
    const { prepayMinutes = HIRE_DEFAULTS.prepayMinutes, maxDurationS = HIRE_DEFAULTS.maxDurationS } = request;
    const [agent, { minuteMs }] = await Promise.all([
      this.connection.call('GET /api/agents/:id', { ...options, id: agentId }),
      this.serverInfo(options),
    ]);
    const price = parseMicros('price', agent.prices[tier]?.usd ?? 0);
    if (price === 0n) return undefined;
    const byTime = Math.max(prepayMinutes, Math.ceil((maxDurationS * 1000) / minuteMs));
    const bySpend = maxSpendUsd === undefined ? byTime : Number(parseMicros('maxSpendUsd', maxSpendUsd) / price);
    if (bySpend < prepayMinutes) {
      throw new ApiError({
        code: 'session_cap_exceeded',
        message: `maxSpendUsd does not cover the first payment, at $${toDecimal(price)} a minute.`,
      });
    }
    return this.#budget.take(price, prepayMinutes, Math.min(byTime, bySpend));
  }

  /** Counts its own payments, so the cap holds whatever the server asks for. */
  async #payAsDue(session: SessionHandle, connection: Connection, minutes: number): Promise<void> {
    if (minutes <= 0) return;
    for await (const event of session.events()) {
      if (event.kind !== 'payment' || event.state !== 'due') continue;
      const input = { id: session.id, n: String(event.minute), fetch: this.#options.payingFetch };
      await connection.call('POST /api/sessions/:id/minutes/:n', input);
      if (--minutes === 0) return;
    }
  }
}

async function paidMinutesOf(session: SessionHandle, prepaid: number): Promise<number | undefined> {
  if (!(await session.info()).endedAt) return undefined;
  const { length } = (await session.receipt()).payments;
  return length && prepaid + length - 1;
}
