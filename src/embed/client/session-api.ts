import { messageOf } from '../../base/errors.ts';
import { Connection, type RequestOptions } from '../../sdk/connection.ts';
import { ApiError, isClientError } from '../../sdk/errors.ts';
import type { SessionInfo } from '../../sdk/session.ts';

export interface SessionAddress {
  /** The server's origin. */
  server: string;
  sessionId: string;
  /** Without one, the session must be public, or the page the server's own and signed in. */
  token?: string;
  /** A control link's ticket, in place of a token. It works once: `redeemTicket` also survives a reload. */
  ticket?: string;
}

export interface Size {
  width: number;
  height: number;
}

/** What `GET /api/sessions/:id` answers. */
export type ViewedSession = SessionInfo;

export interface Problem {
  code: string;
  message: string;
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ApiError) return { code: error.code, message: error.message };
  return { code: 'internal', message: messageOf(error) };
}

/** An answer that asking again would not change. */
export function isRefusal(error: unknown): boolean {
  return isClientError(error) && error.code !== 'unreachable';
}

/** One session's routes, with one credential. */
export class SessionApi {
  address: SessionAddress;
  connection: Connection;
  readonly path: string;

  constructor(address: SessionAddress) {
    this.address = address;
    this.connection = new Connection(address.server, address.token || undefined);
    this.path = `/api/sessions/${encodeURIComponent(address.sessionId)}`;
  }

  /** Call it before the first request. */
  async redeem(): Promise<void> {
    const { ticket } = this.address;
    if (!ticket || this.address.token) return;
    const { token } = await this.connection.json<{ token: string }>('POST', '/api/tickets', { json: { ticket } });
    this.address = { ...this.address, token };
    this.connection = this.connection.as(token);
  }

  async instruct(instruction: string): Promise<void> {
    await this.json('POST', '/instructions', { json: { instruction } });
  }

  url(route: string): string {
    return this.connection.url + this.path + route;
  }

  json<Answer>(method: string, route: string, options?: RequestOptions): Promise<Answer> {
    return this.connection.json(method, this.path + route, options);
  }

  /** One attempt, with the body left unread. */
  open(method: string, route: string, options?: RequestOptions): Promise<Response> {
    return this.connection.send(method, this.path + route, (response) => response, { attempts: 1, ...options });
  }

  /** A token that may stand in a URL: '' where none is needed, and undefined where none can be had. */
  async fetchUrlToken(session: ViewedSession, ttlS: number, signal?: AbortSignal): Promise<string | undefined> {
    const { token } = this.address;
    if (session.visibility === 'public') return '';
    if (session.access === 'own') {
      const json = { scopes: ['watch'], ttlS };
      return (await this.json<{ token: string }>('POST', '/tokens', { json, signal })).token;
    }
    // A read-only API key has the same access as a watch token, and opens much more.
    return session.access === 'watch' && token?.startsWith('ac_token_') ? token : undefined;
  }
}
