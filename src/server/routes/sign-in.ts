import type { Context } from 'hono';
import { deleteCookie, setCookie } from 'hono/cookie';
import { z } from 'zod';
import { getAccount } from '../../accounts/accounts.ts';
import { type Parent, parentOf } from '../../accounts/credentials.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import { Account, type KeyScope } from '../../protocol/account.ts';
import { TICKET_TTL_MS } from '../../sessions/control-links.ts';
import { cookieName, requireFullAccess } from '../http/access.ts';
import { addressOf } from '../http/ban-check.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

interface Terms {
  ttlS: number;
  /** Every one, unless given. */
  scopes?: KeyScope[];
  /** The key that made the sign-in link, if one did. */
  parent?: Parent | undefined;
}

const FULL: Terms = { ttlS: 30 * 86_400 };
export const TO_WITHDRAW: Terms = { ttlS: 3600, scopes: ['read', 'wallet'] };

type SignInServices = Pick<Services, 'credentials' | 'url'>;

export async function signInLink(
  { credentials, url }: SignInServices,
  accountId: string,
  parent?: Parent,
): Promise<string> {
  const ticket = await credentials.issue({ kind: 'ticket', for: { accountId }, parent, ttlMs: TICKET_TTL_MS });
  return `${url}/sign-in?ticket=${ticket.secret}`;
}

function cookieOptions(url: string) {
  return { httpOnly: true, sameSite: 'Strict', secure: url.startsWith('https:'), path: '/' } as const;
}

/** Returns the sign-in's secret and, given the request, sets it as the cookie. */
export async function signIn(
  { credentials, url }: SignInServices,
  accountId: string,
  c?: Context,
  { ttlS, scopes, parent }: Terms = FULL,
): Promise<string> {
  const cookie = await credentials.issue({ kind: 'cookie', for: { accountId }, scopes, parent, ttlMs: ttlS * 1000 });
  if (c) setCookie(c, cookieName(url), cookie.secret, { ...cookieOptions(url), maxAge: ttlS });
  return cookie.secret;
}

export function signInRoutes(services: Services): Route[] {
  const { credentials, db, url } = services;
  return [
    route(
      {
        method: 'get',
        path: '/api/me',
        summary: 'The account that is signed in, or null',
        access: 'public',
        answers: { 200: z.object({ account: Account.nullable(), agentId: z.string().nullable() }) },
      },
      ({ c, credential }) => c.json({ account: credential?.account ?? null, agentId: credential?.agentId ?? null }),
    ),
    route(
      {
        method: 'get',
        path: '/sign-in',
        summary: 'Use up a sign-in link, and go to the site',
        access: 'public',
        query: z.object({ ticket: z.string().max(200).default('') }),
        answers: { 302: null },
      },
      async ({ c, query }) => {
        const { accountId, parentId } = (await credentials.redeemSignInLink(query.ticket)) ?? {};
        if (!accountId) return c.redirect('/hire?link=expired');
        await requireNotBanned(db, { account: await getAccount(db, accountId), address: addressOf(c, services) });
        await signIn(services, accountId, c, {
          ...FULL,
          parent: parentId ? { id: parentId, expiresAt: null } : undefined,
        });
        return c.redirect('/hire');
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sign-in-links',
        summary: 'Make a single-use link that signs this account in',
        access: 'account',
        answers: { 201: z.object({ url: z.string() }) },
      },
      async ({ c, accountId, credential }) => {
        requireFullAccess(credential);
        return c.json({ url: await signInLink(services, accountId, parentOf(credential)) }, 201);
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/sign-out',
        summary: "End this browser's sign-in",
        access: 'account',
        scope: 'read',
        answers: { 204: null },
      },
      async ({ c, accountId, credential }) => {
        if (credential.kind === 'cookie') await credentials.revoke(credential.id, { accountId });
        deleteCookie(c, cookieName(url), cookieOptions(url));
        return c.body(null, 204);
      },
    ),
  ];
}
