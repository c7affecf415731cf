import { z } from 'zod';
import { requireApproved } from '../../accounts/accounts.ts';
import { parseInput } from '../../protocol/fields.ts';
import { LedgerReport, WalletView } from '../../protocol/money.ts';
import { Usage } from '../../protocol/usage.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';
import { paymentHeader } from '../http/x402-headers.ts';
import { walletRoutes } from './wallets.ts';

const MinuteParams = z.object({ n: z.coerce.number().int().min(0).max(1_000_000) });
const MinutePayment = z.object({ minute: z.int(), state: z.enum(['held', 'settled']) });

export function moneyRoutes(services: Services): Route[] {
  const { sessions, commerce, url } = services;
  const { faucet } = commerce;
  const routes = [
    route(
      {
        method: 'post',
        path: '/api/sessions/:id/minutes/:n',
        summary: 'Pay minute n over x402',
        access: 'own',
        answers: { 200: MinutePayment, 202: MinutePayment },
      },
      async ({ c, record }) => {
        const minute = parseInput(MinuteParams, c.req.param()).n;
        const { meter } = sessions.requireOpen(record.id).requireLive();
        const state = await meter.pay(minute, paymentHeader(c), url + c.req.path);
        return c.json({ minute, state }, state === 'held' ? 202 : 200);
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/ledger/check',
        summary: 'Reconcile the books with the chains',
        access: 'operator',
        scope: 'read',
        answers: { 200: LedgerReport },
      },
      async ({ c }) => c.json(await commerce.checkLedger()),
    ),
    route(
      {
        method: 'get',
        path: '/api/usage',
        summary: 'Your spend, earnings, model tokens and, for the owner, chain fees, by day',
        access: 'account',
        query: z.object({ days: z.coerce.number().int().min(1).max(366).default(30) }),
        answers: { 200: Usage },
      },
      async ({ c, accountId, query }) => c.json(await commerce.usage(accountId, query.days)),
    ),
    ...walletRoutes(services),
  ];
  if (!faucet) return routes;
  return [
    ...routes,
    route(
      {
        method: 'post',
        path: '/api/faucet',
        summary: 'Send test tokens to an address; only with local test money',
        access: 'account',
        body: z.strictObject({ address: z.string().trim().max(64) }),
        answers: { 200: WalletView },
      },
      async ({ c, body, credential }) => {
        // Test tokens buy real minutes of this server.
        requireApproved(credential.account, 'The faucet');
        return c.json(await faucet(body.address));
      },
    ),
  ];
}
