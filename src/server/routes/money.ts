import type { Context } from 'hono';
import { requireApproved } from '../../accounts/accounts.ts';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import type { AccountCaller } from '../../accounts/caller.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { abortWhenResponseEnds, answerSlowly, toReadableStream } from '../../base/http/streaming.ts';
import type { MONEY_ROUTES } from '../../protocol/api/money.ts';
import { DEFAULT_AGENT_ID } from '../../protocol/defaults.ts';
import type { Caps, Withdrawal, WithdrawalRequest } from '../../protocol/money.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

/** A call about the account's own wallet or, with an `id`, about the wallet of one of its agents. */
interface WalletCall<Body = unknown> {
  c: Context;
  caller: AccountCaller;
  params: { id?: string };
  body: Body;
}

export function moneyHandlers({ db, commerce, chainWatch }: Services): Handlers<typeof MONEY_ROUTES> {
  const { wallets, faucet } = commerce;
  const requireOwnerId = async ({ caller: { account }, params }: WalletCall): Promise<string> =>
    params.id === undefined ? account.id : (await getOwnAgent(db, params.id, account.id)).id;
  const readBalances = async (call: WalletCall) => wallets.describe(await requireOwnerId(call));
  const readCaps = async (call: WalletCall) => wallets.caps(await requireOwnerId(call));
  const setCaps = async (call: WalletCall<Partial<Caps>>) => wallets.setCaps(await requireOwnerId(call), call.body);
  const listWithdrawals = async (call: WalletCall) => ({
    withdrawals: await wallets.withdrawals(await requireOwnerId(call)),
  });

  async function withdraw(call: WalletCall<WithdrawalRequest>): Promise<Withdrawal> {
    const ownerId = await requireOwnerId(call);
    const key = call.c.req.header('idempotency-key');
    if (!key)
      throw invalidField(
        'Idempotency-Key',
        'a withdrawal needs this header, so that a retry cannot send the money twice.',
      );
    const withdrawal = await wallets.withdraw(ownerId, key, call.body);
    if (withdrawal.state === 'pending') call.c.status(202);
    return withdrawal;
  }

  async function exportSpend(call: WalletCall): Promise<Response> {
    return call.c.body(toReadableStream(wallets.spendCsv(await requireOwnerId(call))), 200, {
      'Content-Type': 'text/csv; charset=utf-8',
      'Content-Disposition': 'attachment; filename="spend.csv"',
    });
  }

  return {
    'GET /api/wallet': readBalances,
    'GET /api/wallet/caps': readCaps,
    'PATCH /api/wallet/caps': setCaps,
    'GET /api/wallet/withdrawals': listWithdrawals,
    'POST /api/wallet/withdrawals': withdraw,
    'GET /api/wallet/spend.csv': exportSpend,
    'GET /api/agents/:id/wallet': readBalances,
    'GET /api/agents/:id/wallet/caps': readCaps,
    'PATCH /api/agents/:id/wallet/caps': setCaps,
    'GET /api/agents/:id/wallet/withdrawals': listWithdrawals,
    'POST /api/agents/:id/wallet/withdrawals': withdraw,
    'GET /api/agents/:id/wallet/spend.csv': exportSpend,
    'GET /api/usage': ({ caller, query }) => commerce.usage(caller.account.id, query.days),
    'GET /api/agents/:id/earnings': async (call) => wallets.earnings(await requireOwnerId(call)),
    'GET /api/ledger/check': ({ c, query }) =>
      answerSlowly(c, commerce.checkLedger(query, abortWhenResponseEnds(c).signal)),

    'GET /api/ledger/warnings': () => ({ warnings: chainWatch?.listWarnings() ?? [] }),

    'POST /api/ledger/trial': async ({ caller }) => {
      const { id, payTo, prices } = await getAgent(db, DEFAULT_AGENT_ID);
      const listing = { agentId: id, payTo, price: prices.browser ?? { usd: '0' } };
      return { trials: await commerce.tryPayments(caller.account.id, listing) };
    },

    'POST /api/faucet': ({ body, caller }) => {
      if (!faucet) throw new AgentComputerError('not_found', 'There is a faucet only with local test money.');
      // Test tokens buy real minutes of this server.
      requireApproved(caller.account, 'The faucet');
      return faucet(body.address);
    },
  };
}
