import { NETWORK_IDS, THREE_MINT, USDC_ON } from '../../protocol/tokens.ts';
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
    network: NETWORK_IDS.base,
    chainId: 8453,
    usdc: USDC_ON[NETWORK_IDS.base],
    domain: { name: 'USD Coin', version: '2' },
    testMoney: false,
  },
  'base-sepolia': {
    network: NETWORK_IDS.baseSepolia,
    chainId: 84_532,
    usdc: USDC_ON[NETWORK_IDS.baseSepolia],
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

export const THREE: Token = { symbol: 'THREE', asset: THREE_MINT, decimals: 6 };

export const SOLANA_NETWORKS = {
  mainnet: {
    network: NETWORK_IDS.solana,
    tokens: [{ symbol: 'USDC', asset: USDC_ON[NETWORK_IDS.solana], decimals: 6 }, THREE],
    testMoney: false,
  },
  devnet: {
    network: NETWORK_IDS.solanaDevnet,
    tokens: [{ symbol: 'USDC', asset: USDC_ON[NETWORK_IDS.solanaDevnet], decimals: 6 }],
    testMoney: true,
  },
} satisfies Record<string, SolanaNetwork>;

/** The local chains borrow the test networks' ids and USDC addresses, so a stock client pays them as it is. */
export const LOCAL_EVM: EvmNetwork = EVM_NETWORKS['base-sepolia'];
export const LOCAL_SOLANA: SolanaNetwork = {
  ...SOLANA_NETWORKS.devnet,
  tokens: [...SOLANA_NETWORKS.devnet.tokens, THREE],
};

/** The ERC-8004 registries that the standard's authors deployed. */
export const DEPLOYED_REGISTRIES: Record<string, { identity: string; reputation: string }> = {
  [NETWORK_IDS.base]: {
    identity: '0x8004A169FB4a3325136EB29fA0ceB6D2e539a432',
    reputation: '0x8004BAa17C55a88189AE136b182e5fdA19dE9b63',
  },
  [NETWORK_IDS.baseSepolia]: {
    identity: '0x8004A818BFB912233c491871b3d84c89A494BD9e',
    reputation: '0x8004B663056A597Dffe9eCcC1965A193B7388713',
  },
};

/** Where the local EVM chain keeps its small stand-ins for the ERC-8004 registries. */
export const LOCAL_REGISTRIES = {
  identity: '0x0000000000000000000000000000000080040001',
  reputation: '0x0000000000000000000000000000000080040002',
};
