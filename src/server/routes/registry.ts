import { requireApproved } from '../../accounts/accounts.ts';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { addRegistration, listRegistrations, type Registration } from '../../accounts/reputation.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { REGISTRY_ROUTES } from '../../protocol/api/agents.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

export function registeredAs({ tokenId, registry }: Registration): { agentId: number; agentRegistry: string } {
  return { agentId: Number(tokenId), agentRegistry: registry };
}

export function registryHandlers({
  db,
  url,
  diary,
  registry,
  commerce,
  cluster,
}: Services): Handlers<typeof REGISTRY_ROUTES> {
  async function register(agentId: string): Promise<Registration> {
    if (!registry?.register) {
      const message = 'This server has no identity registry: it needs --identity-registry and an EVM operator key.';
      throw new AgentComputerError('conflict', message);
    }
    const earlier = (await listRegistrations(db, agentId)).find((entry) => entry.registry === registry.id);
    if (earlier) return earlier;
    const minted = await registry.register(`${url}/api/agents/${agentId}/registration.json`);
    const registration = { agentId, registry: registry.id, ...minted };
    await addRegistration(db, registration);
    return registration;
  }

  return {
    'GET /api/agents/:id/registration.json': async ({ params }) => {
      const agent = await getAgent(db, params.id);
      const isPaid = commerce.chains.length > 0 && Object.values(agent.prices).some(({ usd }) => Number(usd) > 0);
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
        ],
        x402Support: isPaid,
        active: true,
        registrations: (await listRegistrations(db, agent.id)).map(registeredAs),
        supportedTrust: ['reputation'],
      };
    },

    'POST /api/agents/:id/registrations': async ({ params, caller: { account } }) => {
      const agent = await getOwnAgent(db, params.id, account.id);
      requireApproved(account, "Registering, which spends the operator's gas,");
      // The lock keeps two requests from minting two identities for one agent.
      const registration = await cluster.exclusive(`register ${agent.id}`, () => register(agent.id));
      return { ...registeredAs(registration), transaction: registration.transaction };
    },
  };
}
