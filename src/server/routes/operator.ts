import { getAccount, listAccounts, openAccount, setApproved } from '../../accounts/accounts.ts';
import { parseWallet } from '../../accounts/wallet-sign-in.ts';
import type { OPERATOR_ROUTES } from '../../protocol/api/operator.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';
import { issueSignInLink } from './sign-in.ts';

export function operatorHandlers(services: Services): Handlers<typeof OPERATOR_ROUTES> {
  const { db, signingKeys } = services;
  return {
    'POST /api/signing-keys': async () => ({ kid: await signingKeys.rotate() }),

    'GET /api/accounts': async ({ query }) => {
      const { rows, next } = await paged(query, (limit, cursor) => listAccounts(db, limit, cursor));
      return { accounts: rows, next };
    },

    'POST /api/accounts': async ({ body }) => {
      const address = body.address && (await parseWallet(body.address)).address;
      const id = await openAccount(db, { address, approved: body.approved });
      return { ...(await getAccount(db, id)), signInUrl: await issueSignInLink(services, id) };
    },

    'PATCH /api/accounts/:id': async ({ params, body }) => {
      await setApproved(db, params.id, body.approved);
      return getAccount(db, params.id);
    },
  };
}
