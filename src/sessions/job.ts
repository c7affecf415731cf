import { type Brain, type BrainOptions, createBrain, type Engine } from '../brain/index.ts';
import type { Listing, Order } from '../commerce/billing.ts';
import { SecretVault } from '../guard/secret-vault.ts';
import { requireApproved } from '../identity/accounts.ts';
import { type Agent, getAgent } from '../identity/agents.ts';
import { noSuchProfile } from '../identity/profiles.ts';
import type { Account } from '../protocol/account.ts';
import { DEFAULT_AGENT_ID } from '../protocol/agent.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import type { Files } from '../protocol/file.ts';
import type { HireRequest } from '../protocol/hire.ts';
import type { Price } from '../protocol/money.ts';
import type { DrivenBy } from '../protocol/session.ts';
import type { StorageState } from '../protocol/storage-state.ts';
import type { Dependencies } from './dependencies.ts';
import { recollections } from './recollections.ts';

const UI_TARS: Record<string, BrainOptions['uiTars']> = { 'ui-tars-1.0': '1.0', 'ui-tars-1.5': '1.5' };

export interface Hirer {
  account: Account | null;
  /** Set when one of the account's agents hires, with its own key, wallet and caps. */
  agentId: string | null;
  /** The x402 payment that came with the request. */
  paymentHeader: string | undefined;
  resourceUrl: string;
}

/** A hire that can be served, before any money or capacity is taken for it. */
export interface Job {
  request: HireRequest;
  hirer: Hirer;
  agent: Agent;
  order: Order;
  drivenBy: DrivenBy;
  brain: Brain | undefined;
  /** A brain for the first instruction of a session that the caller was driving. Throws `no_model`. */
  brainFor(task: string): Brain;
  vault: SecretVault;
  storage: StorageState | undefined;
  /** Set if the computer is a room's: it works in the room's folder, and is not idle while a turn runs. */
  room?: { id: string; files: Files; isBusy(): boolean };
}

/** Refuses whatever cannot be served, so that nobody is asked to pay for it. */
export async function planJob(
  deps: Dependencies,
  request: HireRequest,
  hirer: Hirer,
  roomVault?: SecretVault,
): Promise<Job> {
  const agent = await getAgent(deps.db, request.agentId ?? DEFAULT_AGENT_ID);
  deps.runtime.requireSupport(request);
  const order = orderOf(request, agent, hirer);
  const vault = roomVault ?? vaultOf(deps, request);
  requireServable(request, deps.minuteMs);
  if (request.webhook) await deps.egress.check(request.webhook.url);
  const { task, playbook, params, outputSchema, maxSteps } = request;
  const chosenModel = request.model ? deps.models.choose(request.model) : undefined;
  const mayThink = chosenModel !== undefined || deps.models.defaultId !== null;
  const shared = {
    engine: await engineOf(deps, request),
    uiTars: UI_TARS[request.brain ?? ''],
    // An agent that hires does not get what is remembered of its owner.
    extensions: mayThink
      ? await recollections(deps, { agentId: agent.id, accountId: hirer.agentId ? null : order.accountId, vault })
      : [],
    tier: request.tier,
    outputSchema,
    maxSteps,
    instructions: agent.instructions ?? undefined,
    tokenBudget: { tokensPerMinute: deps.tokensPerMinute, minuteMs: deps.minuteMs },
    stepTimeoutMs: deps.stepTimeoutMs,
    clock: deps.clock,
  };
  const brainFor = (text: string): Brain =>
    createBrain({ ...shared, task: vault.scrub(text), model: chosenModel ?? deps.models.choose() });

  let brain: Brain | undefined;
  if (playbook !== undefined) {
    const model = chosenModel ?? (deps.models.defaultId ? deps.models.choose() : undefined);
    brain = createBrain({ ...shared, task: task && vault.scrub(task), playbook, params, model });
  } else if (task) {
    brain = brainFor(task);
  }
  const drivenBy = playbook !== undefined ? 'playbook' : task ? 'model' : 'caller';
  const storage = await storageOf(deps, request, hirer);
  return { request, hirer, agent, order, drivenBy, brain, brainFor, vault, storage };
}

