import { z } from 'zod';
import { requireApproved } from '../../accounts/accounts.ts';
import { getAgent, getOwnAgent } from '../../accounts/agents.ts';
import { addRegistration, listRegistrations, type Registration } from '../../accounts/reputation.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const Registered = z.object({ agentId: z.number(), agentRegistry: z.string() });

export function registeredAs({ tokenId, registry }: Registration): z.infer<typeof Registered> {
  return { agentId: Number(tokenId), agentRegistry: registry };
}

/** An agent's ERC-8004 identity. */
export function registryRoutes({ db, url, diary, registry, commerce, cluster }: Services): Route[] {
  // One at a time, so that two requests cannot mint two identities for one agent.
  const registering = new Mutex();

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

  return [
    route(
      {
        method: 'get',
        path: '/api/agents/:id/registration.json',
        summary: "An agent's ERC-8004 registration file",
        access: 'public',
        answers: { 200: z.looseObject({ type: z.string(), name: z.string(), registrations: z.array(Registered) }) },
      },
      async ({ c }) => {
        const agent = await getAgent(db, c.req.param('id') ?? '');
        const home = `${url}/api/agents/${agent.id}`;
        const isPaid = commerce.chains.length > 0 && Object.values(agent.prices).some(({ usd }) => Number(usd) > 0);
        return c.json({
          type: 'https://eips.ethereum.org/EIPS/eip-8004#registration-v1',
          name: agent.name,
          description: agent.description || 'Works in an isolated browser, by the minute.',
          image: agent.avatar ?? `${url}/icon.svg`,
          services: [
            { name: 'web', endpoint: `${url}/hire?agent=${agent.id}` },
            { name: 'OpenAPI', endpoint: `${url}/openapi.json` },
            { name: 'diary', endpoint: `${home}/diary`, signer: await diary.ensureAddress(agent.id) },
          ],
          x402Support: isPaid,
          active: true,
          registrations: (await listRegistrations(db, agent.id)).map(registeredAs),
          supportedTrust: ['reputation'],
        });
      },
    ),
    route(
      {
        method: 'post',
        path: '/api/agents/:id/registrations',
        summary: 'Register your agent on the ERC-8004 identity registry; safe to repeat',
        access: 'account',
        scope: 'agents',
        answers: { 200: Registered.extend({ transaction: z.string() }) },
      },
      async ({ c, accountId, credential }) => {
        const agent = await getOwnAgent(db, c.req.param('id') ?? '', accountId);
        requireApproved(credential.account, "Registering, which spends the operator's gas,");
        const once = (): Promise<Registration> => register(agent.id);
        const registration = await registering.run(() => cluster?.exclusive(`register ${agent.id}`, once) ?? once());
        return c.json({ ...registeredAs(registration), transaction: registration.transaction });
      },
    ),
  ];
}
