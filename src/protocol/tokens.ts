// A client checks a server's terms against these, so they cannot come from the server.

export const NETWORK_IDS = {
  base: 'eip155:8453',
  baseSepolia: 'eip155:84532',
  solana: 'solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp',
  solanaDevnet: 'solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1',
} as const;

export const USDC_ON = {
  [NETWORK_IDS.base]: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913',
  [NETWORK_IDS.baseSepolia]: '0x036CbD53842c5426634e7929541eC2318f3dCF7e',
  [NETWORK_IDS.solana]: 'EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v',
  [NETWORK_IDS.solanaDevnet]: '4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU',
} as const;

export const THREE_MINT = 'FeMbDoX7R1Psc4GEcvJdsbNbZA3bfztcyDCatJVJpump';

export const isTestNetwork = (network: string): boolean =>
  network === NETWORK_IDS.baseSepolia || network === NETWORK_IDS.solanaDevnet;

const NETWORK_NAMES = new Map<string, string>([
  [NETWORK_IDS.base, 'Base'],
  [NETWORK_IDS.baseSepolia, 'Base Sepolia'],
  [NETWORK_IDS.solana, 'Solana'],
  [NETWORK_IDS.solanaDevnet, 'Solana devnet'],
]);

/** Returns the name by which people know a network, or else its id. */
export const nameNetwork = (network: string): string => NETWORK_NAMES.get(network) ?? network;
