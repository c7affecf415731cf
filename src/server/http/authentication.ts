import type { Context } from 'hono';
import { getCookie } from 'hono/cookie';
import { getAccount } from '../../accounts/accounts.ts';
import { ANONYMOUS, type Caller, isOperator, isWatchToken, type KnownCaller } from '../../accounts/caller.ts';
import type { Credentials } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Arrival } from '../../cluster/cluster.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import type { RouteSpec } from '../../protocol/api/route-spec.ts';
import type { Services } from './services.ts';

/** Cookies ignore ports, so the name keeps two servers on one machine apart. */
export function cookieName(url: string): string {
  const { protocol, port } = new URL(url);
  return protocol === 'https:' ? '__Host-agent-computer' : `agent-computer-${port || 80}`;
}

/** Identifies the caller, refuses a banned one, and counts the request against their rate limit. */
export async function admitCaller(
  c: Context,
  spec: RouteSpec,
  { address, isCounted }: Arrival,
  services: Services,
): Promise<Caller> {
  if (spec.authentication === 'probe') return ANONYMOUS;
  const { countRequest } = services.rateLimits;
  let caller = ANONYMOUS;
  try {
    const isProvedLater = spec.authentication === 'first-message' || spec.authentication === 'oauth-client';
    if (!isProvedLater) caller = await authenticate(c, services, spec);
  } catch (error) {
    await countRequest({ kind: 'address', id: address });
    throw error;
  }
  // The operator is not limited, and neither are the tokens that drive a session.
  if (isCounted || isOperator(caller)) return caller;
  if (caller.account) await countRequest({ kind: 'account', id: caller.account.id });
  else if (caller.kind === 'anonymous' || isWatchToken(caller)) await countRequest({ kind: 'address', id: address });
  return caller;
}

/** Identifies the caller, and refuses a banned one. */
export async function authenticate(c: Context, services: Services, spec?: RouteSpec): Promise<Caller> {
  const { db, rooms, router } = services;
  const caller = await identify(c, services, spec);
  // A session's token opens nothing but that session, which a ban on its hirer ends.
  if (spec?.admitsBanned || caller.kind === 'session') return caller;
  // A member's token spends the money of the room's owner.
  const room = caller.kind === 'member' && (await rooms.find(caller.roomId));
  const account = room ? await getAccount(db, room.accountId) : caller.account;
  await requireNotBanned(db, { account, address: router.readArrival(c).address });
  return caller;
}

/** Returns the request's bearer secret or, for an OAuth access token, the API key that it stands for. */
export async function readKeyOrOauthToken(c: Context, { oauthTokens }: Services): Promise<string | undefined> {
  const secret = readBearer(c);
  return (secret && (await oauthTokens.find('access', secret))?.key.secret) ?? secret;
}

const readBearer = (c: Context): string | undefined =>
  /^bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];

async function identify(c: Context, services: Services, spec?: RouteSpec): Promise<Caller> {
  const { credentials, cdpTickets, url } = services;
  if (c.req.header('authorization') !== undefined) {
    const takesOauth = spec?.authentication === 'key-or-oauth-token';
    return requireCaller(credentials, takesOauth ? await readKeyOrOauthToken(c, services) : readBearer(c));
  }
  // The cookie does not count here, because a browser would add it to any site's WebSocket.
  if (spec?.authentication === 'header-or-cdp-ticket') {
    const ticket = c.req.query('ticket');
    return ticket === undefined ? ANONYMOUS : cdpTickets.redeem(ticket, c.req.param('id'));
  }
  const token = c.req.query('token');
  if (token) {
    const caller = await credentials.findCaller(token);
    if (caller && isWatchToken(caller)) return caller;
    const message = 'Only a valid watch token may stand in a URL. Send any other in the Authorization header.';
    throw new AgentComputerError('unauthorized', message);
  }
  const cookie = getCookie(c, cookieName(url));
  if (!cookie) return ANONYMOUS;
  requireOwnOrigin(c, url);
  return (await credentials.findCaller(cookie)) ?? ANONYMOUS;
}

export async function requireCaller(credentials: Credentials, secret: string | undefined): Promise<KnownCaller> {
  const caller = secret && (await credentials.findCaller(secret));
  if (caller) return caller;
  throw new AgentComputerError('unauthorized', 'This API key or token is unknown, expired or revoked.');
}

/** SameSite does not tell ports or subdomains apart, so the request's origin is checked too. */
function requireOwnOrigin(c: Context, url: string): void {
  const origin = c.req.header('origin');
  const isRead = ['GET', 'HEAD'].includes(c.req.method);
  const isOwn = origin
    ? origin === url || origin === new URL(c.req.url).origin
    : isRead && ['same-origin', 'none'].includes(c.req.header('sec-fetch-site') ?? 'none');
  if (isOwn) return;
  throw new AgentComputerError('forbidden', "The sign-in cookie works only from this server's own pages. Use a token.");
}