/** Credit cannot be withdrawn, so nobody is sold minutes that their own time limit rules out. */
function requireServable({ prepayMinutes, maxDurationS }: HireRequest, minuteMs: number): void {
  const most = Math.ceil((maxDurationS * 1000) / minuteMs);
  if (prepayMinutes <= most) return;
  const message = `prepayMinutes: a maxDurationS of ${maxDurationS} allows at most ${most}. Raise that, or prepay fewer.`;
  throw new AgentComputerError('invalid_request', message, { detail: { field: 'prepayMinutes' } });
}

export function listingOf({ id, payeeId, payTo }: Agent, price: Price): Listing {
  return { agentId: id, payeeId, price, payTo };
}

function orderOf(request: HireRequest, agent: Agent, { account, agentId, paymentHeader, resourceUrl }: Hirer): Order {
  const accountId = account?.id ?? null;
  const price = agent.prices[request.tier];
  if (!price) {
    const message = `tier: this agent offers ${Object.keys(agent.prices).join(' and ')}, not ${request.tier}.`;
    throw new AgentComputerError('invalid_request', message, { detail: { field: 'tier' } });
  }
  if (Number(price.usd) === 0) {
    if (!account) throw needsKey('This agent is free, so hiring it');
    requireApproved(account, 'A free agent');
  }
  if (!accountId && request.payWith === 'wallet') throw needsKey('Paying from a managed wallet');
  const usesWallet = accountId !== null && request.payWith !== 'x402';
  return {
    listing: listingOf(agent, price),
    accountId,
    source: usesWallet
      ? { kind: 'wallet', ownerId: agentId ?? accountId }
      : { kind: 'x402', header: paymentHeader, resourceUrl },
    asset: request.asset,
    network: request.network,
    prepayMinutes: request.prepayMinutes,
    maxSpendUsd: request.maxSpendUsd,
    queueTimeoutS: request.queueTimeoutS,
  };
}

async function engineOf(deps: Dependencies, request: HireRequest): Promise<Engine | undefined> {
  const { brain = 'default', secrets = {}, playbook } = request;
  if (brain !== 'stagehand' && brain !== 'browser-use') return undefined;
  const refusal = (problem: string): AgentComputerError =>
    new AgentComputerError('invalid_request', `brain: ${brain} ${problem}. Use the default brain.`, {
      detail: { field: 'brain' },
    });
  if (Object.keys(secrets).length > 0) throw refusal('works over CDP, which could read your secrets');
  if (playbook !== undefined) throw refusal('plays no playbook');
  // Throws `no_model` now, though the first task may come later.
  deps.models.choose(request.model);
  return deps.engines.find(brain);
}

export function vaultOf({ runtime }: Dependencies, { tier, secrets, model, proxy }: HireRequest): SecretVault {
  // Secrets can also be added mid-run, and the same ones are refused then.
  const vault = new (class extends SecretVault {
    override add(added: Secrets): void {
      runtime.requireSupport({ tier, secrets: added });
      super.add(added);
    }
  })();
  if (secrets) vault.add(secrets);
  if (typeof model === 'object') vault.hide(model.apiKey);
  const proxyPassword = proxy && new URL(proxy).password;
  if (proxyPassword) vault.hide(proxyPassword);
  return vault;
}

async function storageOf(deps: Dependencies, request: HireRequest, hirer: Hirer): Promise<StorageState | undefined> {
  const { profile, saveProfile } = request;
  if (!profile) return undefined;
  if (!hirer.account) throw needsKey('A profile belongs to an account, so using one');
  if (hirer.agentId) throw new AgentComputerError('forbidden', "An agent's key cannot use its account's saved logins.");
  const storage = await deps.profiles.find(hirer.account.id, profile);
  if (storage) return storage;
  if (!saveProfile) throw noSuchProfile(profile);
  await deps.profiles.requireRoom(hirer.account.id, profile);
  return undefined;
}

function needsKey(what: string): AgentComputerError {
  return new AgentComputerError('unauthorized', `${what} needs an API key: send "Authorization: Bearer KEY".`);
}
