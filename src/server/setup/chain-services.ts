import { AgentComputerError } from '../../base/errors.ts';
import type { IdentityRegistry } from '../../commerce/chains/agent-registry.ts';
import type { EvmChain } from '../../commerce/chains/evm-chain.ts';
import { DEPLOYED_REGISTRIES, LOCAL_REGISTRIES } from '../../commerce/chains/networks.ts';
import type { Commerce } from '../../commerce/index.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { Notary } from '../../provenance/anchors.ts';
import { invalidSetting } from '../config/setting.ts';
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
  chain: EvmChain;
  /** `namespace:chainId:address` of the identity registry. */
  id: string;
  reputation: string | undefined;
  /** Whether others can fetch a file from this server, as far as they can read the chain. */
  hasAddress: boolean;
  /** This needs the operator's key. */
  open?: () => Promise<IdentityRegistry>;
}

export async function openRegistry(
  { chains, localChain }: Commerce,
  settings: Settings,
): Promise<Registry | undefined> {
  const chain = chains.find((candidate): candidate is EvmChain => candidate.family === 'evm');
  const given = {
    '--identity-registry': settings.identityRegistry,
    '--reputation-registry': settings.reputationRegistry,
  };
  for (const [flag, address] of Object.entries(given)) {
    if (!address) continue;
    if (!chain) throw invalidSetting(`${flag} needs --evm-network.`);
    // A node that is down is no reason to refuse an address.
    const hasCode = await chain.client.getCode({ address: address as `0x${string}` }).then(Boolean, () => true);
    if (!hasCode) throw invalidSetting(`${flag}: there is no contract at ${address} on ${nameNetwork(chain.network)}.`);
  }
  const usual = localChain ? LOCAL_REGISTRIES : DEPLOYED_REGISTRIES[chain?.network ?? ''];
  const identity = settings.identityRegistry ?? usual?.identity;
  if (!chain || !identity) return undefined;
  // A reputation registry knows the agents of one identity registry only.
  const isUsual = identity.toLowerCase() === usual?.identity.toLowerCase();
  const reputation = settings.reputationRegistry ?? (isUsual ? usual?.reputation : undefined);
  const { network, operator, client } = chain;
  const registry = {
    chain,
    id: `${network}:${identity}`,
    reputation,
    hasAddress: !!(localChain ?? settings.publicUrl),
  };
  if (!operator) return registry;
  const open = async () =>
    new (await import('../../commerce/chains/agent-registry.ts')).IdentityRegistry(client, operator, network, identity);
  return { ...registry, open };
}
