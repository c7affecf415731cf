import { EVM_NETWORKS, SOLANA_NETWORKS } from './chains/networks.ts';

/** How to reach one public network. It needs an operator key, a facilitator, or both. */
export interface NetworkSettings<Name> {
  network: Name;
  rpcUrl: string;
  /** Pays the network's fees: for payments unless there is a facilitator, and for memos and token accounts. */
  operatorKey?: string | undefined;
  facilitator?: { url: string; token?: string | undefined } | undefined;
}

export interface PublicChains {
  kind: 'public';
  evm?: NetworkSettings<keyof typeof EVM_NETWORKS> | undefined;
  solana?: (NetworkSettings<keyof typeof SOLANA_NETWORKS> & { three: boolean }) | undefined;
}

export type ChainSettings = { kind: 'none' } | { kind: 'local' } | PublicChains;

export function usesRealMoney(settings: ChainSettings): boolean {
  if (settings.kind !== 'public') return false;
  const { evm, solana } = settings;
  const networks = [evm && EVM_NETWORKS[evm.network], solana && SOLANA_NETWORKS[solana.network]];
  return networks.some((network) => network?.testMoney === false);
}
