import { hasCode } from '../base/errors.ts';
import type { Caps, CapsView, Earnings, OwnWallet, Withdrawal, WithdrawalRequest } from '../protocol/money.ts';
import type { Chain } from './chains/chain.ts';
import type { CommerceContext } from './context.ts';
import { readEarnings } from './ledger/earnings.ts';
import { readCaps, writeCaps } from './ledger/spend-caps.ts';
import { spendCsv } from './spend-csv.ts';
import { ensureWalletAddress } from './wallet-keys.ts';
import { findMinWithdrawal, listWithdrawals, withdraw } from './withdrawals.ts';

/** Managed wallets. An owner is an account or an agent; whether the caller may act for it is checked elsewhere. */
export interface Wallets {
  describe(ownerId: string): Promise<OwnWallet>;
  earnings(agentId: string): Promise<Earnings>;
  caps(ownerId: string): Promise<CapsView>;
  setCaps(ownerId: string, change: Partial<Caps>): Promise<CapsView>;
  /** A `key` that was used before returns the same withdrawal, however long ago that was. */
  withdraw(ownerId: string, key: string, request: WithdrawalRequest): Promise<Withdrawal>;
  /** Lists the newest hundred. */
  withdrawals(ownerId: string): Promise<Withdrawal[]>;
  spendCsv(ownerId: string): AsyncGenerator<string>;
}

/** Lists the credit of the owner's managed wallet, and of the wallets that sign in to the owner's account. */
async function listCredits({ db, chains }: CommerceContext, ownerId: string): Promise<OwnWallet['credits']> {
  const managed = db.selectFrom('wallets').select('address').where('ownerId', '=', ownerId);
  const linked = db.selectFrom('accountWallets').select('address').where('accountId', '=', ownerId);
  const credits = await db
    .selectFrom('credits')
    .selectAll()
    .where('payer', 'in', managed.union(linked))
    .where('amount', '>', '0')
    .orderBy('network')
    .orderBy('asset')
    .orderBy('payTo')
    .execute();
  return credits.flatMap((credit) => {
    const tokens = chains.find(({ network }) => network === credit.network)?.tokens;
    const token = tokens?.find(({ asset }) => asset === credit.asset);
    return token ? [{ ...credit, ...token }] : [];
  });
}

async function readBalances(
  context: CommerceContext,
  ownerId: string,
  chain: Chain,
): Promise<Pick<OwnWallet, 'balances' | 'unavailable'>> {
  const address = await ensureWalletAddress(context, ownerId, chain);
  const holdings = chain.tokens.map((token) => ({ network: chain.network, ...token, address }));
  const leaveOut = (message: string) => ({ balances: [], unavailable: holdings.map((held) => ({ ...held, message })) });
  // A node that is known to be down would keep the other network's balances waiting.
  const { obstacle } = await chain.status();
  if (obstacle?.cause === 'node_down') return leaveOut(obstacle.message);
  const reads = holdings.map(async (held) => ({
    ...held,
    amount: String(await chain.balanceOf(address, held.asset)),
    minWithdrawal: String(await findMinWithdrawal(context, chain, held)),
  }));
  return Promise.all(reads).then(
    (balances) => ({ balances, unavailable: [] }),
    (error) => (hasCode(error, 'chain_unavailable') ? leaveOut(error.message) : Promise.reject(error)),
  );
}

async function describe(context: CommerceContext, ownerId: string): Promise<OwnWallet> {
  const read = await Promise.all(context.chains.map((chain) => readBalances(context, ownerId, chain)));
  return {
    testMoney: context.testMoney,
    balances: read.flatMap(({ balances }) => balances),
    unavailable: read.flatMap(({ unavailable }) => unavailable),
    credits: await listCredits(context, ownerId),
  };
}

export function createWallets(context: CommerceContext): Wallets {
  const caps = (ownerId: string): Promise<CapsView> =>
    readCaps(context.db, ownerId, context.testMoney, context.clock.now());
  return {
    describe: (ownerId) => describe(context, ownerId),
    earnings: (agentId) => readEarnings(context, agentId),
    caps,
    setCaps: (ownerId, change) => writeCaps(context.db, ownerId, context.testMoney, change).then(() => caps(ownerId)),
    withdraw: (ownerId, key, request) => withdraw(context, ownerId, key, request),
    withdrawals: (ownerId) => listWithdrawals(context, ownerId),
    spendCsv: (ownerId) => spendCsv(context, ownerId),
  };
}
