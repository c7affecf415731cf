import { z } from 'zod';
import { type Agent, listAgents } from '../../identity/agents.ts';
import { AgentListing } from '../../protocol/agent.ts';
import { Tier } from '../../protocol/computer-settings.ts';
import { ServerInfo } from '../../protocol/server-info.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';

export async function listingOf({ billing, models }: Services, agent: Agent): Promise<AgentListing> {
  const prices: AgentListing['prices'] = {};
  for (const tier of Tier.options) {
    const price = agent.prices[tier];
    if (price)
      prices[tier] = { ...price, offers: await billing.offers({ agentId: agent.id, price, payTo: agent.payTo }) };
  }
  const tiers = Tier.options.filter((tier) => prices[tier]);
  return {
    id: agent.id,
    name: agent.name,
    hasModel: models.defaultId !== null,
    model: models.defaultId,
    tiers,
    prices,
  };
}

export function catalogRoutes(services: Services): Route[] {
  const { db, info, instance } = services;
  return [
    route(
      {
        method: 'get',
        path: '/api/agents',
        summary: 'The agents for hire, with their prices',
        access: 'public',
        answers: { 200: z.object({ agents: z.array(AgentListing), testMoney: z.boolean() }) },
      },
      async ({ c }) => {
        const agents = await Promise.all((await listAgents(db)).map((agent) => listingOf(services, agent)));
        return c.json({ agents, testMoney: info.testMoney });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/server',
        summary: 'What this server is',
        access: 'public',
        answers: { 200: ServerInfo },
      },
      ({ c }) => c.json(info),
    ),
    route(
      {
        method: 'get',
        path: '/healthz',
        summary: 'Whether this process is up',
        access: 'public',
        answers: { 200: z.object({ instance: z.string().describe('Differs on each start') }) },
      },
      ({ c }) => c.json({ instance }),
    ),
  ];
}
