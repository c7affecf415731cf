import type { Token } from './chain.ts';

export interface EvmNetwork {
  network: `eip155:${number}`;
  chainId: number;
  usdc: `0x${string}`;
  /** USDC's EIP-712 domain. */
  domain: { name: string; version: string };
  testMoney: boolean;
}

export interface SolanaNetwork {
  network: `solana:${string}`;
  tokens: Token[];
  testMoney: boolean;
}

export const EVM_NETWORKS = {
  base: {
    network: 'eip155:8453',
    chainId: 8453,
    usdc: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913',
    domain: { name: 'USD Coin', version: '2' },
    testMoney: false,
  },
  'base-sepolia': {
    network: 'eip155:84532',
    chainId: 84_532,
    usdc: '0x036CbD53842c5426634e7929541eC2318f3dCF7e',
    domain: { name: 'USDC', version: '2' },
    testMoney: true,
  },
} satisfies Record<string, EvmNetwork>;

/** Multicall3 has this address on every public EVM network. */
export const MULTICALL = '0xcA11bde05977b3631167028862bE2a173976CA11';

/** The factories of Coinbase Smart Wallet, versions 1 and 1.1. */
export const WALLET_FACTORIES = [
  '0x0ba5ed0c6aa8c49038f819e587e2633c4a9f428a',
  '0xba5ed110efdba3d005bfc882d75358acbbb85842',
];

export const THREE: Token = { symbol: 'THREE', asset: 'FeMbDoX7R1Psc4GEcvJdsbNbZA3bfztcyDCatJVJpump', decimals: 6 };

export const SOLANA_NETWORKS = {
  mainnet: {
    network: 'solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp',
    tokens: [{ symbol: 'USDC', asset: 'EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v', decimals: 6 }, THREE],
    testMoney: false,
  },
  devnet: {
    network: 'solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1',
    tokens: [{ symbol: 'USDC', asset: '4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU', decimals: 6 }],
    testMoney: true,
  },
} satisfies Record<string, SolanaNetwork>;

/** The local chains borrow the test networks' ids and USDC addresses, so a stock client pays them as it is. */
export const LOCAL_EVM: EvmNetwork = EVM_NETWORKS['base-sepolia'];
export const LOCAL_SOLANA: SolanaNetwork = {
  ...SOLANA_NETWORKS.devnet,
  tokens: [...SOLANA_NETWORKS.devnet.tokens, THREE],
};

/** Where the local EVM chain keeps its small stand-ins for the ERC-8004 registries. */
export const LOCAL_REGISTRIES = {
  identity: '0x0000000000000000000000000000000080040001',
  reputation: '0x0000000000000000000000000000000080040002',
};
