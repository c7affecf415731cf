import type { Account } from '../protocol/account.ts';
import type { AgentListing } from '../protocol/agent.ts';
import type { Answers } from '../protocol/api/index.ts';
import type { GivenFile } from '../protocol/given-file.ts';
import type { HireInput as HireJson } from '../protocol/hire.ts';
import type { Job, JobInput, SavedJob } from '../protocol/job.ts';
import type { OwnWallet } from '../protocol/money.ts';
import type { ProfileListing } from '../protocol/profile.ts';
import type { RoomInput, RoomListing } from '../protocol/room.ts';
import type { BatchInput as BatchJson } from '../protocol/row-batch.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import type { HiredSession, Outcome, Session } from '../protocol/session.ts';
import type { SecretListing, StoredSecret } from '../protocol/stored-secret.ts';
import type { Jwks } from '../verify/jws.ts';
import { BatchHandle } from './batch.ts';
import type { CappedHiring } from './capped-hiring.ts';
import type { ClientOptions, StartOptions } from './client-options.ts';
import { type CallOptions, Connection, readJson } from './connection.ts';
import { parseMicros } from './dollars.ts';
import { ApiError, throwChallenges } from './errors.ts';
import type { NewFile } from './folder.ts';
import { toGivenFile } from './given-file.ts';
import { JobHandle } from './job.ts';
import { RoomHandle } from './room.ts';
import { SessionHandle } from './session.ts';

export type HireInput = Omit<HireJson, 'files'> & { files?: (NewFile | GivenFile)[] | undefined };

export type BatchInput = Omit<BatchJson, 'files' | 'rows'> &
  Pick<HireInput, 'files'> & { rows: BatchJson['rows'] | (NewFile & { sheet?: string | undefined }) };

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
  readonly #loadCappedHiring: (() => Promise<CappedHiring>) | undefined;
  readonly #hasKey: boolean;
  #cappedHiring: Promise<CappedHiring> | undefined;

  constructor(options: ClientOptions = {}) {
    const { url = 'http://127.0.0.1:4020', apiKey, x402Client, payingFetch, maxTotalUsd } = options;
    this.connection = new Connection(url, apiKey, throwChallenges(options.fetch));
    this.#hasKey = apiKey !== undefined;
    if (maxTotalUsd !== undefined) {
      const cap = parseMicros('maxTotalUsd', maxTotalUsd);
      this.#loadCappedHiring = async () =>
        new (await import('./capped-hiring.ts')).CappedHiring(this.connection, cap, options);
    } else if (x402Client || payingFetch) {
      throw new ApiError({ code: 'invalid_request', message: 'Paying needs maxTotalUsd: the most to pay in all.' });
    }
  }

  async startSession(request: HireInput = {}, options?: StartOptions): Promise<StartedSession> {
    if (request.roomId) this.#requireNoBudget();
    const json = { ...request, files: request.files && (await Promise.all(request.files.map(toGivenFile))) };
    const capped = await this.#getCappedHiring();
    const hired = capped
      ? await capped.hire(json, options)
      : await this.connection.call('POST /api/sessions', { ...options, json });

    const { id, token, watchToken, streamUrl, watchUrl, controlUrl } = hired;
    const credentials = { token, watchToken, streamUrl, watchUrl, controlUrl };
    const session = Object.assign(this.getSession(id, token), credentials);
    // A room's computer is not a member's to stop.
    if (request.roomId) session[Symbol.asyncDispose] = async () => {};
    return session;
  }

  /** `token` is needed unless this client's key hired it. Nothing is asked of the server until the first call. */
  getSession(id: string, token?: string): SessionHandle {
    const connection = this.connection.as(token);
    return new SessionHandle(connection, id, undefined, async (wanted, options) => {
      const capped = await this.#getCappedHiring();
      const json = { maxSpendUsd: capped ? await capped.makeRoomForCap(id, wanted) : wanted };
      // A session's token cannot spend its account's money, so this client's key is used if it has one.
      return (this.#hasKey ? this.connection : connection).call('PUT /api/sessions/:id/cap', { ...options, id, json });
    });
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

  wallet(options?: CallOptions): Promise<OwnWallet> {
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

  #getCappedHiring(): Promise<CappedHiring> | undefined {
    this.#cappedHiring ??= this.#loadCappedHiring?.();
    return this.#cappedHiring;
  }

  /** A room, a batch or a job hires its computers by itself, out of this client's sight. */
  #requireNoBudget(): void {
    const message =
      "maxTotalUsd cannot cap a room, a batch or a job. Leave it out, and use maxSpendUsd and the wallet's caps.";
    if (this.#loadCappedHiring) throw new ApiError({ code: 'invalid_request', message });
  }
}
