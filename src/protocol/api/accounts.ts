import { z } from 'zod';
import { Account, ApiKey, KeyScope } from '../account.ts';
import { IsoTime, storableText } from '../fields.ts';
import { NO_CONTENT, type RouteTable } from './route-spec.ts';

const SignedMessage = z.strictObject({ message: z.string().max(4000), signature: z.string().trim().max(16_384) });

// Each sign-in checks for a ban by itself, once it knows who is signing in.
export const SIGN_IN_ROUTES = {
  'GET /api/me': {
    summary: 'The account that is signed in, or null',
    access: 'public',
    admitsBanned: true,
    answers: { 200: z.object({ account: Account.nullable(), agentId: z.string().nullable() }) },
  },
  'GET /sign-in': {
    summary: 'Use up a sign-in link, and go to the site',
    access: 'public',
    admitsBanned: true,
    query: z.object({ ticket: z.string().max(200).default('') }),
    answers: { 302: null },
  },
  'POST /api/sign-in-links': {
    summary: 'Make a single-use link that signs this account in',
    access: 'account',
    // A caller who names another account must not be handed a link to their own.
    body: z.strictObject({}),
    answers: { 201: z.object({ url: z.string() }) },
  },
  'POST /api/sign-in/challenge': {
    summary: 'A single-use nonce and, for an address, the SIWE or SIWS message to sign',
    access: 'public',
    admitsBanned: true,
    body: z.strictObject({ address: z.string().trim().max(64).optional() }),
    answers: {
      201: z.object({
        nonce: z.string(),
        domain: z.string(),
        uri: z.string(),
        version: z.literal('1'),
        issuedAt: IsoTime,
        expiresAt: IsoTime,
        message: z.string().optional(),
      }),
    },
  },
  'POST /api/sign-in/wallet': {
    summary: "Sign in with a wallet's signature. Our own pages get a cookie, and any other caller a token",
    access: 'public',
    admitsBanned: true,
    body: SignedMessage.extend({
      toWithdraw: z.boolean().default(false).describe('For an hour, only to read and withdraw. A ban allows this'),
    }),
    answers: { 200: z.object({ account: Account, token: z.string().optional() }) },
  },
  'POST /api/sign-out': {
    summary: "End this browser's sign-in",
    access: 'account',
    scope: 'read',
    admitsBanned: true,
    answers: NO_CONTENT,
  },
  'POST /api/me/wallets': {
    summary: 'Let a wallet sign in to this account, by its signature of a challenge',
    access: 'account',
    body: SignedMessage,
    answers: { 200: Account },
  },
  'DELETE /api/me/wallets/:address': {
    summary: 'Stop a wallet from signing in to this account',
    access: 'account',
    answers: { 200: Account },
  },
} as const satisfies RouteTable;

export const KEY_ROUTES = {
  'GET /api/keys': {
    summary: 'Your API keys, without their secrets',
    access: 'account',
    scope: 'admin',
    answers: { 200: z.object({ keys: z.array(ApiKey) }) },
  },
  'POST /api/keys': {
    summary: 'Make an API key. Its secret is shown this once',
    access: 'account',
    body: z.strictObject({
      name: storableText(100).optional(),
      scopes: z.array(KeyScope).min(1).max(KeyScope.options.length).default(['read', 'hire']),
      agentId: z.string().max(64).optional().describe("Makes it that agent's own key"),
      ttlS: z.int().min(1).max(315_360_000).optional().describe('At most ten years'),
    }),
    answers: { 201: ApiKey.omit({ createdAt: true }).extend({ key: z.string() }) },
  },
  'DELETE /api/keys/:keyId': { summary: 'Revoke an API key', access: 'account', answers: NO_CONTENT },
} as const satisfies RouteTable;
