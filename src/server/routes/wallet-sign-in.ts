import { z } from 'zod';
import { findAccountIdByWallet, getAccount, linkWallet, openAccount, unlinkWallet } from '../../accounts/accounts.ts';
import { issueChallenge, parseWallet, proveWallet } from '../../accounts/wallet-sign-in.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { requireNotBanned } from '../../moderation/bans.ts';
import { Account } from '../../protocol/account.ts';
import { IsoTime } from '../../protocol/fields.ts';
import { requireFullAccess } from '../http/access.ts';
import { addressOf } from '../http/ban-check.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { signIn, TO_WITHDRAW } from './sign-in.ts';

const Signed = z.strictObject({ message: z.string().max(4000), signature: z.string().trim().max(1000) });

export function walletSignInRoutes(services: Services): Route[] {
  const { db, url, settings } = services;

  async function accountFor(wallet: string, address: string, toWithdraw: boolean): Promise<string> {
    const known = await findAccountIdByWallet(db, wallet);
    if (known && toWithdraw) return known;
    await requireNotBanned(db, { account: known ? await getAccount(db, known) : null, wallet, address });
    if (known) return known;
    if (settings.signup === 'open') return openAccount(db, { address: wallet, approved: false });
    const message = 'This wallet has no account here, and sign-up is closed. Ask the operator to open one for it.';
    throw new AgentComputerError('signup_closed', message);
  }

  return [
    route(
      {
        method: 'post',
        path: '/api/sign-in/challenge',
        summary: 'A single-use nonce and, for an address, the SIWE or SIWS message to sign',
        access: 'public',
        body: z.strictObject({ address: z.string().trim().max(64).optional() }),
        answers: {
          201: z.object({
            nonce: z.string(),
            domain: z.string(),
            uri: z.string(),
            expiresAt: IsoTime,
            message: z.string().optional(),
          }),
        },
      },
      async ({ c, body }) => c.json(await issueChallenge(db, url, body.address), 201),
    ),
    route(
      {
        method: 'post',
        path: '/api/sign-in/wallet',
        summary: "Sign in with a wallet's signature. Our own pages get a cookie, and any other caller a token",
        access: 'public',
        body: Signed.extend({
          toWithdraw: z.boolean().default(false).describe('For an hour, only to read and withdraw. A ban allows this'),
        }),
        answers: { 200: z.object({ account: Account, token: z.string().optional() }) },
      },
      async ({ c, body }) => {
        const wallet = await proveWallet(db, url, body.message, body.signature);
        const accountId = await accountFor(wallet, addressOf(c, services), body.toWithdraw);
        // Another site must not be able to sign a visitor in to an account of its choosing.
        const isOwnPage = c.req.header('origin') === url;
        const token = await signIn(
          services,
          accountId,
          isOwnPage ? c : undefined,
          body.toWithdraw ? TO_WITHDRAW : undefined,
        );
        return c.json({ account: await getAccount(db, accountId), token: isOwnPage ? undefined : token });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/me/wallets',
        summary: 'Let a wallet sign in to this account, by its signature of a challenge',
        access: 'account',
        body: Signed,
        answers: { 200: Account },
      },
      async ({ c, body, accountId, credential }) => {
        requireFullAccess(credential);
        await linkWallet(db, accountId, await proveWallet(db, url, body.message, body.signature));
        return c.json(await getAccount(db, accountId));
      },
    ),
    route(
      {
        method: 'delete',
        path: '/api/me/wallets/:address',
        summary: 'Stop a wallet from signing in to this account',
        access: 'account',
        answers: { 200: Account },
      },
      async ({ c, accountId }) => {
        await unlinkWallet(db, accountId, (await parseWallet(c.req.param('address') ?? '')).address);
        return c.json(await getAccount(db, accountId));
      },
    ),
  ];
}
