import type { Context } from 'hono';
import { deleteCookie, setCookie } from 'hono/cookie';
import { findAccountIdByWallet, getAccount, linkWallet, openAccount, unlinkWallet } from '../../accounts/accounts.ts';
import { agentIdOf } from '../../accounts/caller.ts';
import { type Parent, parentOf } from '../../accounts/credentials.ts';
import { authorize } from '../../accounts/permissions.ts';
import { issueChallenge, parseWallet, proveWallet } from '../../accounts/wallet-sign-in.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import type { KeyScope } from '../../protocol/account.ts';
import type { SIGN_IN_ROUTES } from '../../protocol/api/accounts.ts';
import { TICKET_TTL_MS } from '../../sessions/control-links.ts';
import { cookieName } from '../http/authentication.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

interface Terms {
  ttlS: number;
  /** Without these, the sign-in has every scope. */
  scopes?: KeyScope[];
  /** The key that made the sign-in link, if one did. */
  parent?: Parent | undefined;
}

const FULL: Terms = { ttlS: 30 * 86_400 };
const TO_WITHDRAW: Terms = { ttlS: 3600, scopes: ['read', 'wallet'] };

export async function issueSignInLink(
  { credentials, url }: Services,
  accountId: string,
  parent?: Parent,
): Promise<string> {
  const ticket = await credentials.issue({ kind: 'ticket', for: { accountId }, parent, ttlMs: TICKET_TTL_MS });
  return `${url}/sign-in?ticket=${ticket.secret}`;
}

export function signInHandlers(services: Services): Handlers<typeof SIGN_IN_ROUTES> {
  const { credentials, db, url, settings, commerce } = services;
  // Any program on this machine can put a contract at any address of the local chain, so that chain proves nothing.
  const evm = commerce.localChain ? undefined : commerce.chains.find(({ family }) => family === 'evm');
  const site = { db, url, evm };
  const cookieOptions = { httpOnly: true, sameSite: 'Strict', secure: url.startsWith('https:'), path: '/' } as const;

  /** Returns the sign-in's secret and, given the request, sets it as the cookie. */
  async function signIn(accountId: string, { ttlS, scopes, parent }: Terms, c?: Context): Promise<string> {
    const { secret } = await credentials.issue({
      kind: 'cookie',
      for: { accountId },
      scopes,
      parent,
      ttlMs: ttlS * 1000,
    });
    if (c) setCookie(c, cookieName(url), secret, { ...cookieOptions, maxAge: ttlS });
    return secret;
  }

  async function findOrOpenAccount(wallet: string, address: string, toWithdraw: boolean): Promise<string> {
    const known = await findAccountIdByWallet(db, wallet);
    if (known && toWithdraw) return known;
    await requireNotBanned(db, { account: known ? await getAccount(db, known) : null, wallet, address });
    if (known) return known;
    if (settings.signup === 'open') return openAccount(db, { address: wallet, approved: false });
    const message = 'This wallet has no account here, and sign-up is closed. Ask the operator to open one for it.';
    throw new AgentComputerError('signup_closed', message);
  }

  return {
    'GET /api/me': ({ caller }) => ({ account: caller.account ?? null, agentId: agentIdOf(caller) }),
    'POST /api/sign-in/challenge': ({ body }) => issueChallenge(site, body.address),

    'GET /sign-in': async ({ c, query, arrival }) => {
      const { accountId, parentId } = (await credentials.redeemSignInLink(query.ticket)) ?? {};
      if (!accountId) return c.redirect('/hire?link=expired');
      await requireNotBanned(db, { account: await getAccount(db, accountId), address: arrival.address });
      await signIn(accountId, { ...FULL, parent: parentId ? { id: parentId, expiresAt: null } : undefined }, c);
      return c.redirect('/hire');
    },

    'POST /api/sign-in-links': async ({ caller }) => {
      authorize(caller, { to: 'make-sign-in' });
      return { url: await issueSignInLink(services, caller.account.id, parentOf(caller.credential)) };
    },

    'POST /api/sign-in/wallet': async ({ c, body, arrival }) => {
      const wallet = await proveWallet(site, body.message, body.signature);
      const accountId = await findOrOpenAccount(wallet, arrival.address, body.toWithdraw);
      // Another site must not be able to sign a visitor in to an account of its choosing.
      const isOwnPage = c.req.header('origin') === url;
      const token = await signIn(accountId, body.toWithdraw ? TO_WITHDRAW : FULL, isOwnPage ? c : undefined);
      return { account: await getAccount(db, accountId), token: isOwnPage ? undefined : token };
    },

    'POST /api/sign-out': async ({ c, caller: { credential, account } }) => {
      if (credential.kind === 'cookie') await credentials.revoke(credential.id, { accountId: account.id });
      deleteCookie(c, cookieName(url), cookieOptions);
    },

    'POST /api/me/wallets': async ({ body, caller }) => {
      authorize(caller, { to: 'make-sign-in' });
      await linkWallet(db, caller.account.id, await proveWallet(site, body.message, body.signature));
      return getAccount(db, caller.account.id);
    },

    'DELETE /api/me/wallets/:address': async ({ params, caller }) => {
      await unlinkWallet(db, caller.account.id, (await parseWallet(params.address)).address);
      return getAccount(db, caller.account.id);
    },
  };
}
