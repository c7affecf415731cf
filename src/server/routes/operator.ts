import { z } from 'zod';
import { getAccount, listAccounts, openAccount, setApproved } from '../../accounts/accounts.ts';
import { parseWallet } from '../../accounts/wallet-sign-in.ts';
import { Account } from '../../protocol/account.ts';
import { ID_CURSOR, Next, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { banRoutes } from './bans.ts';
import { oversightRoutes } from './oversight.ts';
import { reportRoutes } from './reports.ts';
import { signInLink } from './sign-in.ts';

/** What only the server's owner may do, and the reports that reach them. */
export function operatorRoutes(services: Services): Route[] {
  const { db, signingKeys } = services;
  return [
    ...oversightRoutes(services),
    ...reportRoutes(services),
    ...banRoutes(services),
    route(
      {
        method: 'get',
        path: '/api/accounts',
        summary: 'Every account',
        access: 'operator',
        query: pageQuery(ID_CURSOR),
        answers: { 200: z.object({ accounts: z.array(Account), next: Next }) },
      },
      async ({ c, query }) => {
        const { rows, next } = await paged(query, (limit, cursor) => listAccounts(db, limit, cursor));
        return c.json({ accounts: rows, next });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/accounts',
        summary: 'Open an account for someone, whether or not sign-up is open',
        access: 'operator',
        body: z.strictObject({ address: z.string().trim().max(64).optional(), approved: z.boolean().default(false) }),
        answers: { 201: Account.extend({ signInUrl: z.string() }) },
      },
      async ({ c, body }) => {
        const address = body.address && (await parseWallet(body.address)).address;
        const id = await openAccount(db, { address, approved: body.approved });
        return c.json({ ...(await getAccount(db, id)), signInUrl: await signInLink(services, id) }, 201);
      },
    ),
    route(
      {
        method: 'patch',
        path: '/api/accounts/:id',
        summary: 'Approve an account, or take that back',
        access: 'operator',
        body: z.strictObject({ approved: z.boolean() }),
        answers: { 200: Account },
      },
      async ({ c, body }) => {
        const id = c.req.param('id') ?? '';
        await setApproved(db, id, body.approved);
        return c.json(await getAccount(db, id));
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/signing-keys',
        summary: 'Sign receipts with a new key from now on. The old one is destroyed, and its public half stays listed',
        access: 'operator',
        answers: { 201: z.object({ kid: z.string() }) },
      },
      async ({ c }) => c.json({ kid: await signingKeys.rotate() }, 201),
    ),
  ];
}
