import { requireApproved } from '../../accounts/accounts.ts';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { listRegistrations, type Registration } from '../../accounts/reputation.ts';
import type { Consent } from '../../commerce/chains/agent-registry.ts';
import type { Account } from '../../protocol/account.ts';
import type { REGISTRY_ROUTES } from '../../protocol/api/agents.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';
import { publishAgent } from '../registrar.ts';

export function registeredAs({ tokenId, registry }: Registration): { agentId: number; agentRegistry: string } {
  return { agentId: Number(tokenId), agentRegistry: registry };
}

export function registryHandlers(services: Services): Handlers<typeof REGISTRY_ROUTES> {
  const { db, url, diary, commerce } = services;

  async function publish(id: string, account: Account, consent?: Consent) {
    const agent = await getOwnAgent(db, id, account.id);
    requireApproved(account, "Registering, which spends the operator's gas,");
    const { registration, toSign } = await publishAgent(services, agent.id, consent);
    const { transaction, isWalletSet, payTo } = registration;
    return { ...registeredAs(registration), transaction, agentWallet: isWalletSet ? payTo : null, toSign };
  }

  return {
    'GET /api/agents/:id/registration.json': async ({ params }) => {
      const agent = await getAgent(db, params.id);
      const isPaid = commerce.chains.length > 0 && Object.values(agent.prices).some(({ usd }) => Number(usd) > 0);
      const wallets = commerce.chains.map(async (chain) => {
        const { address } = await commerce.findPayee(chain, { ...agent, agentId: agent.id });
        return { name: 'agentWallet', endpoint: `${chain.network}:${address}` };
      });
      return {
        type: 'https://eips.ethereum.org/EIPS/eip-8004#registration-v1',
        name: agent.name,
        description: agent.description || 'Works in an isolated browser, by the minute.',
        image: agent.avatar ?? `${url}/icon.svg`,
        services: [
          { name: 'web', endpoint: `${url}/hire?agent=${agent.id}` },
          { name: 'OpenAPI', endpoint: `${url}/openapi.json` },
          {
            name: 'diary',
            endpoint: `${url}/api/agents/${agent.id}/diary`,
            signer: await diary.ensureAddress(agent.id),
          },
          ...(await Promise.all(wallets)),
        ],
        x402Support: isPaid,
        active: true,
        registrations: (await listRegistrations(db, agent.id)).map(registeredAs),
        supportedTrust: ['reputation'],
      };
    },

    'POST /api/agents/:id/registrations': ({ params, caller }) => publish(params.id, caller.account),
    'POST /api/agents/:id/registrations/wallet': ({ params, caller, body }) => publish(params.id, caller.account, body),
  };
}
