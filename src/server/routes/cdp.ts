import { randomBytes } from 'node:crypto';
import type { Context } from 'hono';
import { z } from 'zod';
import type { Credential } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { onHangUp, requireHandshake } from '../../base/http/upgrade.ts';
import { IsoTime } from '../../protocol/fields.ts';
import { requireNoSecrets } from '../../runtime/browser/bridge/bridge.ts';
import type { OpenSession } from '../../sessions/open-session.ts';
import { authenticate } from '../http/access.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { LeaseId, noLeases } from './driving.ts';

const TICKET_TTL_MS = 60_000;
const MAX_TICKETS_PER_SESSION = 100;

interface Ticket {
  sessionId: string;
  /** A ticket stands for the credential that asked for it, and is revoked with it. */
  credential: Credential;
  drop(): void;
}

export function cdpRoutes(services: Services): Route[] {
  const { sessions, rooms, credentials, url } = services;
  // In memory, because only the server that runs a session gives live access to it.
  const tickets = new Map<string, Ticket>();

  function issueTicket(sessionId: string, credential: Credential): string {
    if ([...tickets.values()].filter((each) => each.sessionId === sessionId).length >= MAX_TICKETS_PER_SESSION) {
      const message = `${MAX_TICKETS_PER_SESSION} CDP tickets of this session are unused. Use one, or let them expire.`;
      throw new AgentComputerError('rate_limited', message, { retryAfterS: TICKET_TTL_MS / 1000 });
    }
    const secret = `ac_cdp_${randomBytes(24).toString('base64url')}`;
    const drop = (): void => {
      tickets.delete(secret);
      clearTimeout(expiry);
      stopWatching();
    };
    const expiry = setTimeout(drop, TICKET_TTL_MS).unref();
    const stopWatching = credentials.onRevokedOrExpired(credential, drop);
    tickets.set(secret, { sessionId, credential, drop });
    return secret;
  }

  /** Never the cookie, which a browser would add to any site's WebSocket. */
  async function byHeaderOrTicket(c: Context): Promise<Credential | undefined> {
    if (c.req.header('authorization') !== undefined) return authenticate(c, services);
    const secret = c.req.query('ticket');
    if (secret === undefined) return undefined;
    const ticket = tickets.get(secret);
    ticket?.drop();
    if (ticket && ticket.sessionId === c.req.param('id')) return ticket.credential;
    throw new AgentComputerError('unauthorized', 'This CDP ticket was used or has expired. Ask for a new one.');
  }

  /** In a room, a client with no lease waits in the queue for one, and holds it for as long as it stays connected. */
  async function leaseFor(c: Context, session: OpenSession, credential: Credential, id: string | undefined) {
    const { roomId } = session.record;
    if (!roomId && id !== undefined) throw noLeases();
    if (!roomId) return undefined;
    requireNoSecrets(session.hire.vault);
    const { leases } = await rooms.open(roomId);
    const { lease } = id === undefined ? leases.join(session, credential) : leases.require(id, credential);
    if (id === undefined) onHangUp(c, lease.release);
    await lease.granted();
    return lease;
  }

  return [
    route(
      {
        method: 'get',
        path: '/api/sessions/:id/cdp',
        summary: 'A WebSocket that speaks the DevTools protocol, for Playwright and Puppeteer',
        access: 'own',
        admitsMembers: true,
        authenticate: byHeaderOrTicket,
        query: z.object({
          ticket: z.string().optional().describe('In place of the Authorization header'),
          lease: LeaseId,
        }),
        answers: { 101: null },
      },
      async ({ c, record, credential, query }) => {
        const session = sessions.requireOpen(record.id);
        const caller = session.requireLive().control.caller({ kind: 'caller', id: credential.id });
        if (!caller.connectCdp) throw new AgentComputerError('invalid_request', 'This computer has no CDP endpoint.');
        const handshake = requireHandshake(c);
        const { connectCdp } = (await leaseFor(c, session, credential, query.lease)) ?? caller;
        const lapsed = new AbortController();
        const lapse = (): void => lapsed.abort(new Error('The credential was revoked, or has expired.'));
        const accept = () =>
          handshake()
            ?.on('message', () => session.touch())
            .on('close', credentials.onRevokedOrExpired(credential, lapse));
        connectCdp?.(accept, AbortSignal.any([session.signal, lapsed.signal]));
        return c.body(null, 204);
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/cdp-tickets',
        summary: 'Make a CDP URL that works once, within a minute, with no header',
        access: 'own',
        admitsMembers: true,
        query: z.object({ lease: LeaseId }),
        answers: { 201: z.object({ cdpUrl: z.string(), expiresAt: IsoTime }) },
      },
      ({ c, record, credential, query: { lease } }) => {
        requireNoSecrets(sessions.requireOpen(record.id).hire.vault);
        const search = new URLSearchParams({ ticket: issueTicket(record.id, credential), ...(lease && { lease }) });
        const path = `/api/sessions/${record.id}/cdp?${search}`;
        const expiresAt = new Date(Date.now() + TICKET_TTL_MS);
        return c.json({ cdpUrl: url.replace(/^http/, 'ws') + path, expiresAt }, 201);
      },
    ),
  ];
}
