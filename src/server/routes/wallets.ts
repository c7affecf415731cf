import type { Context } from 'hono';
import { z } from 'zod';
import { getOwnAgent } from '../../accounts/agents.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { Caps, CapsView, WalletView, Withdrawal, WithdrawalRequest } from '../../protocol/money.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

/** Says whose wallet a request is for, or throws. */
type OwnerOf = (c: Context, accountId: string) => Promise<string>;

function withdrawalKey(c: Context): string {
  const key = c.req.header('idempotency-key');
  if (key) return key;
  const message = 'Idempotency-Key: a withdrawal needs this header, so that a retry cannot send the money twice.';
  throw new AgentComputerError('invalid_request', message, { detail: { field: 'Idempotency-Key' } });
}

function streamOf(lines: AsyncGenerator<string>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await lines.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
}

function routesOfWallet({ commerce: { wallets } }: Services, path: string, whose: string, ownerOf: OwnerOf): Route[] {
  const get = (suffix: string, summary: string, answer: z.ZodType | string) =>
    ({ method: 'get', path: path + suffix, summary, access: 'account', answers: { 200: answer } }) as const;
  return [
    route(get('', `Balances and deposit addresses of ${whose} wallet`, WalletView), async ({ c, accountId }) =>
      c.json(await wallets.describe(await ownerOf(c, accountId))),
    ),
    route(get('/caps', `The caps on ${whose} spending`, CapsView), async ({ c, accountId }) =>
      c.json(await wallets.caps(await ownerOf(c, accountId))),
    ),
    route(
      {
        ...get('/caps', `Change the caps on ${whose} spending, or freeze it`, CapsView),
        method: 'patch',
        scope: 'wallet',
        body: Caps.partial(),
      },
      async ({ c, accountId, body }) => c.json(await wallets.setCaps(await ownerOf(c, accountId), body)),
    ),
    route(
      get(
        '/withdrawals',
        `The newest withdrawals from ${whose} wallet`,
        z.object({ withdrawals: z.array(Withdrawal) }),
      ),
      async ({ c, accountId }) => c.json({ withdrawals: await wallets.withdrawals(await ownerOf(c, accountId)) }),
    ),
    route(
      {
        method: 'post',
        path: `${path}/withdrawals`,
        summary: `Send tokens out of ${whose} wallet; needs an Idempotency-Key`,
        access: 'account',
        scope: 'wallet',
        body: WithdrawalRequest,
        answers: { 200: Withdrawal, 202: Withdrawal },
      },
      async ({ c, accountId, body }) => {
        const withdrawal = await wallets.withdraw(await ownerOf(c, accountId), withdrawalKey(c), body);
        return c.json(withdrawal, withdrawal.state === 'pending' ? 202 : 200);
      },
    ),
    route(get('/spend.csv', `Payments and withdrawals of ${whose} wallet`, 'text/csv'), async ({ c, accountId }) =>
      c.body(streamOf(wallets.spendCsv(await ownerOf(c, accountId))), 200, {
        'Content-Type': 'text/csv; charset=utf-8',
        'Content-Disposition': 'attachment; filename="spend.csv"',
      }),
    ),
  ];
}

/** The same routes for an account's own wallet, and for the wallets of its agents. */
export function walletRoutes(services: Services): Route[] {
  const ownAgent: OwnerOf = async (c, accountId) =>
    (await getOwnAgent(services.db, c.req.param('id') ?? '', accountId)).id;
  return [
    ...routesOfWallet(services, '/api/wallet', 'your', async (_c, accountId) => accountId),
    ...routesOfWallet(services, '/api/agents/:id/wallet', "your agent's", ownAgent),
  ];
}
