import type { Context } from 'hono';
import { getCookie } from 'hono/cookie';
import { type Credential, SESSION_RIGHTS, type SessionRight } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { KeyScope } from '../../protocol/account.ts';
import type { SessionAcl, SessionRecord } from '../../sessions/records.ts';
import { refuseBannedCaller } from './ban-check.ts';
import type { Services } from './services.ts';

/** Cookies ignore ports, so the name keeps two servers on one machine apart. */
export function cookieName(url: string): string {
  const { protocol, port } = new URL(url);
  return protocol === 'https:' ? '__Host-agent-computer' : `agent-computer-${port || 80}`;
}

/** Who is asking, unless they are banned. */
export async function authenticate(c: Context, services: Services): Promise<Credential | undefined> {
  const credential = await identify(c, services);
  await refuseBannedCaller(c, services, credential);
  return credential;
}

/** By the Authorization header, else a watch token in the URL, else the site's cookie. */
async function identify(c: Context, { credentials, url }: Services): Promise<Credential | undefined> {
  const header = c.req.header('authorization');
  if (header !== undefined) return credentialOf(/^bearer +(\S+)$/i.exec(header)?.[1], { credentials });
  const token = c.req.query('token');
  if (token) {
    const credential = await credentials.find(token);
    if (credential && isWatchToken(credential)) return credential;
    refuse('Only a valid watch token may stand in a URL. Send any other in the Authorization header.');
  }
  const cookie = getCookie(c, cookieName(url));
  if (!cookie) return undefined;
  requireOwnOrigin(c, url);
  return credentials.find(cookie);
}

export async function credentialOf(
  secret: string | undefined,
  { credentials }: Pick<Services, 'credentials'>,
): Promise<Credential> {
  return (
    (secret && (await credentials.find(secret))) || refuse('This API key or token is unknown, expired or revoked.')
  );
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

export function requireAccount(credential: Credential | undefined): asserts credential is Credential {
  if (credential?.account) return;
  if (credential) throw new AgentComputerError('forbidden', "This needs an account's API key, not a session's token.");
  refuse('Sign in, or send an API key as "Authorization: Bearer KEY".');
}

export function requireScope({ scopes }: Credential, scope: KeyScope): void {
  if (!scopes.includes(scope))
    throw new AgentComputerError('forbidden', `This needs an API key with the scope "${scope}".`);
}

/** For whatever leads to a sign-in, which has every scope and outlasts a key that expires. */
export function requireFullAccess(credential: Credential): void {
  for (const scope of KeyScope.options) requireScope(credential, scope);
  if (credential.kind !== 'key' || !credential.expiresAt) return;
  throw new AgentComputerError('forbidden', 'This needs a sign-in, or an API key that does not expire.');
}

export function rightOn(record: SessionAcl, credential: Credential | undefined): SessionRight | undefined {
  if (isMemberOn(record, credential)) return 'watch';
  const own =
    credential?.sessionId === record.id ? rightOfToken(credential) : credential && rightOfAccount(record, credential);
  return own ?? (record.visibility === 'public' ? 'watch' : undefined);
}

/** For a viewer's open connection: calls back when the credential ends, or the session that it saw as public is hidden. */
export function onAccessLost(
  { credentials, sessions }: Pick<Services, 'credentials' | 'sessions'>,
  record: SessionAcl,
  credential: Credential | undefined,
  cutOff: () => void,
): () => void {
  const needsPublic = !rightOn({ ...record, visibility: 'private' }, credential);
  const stops = [
    credential && credentials.onRevokedOrExpired(credential, cutOff),
    needsPublic ? sessions.publicViewers.onUnpublished(record.id, cutOff) : undefined,
  ];
  return () => {
    for (const stop of stops) stop?.();
  };
}

/** A member of a room may watch its computers, and use the routes that admit members. */
export function isMemberOn({ id, roomId }: SessionAcl, credential: Credential | undefined): boolean {
  return Boolean(roomId) && credential?.roomId === roomId && (credential?.sessionId ?? id) === id;
}

function rightOfAccount(record: SessionAcl, { account, agentId, scopes }: Credential): SessionRight | undefined {
  if (!account || (agentId && agentId !== record.hirerAgentId)) return undefined;
  const hasPaid = record.payer !== null && account.wallets.includes(record.payer);
  // Paying for another account's session does not open its files or its logins.
  const isHirer = record.accountId === null ? hasPaid : record.accountId === account.id;
  if (isHirer && scopes.includes('hire')) return 'own';
  return (isHirer || hasPaid) && scopes.includes('read') ? 'watch' : undefined;
}

/** A stranger is told the same about a private session as about one that does not exist. */
export function requireRight(
  record: SessionRecord | undefined,
  credential: Credential | undefined,
  needed: SessionRight,
): SessionRecord {
  const right = record && rightOn(record, credential);
  if (!record || !right)
    throw new AgentComputerError('not_found', 'There is no such session, or it is not yours to see.');
  if (SESSION_RIGHTS.indexOf(right) >= SESSION_RIGHTS.indexOf(needed)) return record;
  if (isMemberOn(record, credential)) {
    const message = "This computer is the room's, so only its owner may do this. It ends by itself when idle.";
    throw new AgentComputerError('forbidden', message);
  }
  const wanted = needed === 'own' ? "the hirer's API key or the session's token" : 'a token with the scope "control"';
  throw new AgentComputerError('forbidden', `You may ${right} this session, but this needs ${wanted}.`);
}

export function isWatchToken(credential: Credential): boolean {
  return Boolean(credential.sessionId) && rightOfToken(credential) === 'watch';
}

function rightOfToken({ scopes }: Credential): SessionRight | undefined {
  return SESSION_RIGHTS.findLast((right) => scopes.includes(right));
}

function refuse(message: string): never {
  throw new AgentComputerError('unauthorized', message);
}
