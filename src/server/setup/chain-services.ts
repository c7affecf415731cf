import { AgentComputerError } from '../../base/errors.ts';
import type { EvmChain } from '../../commerce/chains/evm-chain.ts';
import { LOCAL_REGISTRIES } from '../../commerce/chains/networks.ts';
import type { Commerce } from '../../commerce/index.ts';
import type { Notary } from '../../provenance/anchors.ts';
import type { Settings } from '../config/settings.ts';

// What the chains do besides moving money.

/** The chain that `--anchor` names. */
export function createNotary({ chains }: Commerce, { anchor }: Settings): Notary | undefined {
  if (anchor === 'off') return undefined;
  const chain = chains.find(({ family }) => family === anchor);
  if (chain?.writeMemo) return { network: chain.network, write: chain.writeMemo };
  const message = `--anchor ${anchor} needs that chain: a price above 0 or --${anchor}-network, and on a public network its operator key.`;
  throw new AgentComputerError('invalid_setting', message);
}

/** The ERC-8004 registries. */
export interface Registry {
  network: string;
  /** `namespace:chainId:address` of the identity registry. */
  id: string;
  register?: (agentUri: string) => Promise<{ tokenId: string; transaction: string }>;
  feedbackCall?: (
    tokenId: string,
    score: number,
    uri: string,
    file: string,
  ) => Promise<{ network: string; to: string; data: string }>;
}

export function createRegistry({ chains, localChain }: Commerce, settings: Settings): Registry | undefined {
  const chain = chains.find((candidate): candidate is EvmChain => candidate.family === 'evm');
  const identity = settings.identityRegistry ?? (localChain ? LOCAL_REGISTRIES.identity : undefined);
  const reputation = settings.reputationRegistry ?? (localChain ? LOCAL_REGISTRIES.reputation : undefined);
  if (!identity) return undefined;
  if (!chain) throw new AgentComputerError('invalid_setting', '--identity-registry needs --evm-network.');
  const { network, operator } = chain;
  const calls = () => import('../../commerce/chains/agent-registry.ts');
  const registry: Registry = { network, id: `${network}:${identity}` };
  if (operator) registry.register = async (uri) => (await calls()).registerAgent({ operator, identity }, uri);
  if (reputation) {
    registry.feedbackCall = async (...call) => ({
      network,
      to: reputation,
      data: (await calls()).feedbackCall(...call),
    });
  }
  return registry;
}
