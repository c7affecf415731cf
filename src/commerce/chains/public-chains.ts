import { HTTPFacilitatorClient } from '@x402/core/server';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import type { Exclusive } from '../../store/locks.ts';
import type { NetworkSettings, PublicChains } from '../chain-settings.ts';
import type { Chain } from './chain.ts';
import { summarizeError } from './facilitator.ts';
import { EVM_NETWORKS, SOLANA_NETWORKS } from './networks.ts';

const FACILITATOR_TIMEOUT_MS = 30_000;

const invalid = (message: string): AgentComputerError => new AgentComputerError('invalid_setting', message);

async function connectFacilitator({ facilitator, operatorKey }: NetworkSettings<string>, network: string) {
  if (!facilitator?.url) {
    if (operatorKey) return undefined;
    throw invalid(`Nothing can settle payments on ${network}: give an operator key or a facilitator URL.`);
  }
  const headers: Record<string, string> = facilitator.token ? { authorization: `Bearer ${facilitator.token}` } : {};
  const client = new HTTPFacilitatorClient({
    url: facilitator.url,
    timeoutMs: FACILITATOR_TIMEOUT_MS,
    createAuthHeaders: async () => ({ verify: headers, settle: headers, supported: headers }),
  });
  const { kinds } = await client.getSupported().catch((error) => {
    throw invalid(`The facilitator did not say what it supports (${summarizeError(error)}): check its URL and token.`);
  });
  const kind = kinds.find((entry) => entry.x402Version === 2 && entry.scheme === 'exact' && entry.network === network);
  if (!kind) throw invalid(`The facilitator does not settle x402 version 2 "exact" on ${network}: use one that does.`);
  return Object.assign(client, { feePayer: String(kind.extra?.feePayer ?? '') });
}

async function openEvm(settings: NonNullable<PublicChains['evm']>, exclusive?: Exclusive): Promise<Chain> {
  const network = EVM_NETWORKS[settings.network];
  const facilitator = await connectFacilitator(settings, network.network);
  const { evmChain } = await import('./evm-chain.ts');
  try {
    const operatorKey = settings.operatorKey?.replace(/^(0x)?/i, '0x');
    return evmChain({ network, rpcUrl: settings.rpcUrl, operatorKey, facilitator, exclusive });
  } catch {
    // The library's own message would quote the key.
    throw invalid('The EVM operator key is not a private key: give its 64 hexadecimal digits.');
  }
}

async function openSolana(settings: NonNullable<PublicChains['solana']>): Promise<Chain> {
  const known = SOLANA_NETWORKS[settings.network];
  const tokens = known.tokens.filter(({ symbol }) => symbol === 'USDC' || settings.three);
  if (settings.three && tokens.length === 1)
    throw invalid(`There is no $THREE on ${settings.network}: drop its price.`);
  const facilitator = await connectFacilitator(settings, known.network);
  if (facilitator?.feePayer === '') throw invalid(`The facilitator names no fee payer for ${known.network}.`);
  const { solanaChain } = await import('./solana-chain.ts');
  return solanaChain({ ...settings, network: { ...known, tokens }, facilitator }).catch(() => {
    throw invalid('The Solana operator key is not a private key: give it in base58, or as a JSON array of 64 bytes.');
  });
}

/** Connects to each network, and throws if one does not match the settings. */
export async function openPublicChains({ evm, solana }: PublicChains, exclusive?: Exclusive): Promise<Chain[]> {
  if (evm && solana && EVM_NETWORKS[evm.network].testMoney !== SOLANA_NETWORKS[solana.network].testMoney) {
    throw invalid('One network has real money and the other test money, which anyone can get: use two of a kind.');
  }
  const chains = await Promise.all([
    ...(evm ? [openEvm(evm, exclusive)] : []),
    ...(solana ? [openSolana(solana)] : []),
  ]);
  const problems = await Promise.all(chains.map((chain) => chain.check().catch((error) => [messageOf(error)])));
  if (problems.flat().length > 0) throw invalid(problems.flat().join(' '));
  return chains;
}
