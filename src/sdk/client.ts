import type { AgentListing } from '../protocol/agent.ts';
import type { HireInput } from '../protocol/hire.ts';
import type { LedgerReport, WalletView } from '../protocol/money.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import type { HiredSession, Session } from '../protocol/session.ts';
import type { Jwks } from '../verify/jws.ts';
import { type CallOptions, Connection } from './connection.ts';
import { SessionHandle } from './session.ts';

export interface ClientOptions {
  url: string;
  /** An account's API key, or a session's token. On the server's own pages the cookie serves. */
  apiKey?: string;
  fetch?: typeof fetch;
}

export type StartedSession = SessionHandle &
  Pick<HiredSession, 'token' | 'watchToken' | 'streamUrl' | 'watchUrl' | 'controlUrl'>;

/**
 * @example
 * const computer = new AgentComputer({ url, apiKey });
 * const session = await computer.startSession({ task: 'Find the price of a kettle' });
 */
export class AgentComputer {
  readonly #connection: Connection;

  constructor({ url, apiKey, fetch }: ClientOptions) {
    this.#connection = new Connection(url, apiKey, fetch);
  }

  async startSession(request: HireInput = {}, options?: CallOptions): Promise<StartedSession> {
    const hired = await this.#connection.json<HiredSession>('POST', '/api/sessions', { ...options, json: request });
    const { id, token, watchToken, streamUrl, watchUrl, controlUrl } = hired;
    const session = new SessionHandle(this.#connection.as(token), id);
    return Object.assign(session, { token, watchToken, streamUrl, watchUrl, controlUrl });
  }

  /** Any other JSON route of `/openapi.json`. */
  async request<Answer>(method: string, path: string, json?: unknown, options?: CallOptions): Promise<Answer> {
    const response = await this.#connection.send(method, path, { ...options, json });
    return response.status === 204 ? (undefined as Answer) : response.json();
  }

  getSession(id: string): SessionHandle {
    return new SessionHandle(this.#connection, id);
  }

  /** Opens the session of a control link. The ticket works once, so keep the token. */
  async redeemTicket(ticket: string, options?: CallOptions): Promise<string> {
    return (await this.#connection.json<{ token: string }>('POST', '/api/tickets', { ...options, json: { ticket } }))
      .token;
  }

  listSessions({
    signal,
    ...query
  }: { status?: Session['status']; cursor?: string; limit?: number } & CallOptions = {}): Promise<{
    sessions: Session[];
    next?: string;
  }> {
    return this.#connection.json('GET', '/api/sessions', { query, signal });
  }

  async listAgents(options?: CallOptions): Promise<AgentListing[]> {
    return (await this.#connection.json<{ agents: AgentListing[] }>('GET', '/api/agents', options)).agents;
  }

  /** The account that this client speaks for, or null. */
  async whoAmI(options?: CallOptions): Promise<{ id: string } | null> {
    return (await this.#connection.json<{ account: { id: string } | null }>('GET', '/api/me', options)).account;
  }

  wallet(options?: CallOptions): Promise<WalletView> {
    return this.#connection.json('GET', '/api/wallet', options);
  }

  /** Reconciles the server's books with the chains. Needs the operator's key. */
  checkLedger(options?: CallOptions): Promise<LedgerReport> {
    return this.#connection.json('GET', '/api/ledger/check', options);
  }

  serverInfo(options?: CallOptions): Promise<ServerInfo> {
    return this.#connection.json('GET', '/api/server', options);
  }

  /** The keys that this server signs receipts with. */
  jwks(options?: CallOptions): Promise<Jwks> {
    return this.#connection.json('GET', '/.well-known/jwks.json', options);
  }

  /** A single-use link that signs this account in to the site. */
  async signInLink(options?: CallOptions): Promise<string> {
    return (await this.#connection.json<{ url: string }>('POST', '/api/sign-in-links', options)).url;
  }
}
