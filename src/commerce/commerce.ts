import { join } from 'node:path';
import type { Sealer } from '../guard/sealer.ts';
import { type Clock, systemClock } from '../protocol/clock.ts';
import { type Logger, silentLogger } from '../protocol/logger.ts';
import type { WalletView } from '../protocol/money.ts';
import type { Database } from '../store/database.ts';
import type { Billing } from './billing.ts';
import type { Books } from './books.ts';
import type { ChainSettings } from './chain-settings.ts';
import type { Chain } from './chains/chain.ts';
import { EVM_NETWORKS } from './chains/networks.ts';
import { ledgerBilling } from './ledger-billing.ts';
import { fundOnce, pour } from './local/faucet.ts';
import type { LocalChain } from './local/local-chain.ts';
import { openLocalEvm } from './local/local-evm.ts';
import { Turns } from './turns.ts';
import { managedWallets, type Wallets } from './wallets.ts';

export interface CommerceOptions {
  db: Database;
  sealer: Sealer;
  /** The local chains keep their history here. */
  dataDir: string;
  minuteMs: number;
  chains: ChainSettings;
  clock?: Clock;
  logger?: Logger;
}

export interface Commerce {
  billing: Billing;
  wallets: Wallets;
  chains: Chain[];
  /** Gives an address test tokens, and returns its balances. Null unless the chains are local. */
  faucet: ((address: string) => Promise<WalletView>) | null;
  /** Gives a managed wallet its first test tokens, once. Does nothing unless the chains are local. */
  fundForTesting(ownerId: string): Promise<void>;
  localChain: { network: string; rpcUrl: string; usdc: string } | null;
  close(): Promise<void>;
}

export async function openCommerce(options: CommerceOptions): Promise<Commerce> {
  const { db, sealer, minuteMs, clock = systemClock, logger = silentLogger } = options;
  const folder = join(options.dataDir, 'chains');
  const locals: LocalChain[] = [];
  if (options.chains.kind === 'local') locals.push(await openLocalEvm(folder, sealer.digest('local chain', 'evm')));
  const chains = locals.map((local) => local.chain);
  const books: Books = { db, sealer, clock, logger, chains, minuteMs, testMoney: locals.length > 0 };
  const funding = new Turns();
  const [evm] = locals;
  const { network, usdc } = EVM_NETWORKS['base-sepolia'];
  return {
    billing: ledgerBilling(books),
    wallets: managedWallets(books),
    chains,
    faucet: evm ? (address) => pour(locals, address) : null,
    fundForTesting: (ownerId) => funding.take(() => fundOnce(books, locals, ownerId)),
    localChain: evm ? { network, usdc, rpcUrl: evm.rpcUrl } : null,
    close: async () => void (await Promise.all(locals.map((local) => local.close()))),
  };
}
