import { requireApproved } from '../../accounts/accounts.ts';
import { type Agent, createAgent, getAgent, getOwnAgent, listAgents, updateAgent } from '../../accounts/agents.ts';
import type { AccountCaller, Caller } from '../../accounts/caller.ts';
import { readScore } from '../../accounts/reputation.ts';
import { hasCode, invalidField } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { AgentListing, AgentProfile, AgentSettings } from '../../protocol/agent.ts';
import type { AGENT_ROUTES } from '../../protocol/api/agents.ts';
import { Tier } from '../../protocol/computer-settings.ts';
import { DEFAULT_AGENT_ID } from '../../protocol/defaults.ts';
import { mayUseOperatorModel, priceWithModel } from '../../sessions/model-pricing.ts';
import { toListing } from '../../sessions/plan-hire.ts';
import type { Handlers } from '../http/handlers.ts';
import { paged } from '../http/paging.ts';
import type { Services } from '../http/services.ts';

export function agentHandlers({
  db,
  billing,
  commerce,
  models,
  modelFloor,
  diary,
  runtime,
}: Services): Handlers<typeof AGENT_ROUTES> {
  async function describe(agent: Agent, account: Caller['account']): Promise<AgentListing> {
    const { id, name, description, avatar } = agent;
    const prices: AgentListing['prices'] = {};
    for (const tier of runtime.tiers) {
      const price = agent.prices[tier];
      if (!price) continue;
      const offers = await billing.offers(toListing(agent, price));
      const modelOffers = price.modelUsd ? await billing.offers(toListing(agent, priceWithModel(price))) : undefined;
      prices[tier] = { ...price, offers, modelOffers };
    }
    const tiers = Tier.options.filter((tier) => prices[tier]);
    const isOffered = Object.values(agent.prices).some((price) =>
      mayUseOperatorModel(modelFloor, price, account ?? null),
    );
    const model = isOffered ? models.defaultId : null;
    return { id, name, description, avatar, hasModel: model !== null, model, tiers, prices };
  }

  async function readProfile(id: string, caller: Caller): Promise<AgentProfile> {
    const agent = await getAgent(db, id);
    const payTo = agent.payeeId === id ? agent.payTo : {};
    const own = agent.accountId === caller.account?.id ? { instructions: agent.instructions, payTo } : {};
    return {
      ...(await describe(agent, caller.account)),
      address: await diary.ensureAddress(id),
      feedback: await readScore(db, id),
      ...own,
    };
  }

  /** Refuses terms that this account may not set, or on which the agent could not be paid. */
  async function checkTerms(
    id: string,
    changes: Partial<AgentSettings>,
    by: AccountCaller,
    current: Agent,
  ): Promise<void> {
    if (changes.prices === undefined && changes.payTo === undefined) return;
    requireApproved(by.account, 'Setting a price or a payTo');
    if (id === DEFAULT_AGENT_ID)
      throw invalidField('prices', "the default agent's terms are the server's --price and --*-pay-to.");
    const payTo = changes.payTo ?? (current.payeeId === id ? current.payTo : {});
    for (const [tier, price] of Object.entries(changes.prices ?? current.prices)) {
      const isFree = Number(price.usd) === 0;
      if (changes.prices && !runtime.tiers.some((served) => served === tier))
        throw invalidField('prices', `this server has no ${tier} tier: ${runtime.desktop.missing}.`);
      if (isFree && price.three)
        throw invalidField('prices', 'a $THREE price needs a usd price, at which it counts toward caps.');
      if (price.modelUsd && (isFree || Number(price.modelUsd) < Number(price.usd)))
        throw invalidField('prices', 'modelUsd needs a usd price above 0, and may not be below it.');
      if (!isFree && commerce.chains.length === 0)
        throw invalidField('prices', 'this server runs with --price 0, and takes no money.');
      await commerce.checkListing({ agentId: id, price, payTo }).catch((error) => {
        throw hasCode(error, 'invalid_setting') ? invalidField('payTo', error.message) : error;
      });
    }
  }

  return {
    'GET /api/agents/:id': ({ params, caller }) => readProfile(params.id, caller),

    'GET /api/agents': async ({ query, caller: { account } }) => {
      const { rows, next } = await paged(query, (limit, cursor) => listAgents(db, account?.id ?? null, limit, cursor));
      return {
        agents: await Promise.all(rows.map((agent) => describe(agent, account))),
        next,
        testMoney: billing.testMoney,
      };
    },

    'POST /api/agents': async ({ body, caller }) => {
      const id = newId('agt');
      await checkTerms(id, body, caller, await getAgent(db, DEFAULT_AGENT_ID));
      await createAgent(db, id, caller.account.id, body);
      return readProfile(id, caller);
    },

    'PATCH /api/agents/:id': async ({ params, body, caller }) => {
      const agent = await getOwnAgent(db, params.id, caller.account.id);
      await checkTerms(agent.id, body, caller, agent);
      await updateAgent(db, agent.id, body);
      return readProfile(agent.id, caller);
    },
  };
}
