import { EVM_NETWORKS, SOLANA_NETWORKS } from './chains/networks.ts';

export interface FacilitatorSettings {
  url: string;
  /** A fixed bearer token. */
  token?: string | undefined;
  /** A key of Coinbase CDP or PayAI, which signs a short-lived token for each request. */
  apiKey?: { id: string; secret: string } | undefined;
}

/** How to reach one public network. It needs an operator key, a facilitator, or both. */
export interface NetworkSettings<Name> {
  network: Name;
  /** In order of preference. */
  rpcUrls: string[];
  /** Pays the network's fees: for payments unless there is a facilitator, and for memos and token accounts. */
  operatorKey?: string | undefined;
  facilitator?: FacilitatorSettings | undefined;
  /** The dollars at which one ETH or SOL is valued, to compare a fee with what its payment earns. */
  coinUsd?: number | undefined;
}

export interface PublicChains {
  kind: 'public';
  evm?: (NetworkSettings<keyof typeof EVM_NETWORKS> & { walletFactories?: string[] }) | undefined;
  solana?: (NetworkSettings<keyof typeof SOLANA_NETWORKS> & { three: boolean }) | undefined;
}

export type ChainSettings = { kind: 'none' } | { kind: 'local' } | PublicChains;

export function usesRealMoney(settings: ChainSettings): boolean {
  if (settings.kind !== 'public') return false;
  const { evm, solana } = settings;
  const networks = [evm && EVM_NETWORKS[evm.network], solana && SOLANA_NETWORKS[solana.network]];
  return networks.some((network) => network?.testMoney === false);
}
