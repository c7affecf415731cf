import { join } from 'node:path';
import { type Clock, systemClock } from '../base/clock.ts';
import { type Logger, silentLogger } from '../base/logger.ts';
import { Mutex } from '../base/mutex.ts';
import { LedgerQuery, type LedgerReport, type TrialPayment, type WalletView } from '../protocol/money.ts';
import type { Usage } from '../protocol/usage.ts';
import { checkLedger } from './audit/check.ts';
import { tryPayments } from './audit/trial-payment.ts';
import type { Billing, Listing } from './billing.ts';
import { type ChainSettings, usesRealMoney } from './chain-settings.ts';
import type { Chain, Token } from './chains/chain.ts';
import { LOCAL_EVM, LOCAL_SOLANA } from './chains/networks.ts';
import type { CommerceContext } from './context.ts';
import { createBilling } from './ledger-billing.ts';
import { fundOnce, mintTestTokens } from './local/faucet.ts';
import type { LocalChain } from './local/local-chain.ts';
import { openLocalEvm } from './local/local-evm.ts';
import { checkListing, findPayee, type Payee } from './offers.ts';
import { countFees, readUsage } from './usage.ts';
import { createWallets, type Wallets } from './wallets.ts';

export interface CommerceOptions extends Pick<CommerceContext, 'db' | 'sealer' | 'minuteMs'> {
  /** The local chains keep their history here. */
  dataDir: string;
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
  localSolana: { network: string; rpcUrl: string; tokens: Token[] } | null;
  /** Throws an error that says what to fix, unless every network can take the listing's payments. */
  checkListing(listing: Listing): Promise<void>;
  findPayee(chain: Chain, listing: Omit<Listing, 'price'>): Promise<Payee>;
  checkLedger(query?: LedgerQuery, signal?: AbortSignal): Promise<LedgerReport>;
  tryPayments(ownerId: string, listing: Listing): Promise<TrialPayment[]>;
  usage(accountId: string, days: number): Promise<Usage>;
  countFees(ownerId: string): Promise<void>;
  close(): Promise<void>;
}

async function openLocalChains({ dataDir, sealer }: CommerceOptions, clock: Clock): Promise<LocalChain[]> {
  const folder = join(dataDir, 'chains');
  // The keys derive from the master key. A well-known key is unsafe, as its signatures also work on public test
  // networks.
  const seed = (family: string): string => sealer.digest('local chain', family);
  const results = await Promise.allSettled([
    openLocalEvm(folder, seed('evm'), clock),
    import('./local/local-solana.ts').then(({ openLocalSolana }) => openLocalSolana(folder, seed('solana'), clock)),
  ]);
  const locals = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  const failure = results.find((result) => result.status === 'rejected');
  if (!failure) return locals;
  await Promise.all(locals.map((local) => local.close()));
  throw failure.reason;
}

export async function openCommerce(options: CommerceOptions): Promise<Commerce> {
  const { db, sealer, minuteMs, chains: settings, clock = systemClock, logger = silentLogger } = options;
  const locals = settings.kind === 'local' ? await openLocalChains(options, clock) : [];
  const chains =
    settings.kind === 'public'
      ? await (await import('./chains/public-chains.ts')).openPublicChains(settings, { db, clock, logger })
      : locals.map((local) => local.chain);
  const testMoney = chains.length > 0 && !usesRealMoney(settings);
  const localChain = locals.length > 0;
  const context: CommerceContext = { db, sealer, clock, logger, chains, minuteMs, testMoney, localChain };
  const funding = new Mutex();
  const [evm, solana] = locals;
  return {
    billing: createBilling(context),
    wallets: createWallets(context),
    chains,
    faucet: evm ? (address) => mintTestTokens(locals, address) : null,
    fundForTesting: (ownerId) => funding.run(() => fundOnce(context, locals, ownerId)),
    localChain: evm ? { network: LOCAL_EVM.network, rpcUrl: evm.rpcUrl, usdc: LOCAL_EVM.usdc } : null,
    localSolana: solana ? { network: LOCAL_SOLANA.network, rpcUrl: solana.rpcUrl, tokens: LOCAL_SOLANA.tokens } : null,
    checkListing: (listing) => checkListing(context, listing),
    findPayee: (chain, listing) => findPayee(context, chain, listing),
    checkLedger: (query = LedgerQuery.parse({}), signal) => checkLedger(context, query, signal),
    tryPayments: (ownerId, listing) => tryPayments(context, ownerId, listing),
    usage: (accountId, days) => readUsage(context, accountId, days),
    countFees: (ownerId) => countFees(context, ownerId),
    async close() {
      await Promise.all(locals.map((local) => local.close()));
    },
  };
}
