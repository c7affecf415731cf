import { z } from 'zod';
import { requireApproved } from '../../accounts/accounts.ts';
import { type Agent, createAgent, getAgent, getOwnAgent, listAgents, updateAgent } from '../../accounts/agents.ts';
import type { Credential } from '../../accounts/credentials.ts';
import { readScore } from '../../accounts/reputation.ts';
import { AgentComputerError, hasCode } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import { AgentListing, AgentProfile, AgentSettings, DEFAULT_AGENT_ID } from '../../protocol/agent.ts';
import { Tier } from '../../protocol/computer-settings.ts';
import { toListing } from '../../sessions/hire-plan.ts';
import { ID_CURSOR, Next, paged, pageQuery } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

function invalid(field: string, message: string): AgentComputerError {
  return new AgentComputerError('invalid_request', `${field}: ${message}`, { detail: { field } });
}

export function agentRoutes({ db, billing, commerce, models, diary, runtime }: Services): Route[] {
  async function describe(agent: Agent): Promise<AgentListing> {
    const { id, name, description, avatar } = agent;
    const prices: AgentListing['prices'] = {};
    for (const tier of runtime.tiers) {
      const price = agent.prices[tier];
      if (price) prices[tier] = { ...price, offers: await billing.offers(toListing(agent, price)) };
    }
    const tiers = Tier.options.filter((tier) => prices[tier]);
    return {
      id,
      name,
      description,
      avatar,
      hasModel: models.defaultId !== null,
      model: models.defaultId,
      tiers,
      prices,
    };
  }

  async function profileOf(id: string, accountId: string | null): Promise<AgentProfile> {
    const agent = await getAgent(db, id);
    const payTo = agent.payeeId === id ? agent.payTo : {};
    const own = agent.accountId === accountId ? { instructions: agent.instructions, payTo } : {};
    return {
      ...(await describe(agent)),
      address: await diary.ensureAddress(id),
      feedback: await readScore(db, id),
      ...own,
    };
  }

  /** Refuses terms that this account may not set, or on which the agent could not be paid. */
  async function checkTerms(
    id: string,
    changes: Partial<AgentSettings>,
    by: Credential,
    current: Agent,
  ): Promise<void> {
    if (changes.prices === undefined && changes.payTo === undefined) return;
    requireApproved(by.account, 'Setting a price or a payTo');
    if (id === DEFAULT_AGENT_ID)
      throw invalid('prices', "the default agent's terms are the server's --price and --*-pay-to.");
    const payTo = changes.payTo ?? (current.payeeId === id ? current.payTo : {});
    for (const [tier, price] of Object.entries(changes.prices ?? current.prices)) {
      const isFree = Number(price.usd) === 0;
      if (changes.prices && !runtime.tiers.some((served) => served === tier))
        throw invalid('prices', `this server has no ${tier} tier: ${runtime.desktop.missing}.`);
      if (isFree && price.three)
        throw invalid('prices', 'a $THREE price needs a usd price, at which it counts toward caps.');
      if (!isFree && commerce.chains.length === 0)
        throw invalid('prices', 'this server runs with --price 0, and takes no money.');
      await commerce.checkListing({ agentId: id, price, payTo }).catch((error) => {
        throw hasCode(error, 'invalid_setting') ? invalid('payTo', error.message) : error;
      });
    }
  }

  return [
    route(
      {
        method: 'get',
        path: '/api/agents',
        summary: 'The agents for hire, with their prices',
        access: 'public',
        query: pageQuery(ID_CURSOR),
        answers: { 200: z.object({ agents: z.array(AgentListing), next: Next, testMoney: z.boolean() }) },
      },
      async ({ c, query, accountId }) => {
        const { rows, next } = await paged(query, (limit, cursor) => listAgents(db, accountId, limit, cursor));
        return c.json({ agents: await Promise.all(rows.map(describe)), next, testMoney: billing.testMoney });
      },
    ),
    route(
      {
        method: 'get',
        path: '/api/agents/:id',
        summary: 'One agent',
        access: 'public',
        answers: { 200: AgentProfile },
      },
      async ({ c, accountId }) => c.json(await profileOf(c.req.param('id') ?? '', accountId)),
    ),
    route(
      {
        method: 'post',
        path: '/api/agents',
        summary: 'Create an agent',
        access: 'account',
        scope: 'agents',
        body: AgentSettings,
        answers: { 201: AgentProfile },
      },
      async ({ c, body, accountId, credential }) => {
        const id = newId('agt');
        await checkTerms(id, body, credential, await getAgent(db, DEFAULT_AGENT_ID));
        await createAgent(db, id, accountId, body);
        return c.json(await profileOf(id, accountId), 201);
      },
    ),
    route(
      {
        method: 'patch',
        path: '/api/agents/:id',
        summary: 'Edit your agent. Running sessions keep their terms',
        access: 'account',
        scope: 'agents',
        body: AgentSettings.partial(),
        answers: { 200: AgentProfile },
      },
      async ({ c, body, accountId, credential }) => {
        const agent = await getOwnAgent(db, c.req.param('id') ?? '', accountId);
        await checkTerms(agent.id, body, credential, agent);
        await updateAgent(db, agent.id, body);
        return c.json(await profileOf(agent.id, accountId));
      },
    ),
  ];
}
