import { z } from 'zod';
import { IsoTime } from './fields.ts';

export const Account = z.object({
  id: z.string(),
  role: z.enum(['owner', 'member']),
  approved: z.boolean().describe('May set prices and payTo, hire free agents and use the faucet'),
  wallets: z.array(z.string()).describe('The addresses that sign in to it'),
});
export type Account = z.infer<typeof Account>;

/** What an API key may do. `admin` covers keys, sign-in and, for the owner, the server. */
export const KeyScope = z.enum(['read', 'hire', 'wallet', 'agents', 'diary', 'admin']);
export type KeyScope = z.infer<typeof KeyScope>;

export const ApiKey = z.object({
  id: z.string(),
  name: z.string().nullable(),
  scopes: z.array(z.string()),
  agentId: z.string().nullable().describe("Set on an agent's own key, which pays from that agent's wallet"),
  createdAt: IsoTime,
  expiresAt: IsoTime.nullable(),
});
export type ApiKey = z.infer<typeof ApiKey>;

/** A token or an unused link that opens one session. Its secret is never shown again. */
export const SessionToken = z.object({
  id: z.string(),
  kind: z.enum(['token', 'link']),
  name: z.string().nullable().describe("The field of the hire's answer that it came in, or the name that it was given"),
  scopes: z.array(z.string()),
  agentId: z.string().nullable().describe("Set on a room member's token"),
  parentId: z.string().nullable().describe('The key or token with which it ends'),
  createdAt: IsoTime,
  expiresAt: IsoTime.nullable(),
});
export type SessionToken = z.infer<typeof SessionToken>;
