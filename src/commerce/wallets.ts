import type { Caps, CapsView, WalletView, Withdrawal, WithdrawalRequest } from '../protocol/money.ts';
import type { CommerceContext } from './context.ts';
import { readCaps, writeCaps } from './ledger/spend-caps.ts';
import { spendCsv } from './spend-csv.ts';
import { ensureWalletAddress } from './wallet-keys.ts';
import { listWithdrawals, withdraw } from './withdrawals.ts';

/** Managed wallets. An owner is an account or an agent; whether the caller may act for it is checked elsewhere. */
export interface Wallets {
  describe(ownerId: string): Promise<WalletView>;
  caps(ownerId: string): Promise<CapsView>;
  setCaps(ownerId: string, change: Partial<Caps>): Promise<CapsView>;
  /** A `key` that was used before returns the same withdrawal, however long ago that was. */
  withdraw(ownerId: string, key: string, request: WithdrawalRequest): Promise<Withdrawal>;
  /** Lists the newest hundred. */
  withdrawals(ownerId: string): Promise<Withdrawal[]>;
  spendCsv(ownerId: string): AsyncGenerator<string>;
}

async function describe(context: CommerceContext, ownerId: string): Promise<WalletView> {
  const balances = context.chains.map(async (chain) => {
    const address = await ensureWalletAddress(context, ownerId, chain);
    const held = chain.tokens.map(async (token) => {
      const amount = String(await chain.balanceOf(address, token.asset));
      return { network: chain.network, ...token, address, amount };
    });
    return Promise.all(held);
  });
  return { testMoney: context.testMoney, balances: (await Promise.all(balances)).flat() };
}

export function createWallets(context: CommerceContext): Wallets {
  const caps = (ownerId: string): Promise<CapsView> =>
    readCaps(context.db, ownerId, context.testMoney, context.clock.now());
  return {
    describe: (ownerId) => describe(context, ownerId),
    caps,
    setCaps: (ownerId, change) => writeCaps(context.db, ownerId, change).then(() => caps(ownerId)),
    withdraw: (ownerId, key, request) => withdraw(context, ownerId, key, request),
    withdrawals: (ownerId) => listWithdrawals(context, ownerId),
    spendCsv: (ownerId) => spendCsv(context, ownerId),
  };
}
