import { requireApproved } from '../accounts/accounts.ts';
import { type Agent, getAgent } from '../accounts/agents.ts';
import type { Parent } from '../accounts/credentials.ts';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import type { Models } from '../brain/model/models.ts';
import { isQuickToParse } from '../brain/parsing/parser-pool.ts';
import { parsePlaybook } from '../brain/playbook/parse.ts';
import type { Listing, Order } from '../commerce/billing.ts';
import { withDefaultDomains } from '../guard/secret-domains.ts';
import type { Account } from '../protocol/account.ts';
import { DEFAULT_AGENT_ID, HIRE_DEFAULTS } from '../protocol/defaults.ts';
import { type HireRequest, isEngineName } from '../protocol/hire.ts';
import type { Price } from '../protocol/money.ts';
import { asksForModel } from '../protocol/pricing.ts';
import { consentNeeded, findLogin, mayUsePrivateData } from './agent-consent.ts';
import type { Dependencies } from './dependencies.ts';
import { priceHire } from './model-pricing.ts';

type Deps = Pick<Dependencies, 'db' | 'issuer' | 'minuteMs' | 'modelFloor' | 'models' | 'runtime'>;

export interface Hirer {
  account: Account | null;
  /** Set when one of the account's agents hires, with its own key, wallet and caps. */
  agentId: string | null;
  /** The client's network address, if the hire came by a request of its own. */
  address?: string;
  /** The x402 payment that came with the request. */
  paymentHeader?: string | undefined;
  /** The credential with which the session's tokens end. */
  parent?: Parent | undefined;
}

/** A hire that has passed the checks which cost the server next to nothing. */
export interface HirePlan {
  request: HireRequest;
  hirer: Hirer;
  agent: Agent;
  order: Order;
  /** The models that its price pays for. */
  models: Models;
}

/**
 * Refuses what plainly cannot be served, so that nobody is asked to sign a payment for it. Anyone can make the server
 * run this, so whatever takes time in proportion to the request belongs in `prepareHire`.
 */
export async function planHire(deps: Deps, given: HireRequest, hirer: Hirer): Promise<HirePlan> {
  const { db, runtime, minuteMs, issuer } = deps;
  const request = given.guidedLogin ? withLoginDefaults(given, runtime) : given;
  const { playbook, startUrl, secrets = {}, storedSecrets = [], profile } = request;
  const agent = await getAgent(db, request.agentId ?? DEFAULT_AGENT_ID);
  runtime.requireSupport(request);
  const { price, models } = priceHire(deps, requirePrice(agent, request), request, hirer.account);
  const order = buildOrder(request, agent, price, hirer, `${issuer}/api/sessions`);
  requireServable(request, minuteMs);
  if (isEngineName(request.brain)) requireEngineFits(request);
  if (asksForModel(request)) models.choose(request.model);
  if (playbook === undefined) withDefaultDomains(secrets, startUrl ? [startUrl] : []);
  else if (order.source.kind === 'x402' && !hirer.paymentHeader && isQuickToParse(playbook)) parsePlaybook(playbook);
  if (profile) requireOwnAccount(hirer, 'A profile');
  if (storedSecrets.length > 0) requireOwnAccount(hirer, 'A stored secret');
  const entrusted = findLogin(request) ?? (Object.keys(secrets).length + storedSecrets.length > 0 && 'secrets');
  if (entrusted && !mayUsePrivateData(agent, order.accountId, request)) throw consentNeeded(agent, entrusted);
  return { request, hirer, agent, order, models };
}

/** Sign-in pages are where headless browsers are most often refused, and what a person does there is nobody's to replay. */
function withLoginDefaults(request: HireRequest, runtime: Deps['runtime']): HireRequest {
  return { ...request, windowed: request.windowed ?? runtime.windowed.available, record: request.record ?? false };
}

/** Credit cannot be withdrawn, so nobody is sold minutes that their own time limit rules out. */
function requireServable({ prepayMinutes, maxDurationS }: HireRequest, minuteMs: number): void {
  const most = Math.ceil((maxDurationS * 1000) / minuteMs);
  if (prepayMinutes <= most) return;
  throw invalidField(
    'prepayMinutes',
    `a maxDurationS of ${maxDurationS} allows at most ${most}. Raise that, or prepay fewer.`,
  );
}

export function toListing({ id, payeeId, payTo }: Agent, price: Price): Listing {
  return { agentId: id, payeeId, price, payTo };
}

function requirePrice({ prices }: Agent, { tier }: HireRequest): Price {
  if (prices[tier]) return prices[tier];
  throw invalidField('tier', `this agent offers ${Object.keys(prices).join(' and ')}, not ${tier}.`);
}

function buildOrder(
  request: HireRequest,
  agent: Agent,
  price: Price,
  { account, agentId, paymentHeader }: Hirer,
  resourceUrl: string,
): Order {
  const accountId = account?.id ?? null;
  if (Number(price.usd) === 0) {
    if (!account) throw needsKey('This agent is free, so hiring it');
    requireApproved(account, 'A free agent');
  }
  if (!accountId && request.payWith === 'wallet') throw needsKey('Paying from a managed wallet');
  const usesWallet = accountId !== null && request.payWith !== 'x402';
  return {
    listing: toListing(agent, price),
    accountId,
    source: usesWallet
      ? { kind: 'wallet', ownerId: agentId ?? accountId }
      : { kind: 'x402', header: paymentHeader, resourceUrl },
    asset: request.asset,
    network: request.network,
    prepayMinutes: request.prepayMinutes,
    maxSpendUsd: request.maxSpendUsd,
    maxPrice: { usd: request.maxPriceUsd, three: request.maxPriceThree },
    isDiscoverable: isUsualHire(request, agent, price),
    queueTimeoutS: request.queueTimeoutS,
  };
}

/** A catalogue keeps one set of terms for a URL, so a hire on other terms must not replace those of the usual one. */
function isUsualHire({ tier, prepayMinutes, asset, network }: HireRequest, agent: Agent, { usd }: Price): boolean {
  const isUsualPrice = agent.id === DEFAULT_AGENT_ID && tier === HIRE_DEFAULTS.tier && usd === agent.prices[tier]?.usd;
  return isUsualPrice && prepayMinutes === 1 && !asset && !network;
}

function requireEngineFits({ brain, secrets = {}, storedSecrets = [], playbook }: HireRequest): void {
  const refusal = (problem: string) => invalidField('brain', `${brain} ${problem}. Use the default brain.`);
  if (Object.keys(secrets).length + storedSecrets.length > 0)
    throw refusal('works over CDP, which could read your secrets');
  if (playbook !== undefined) throw refusal('plays no playbook');
}

function requireOwnAccount({ account, agentId }: Hirer, what: string): void {
  if (!account) throw needsKey(`${what} belongs to an account, so using one`);
  if (agentId) throw new AgentComputerError('forbidden', "An agent's key cannot use its account's saved logins.");
}

function needsKey(what: string): AgentComputerError {
  return new AgentComputerError('unauthorized', `${what} needs an API key: send "Authorization: Bearer KEY".`);
}
