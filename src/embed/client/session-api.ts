import { messageOf } from '../../base/errors.ts';
import type { SessionInfo } from '../../protocol/api/sessions.ts';
import { Connection, leaveUnread, type RequestOptions } from '../../sdk/connection.ts';
import { ApiError, isClientError } from '../../sdk/errors.ts';

export interface SessionAddress {
  server: string;
  sessionId: string;
  /** With no token, the session must be public, or the visitor signed in on the server's own page. */
  token?: string;
  /** A control link's ticket may stand in for a token, once. Use `redeemTicket` to survive a reload. */
  ticket?: string;
}

type SessionRoute = `GET /api/sessions/:id/${'video' | 'recording' | 'bundle'}` | 'POST /api/sessions/:id/whep';

export interface Problem {
  code: string;
  message: string;
}

export function problemOf(error: unknown, otherCode = 'internal'): Problem {
  if (error instanceof ApiError) return { code: error.code, message: error.message };
  return { code: otherCode, message: messageOf(error) };
}

/** Says whether the server gave an answer that asking again would not change. */
export function isRefusal(error: unknown): boolean {
  return isClientError(error) && error.code !== 'unreachable';
}

/** Holds one session's address and credential, and makes the calls that several parts of the viewer share. */
export class SessionApi {
  address: SessionAddress;
  connection: Connection<'id'>;

  constructor(address: SessionAddress) {
    this.address = address;
    this.connection = new Connection(address.server, address.token).about(address.sessionId);
  }

  /** Exchanges the ticket, if there is one, for a token. Call it before the first request. */
  async redeem(): Promise<void> {
    const { ticket } = this.address;
    if (!ticket || this.address.token) return;
    const { token } = await this.connection.call('POST /api/tickets', { json: { ticket } });
    this.address = { ...this.address, token };
    this.connection = this.connection.as(token);
  }

  async instruct(instruction: string): Promise<void> {
    await this.connection.call('POST /api/sessions/:id/instructions', { json: { instruction } });
  }

  url(route: string): string {
    return `${this.connection.url}/api/sessions/${encodeURIComponent(this.address.sessionId)}${route}`;
  }

  /** Makes one attempt, and leaves the body unread. */
  open(name: SessionRoute, input?: Omit<RequestOptions, 'json'>): Promise<Response> {
    return this.connection.read(name, leaveUnread, { attempts: 1, ...input });
  }

  /** Returns a token that may stand in a URL, or '' where none is needed, or undefined where none can be had. */
  async fetchUrlToken(
    session: SessionInfo,
    name: string,
    ttlS: number,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    const { token } = this.address;
    if (session.visibility === 'public') return '';
    if (session.access === 'own') {
      return (await this.connection.call('POST /api/sessions/:id/tokens', { json: { name, ttlS }, signal })).token;
    }
    // A read-only API key has the same access as a watch token, and opens much more.
    return session.access === 'watch' && token?.startsWith('ac_token_') ? token : undefined;
  }
}
