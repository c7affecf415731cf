import type { Chain } from '../chains/chain.ts';

export interface LocalChain {
  chain: Chain;
  rpcUrl: string;
  mint(address: string, asset: string, amount: bigint): Promise<void>;
  close(): Promise<void>;
}
