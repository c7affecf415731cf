import type { Chain } from '../chains/chain.ts';

/** A test chain that runs inside this server. */
export interface LocalChain {
  chain: Chain;
  rpcUrl: string;
  mint(address: string, asset: string, amount: bigint): Promise<void>;
  close(): Promise<void>;
}
