import { randomBytes } from 'node:crypto';
import { AgentComputerError } from '../base/errors.ts';
import type { KnownCaller } from './caller.ts';
import type { Credentials } from './credentials.ts';

const TTL_MS = 60_000;
const MAX_PER_SESSION = 100;

/**
 * Single-use secrets for CDP clients that cannot send a header. A ticket stands for the caller who asked for it, and is
 * revoked with their credential. Tickets are kept in memory, because only the node that runs a session can take them.
 */
export class CdpTickets {
  readonly #credentials: Credentials;
  readonly #tickets = new Map<string, { sessionId: string; caller: KnownCaller; drop(): void }>();

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  issue(sessionId: string, caller: KnownCaller): { ticket: string; expiresAt: string } {
    if ([...this.#tickets.values()].filter((each) => each.sessionId === sessionId).length >= MAX_PER_SESSION) {
      const message = `${MAX_PER_SESSION} CDP tickets of this session are unused. Use one, or let them expire.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: TTL_MS / 1000 });
    }
    const ticket = `ac_cdp_${randomBytes(24).toString('base64url')}`;
    const drop = (): void => {
      this.#tickets.delete(ticket);
      clearTimeout(expiry);
      stopWatching();
    };
    const expiry = setTimeout(drop, TTL_MS).unref();
    const stopWatching = this.#credentials.onRevokedOrExpired(caller.credential, drop);
    this.#tickets.set(ticket, { sessionId, caller, drop });
    return { ticket, expiresAt: new Date(Date.now() + TTL_MS).toISOString() };
  }

  redeem(ticket: string, sessionId: string | undefined): KnownCaller {
    const found = this.#tickets.get(ticket);
    found?.drop();
    if (found && found.sessionId === sessionId) return found.caller;
    throw new AgentComputerError('unauthorized', 'This CDP ticket was used or has expired. Ask for a new one.');
  }
}
