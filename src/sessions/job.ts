import { assembleBrain } from '../brain/create-brain.ts';
import type { Brain, BrainOptions, Extension } from '../brain/index.ts';
import type { PreparedPlaybook } from '../brain/playbook/prepare.ts';
import type { SessionFiles } from '../files/session-files.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { Memories } from '../library/memories.ts';
import { noSuchProfile, type Profile } from '../library/profiles.ts';
import type { DrivenBy } from '../protocol/session.ts';
import { consentNeeded, mayUsePrivateData } from './agent-consent.ts';
import { loadAgentExtensions } from './agent-extensions.ts';
import type { Dependencies } from './dependencies.ts';
import type { HirePlan } from './hire-plan.ts';
import { createVault } from './session-vault.ts';

const UI_TARS: Record<string, BrainOptions['uiTars']> = { 'ui-tars-1.0': '1.0', 'ui-tars-1.5': '1.5' };

/** A hire that can be served, before any money or capacity is taken for it. */
export interface PreparedHire extends HirePlan {
  drivenBy: DrivenBy;
  brain: Brain | undefined;
  /** A brain for the first instruction of a session that the caller was driving. Throws `no_model`. */
  brainFor(task: string): Brain;
  vault: SecretVault;
  /** The saved login as the session began with it. */
  profile: Profile | undefined;
  /** Set if the computer is a room's: it works in the room's folder, and is not idle while a turn runs. */
  room?: { id: string; files: SessionFiles; isBusy(): boolean };
}

/** Does the costly checks. Call it only for a hirer who is signed in, or whose payment is verified and not yet taken. */
export async function prepareHire(deps: Dependencies, plan: HirePlan, roomVault?: SecretVault): Promise<PreparedHire> {
  const { models, parse, clock } = deps;
  const { request, agent } = plan;
  const { task, playbook: source, params, outputSchema, brain: brainName = 'default' } = request;
  const playbook = source === undefined ? undefined : await parse('preparePlaybook', { source, params });
  if (outputSchema) await parse('requireUsableSchema', outputSchema);
  if (request.webhook) await deps.egress.check(request.webhook.url);
  const vault = roomVault ?? createVault(deps.runtime, request, homeUrlsOf(request.startUrl, playbook));
  const hasModel = request.model !== undefined || models.defaultId !== null;
  const shared = {
    engine: brainName === 'stagehand' || brainName === 'browser-use' ? await deps.engines.find(brainName) : undefined,
    uiTars: UI_TARS[brainName],
    extensions: hasModel ? await loadExtensions(deps, plan, vault) : [],
    tier: request.tier,
    outputSchema,
    maxSteps: request.maxSteps,
    instructions: agent.instructions ?? undefined,
    tokenBudget: { tokensPerMinute: deps.tokensPerMinute, minuteMs: deps.minuteMs },
    stepTimeoutMs: deps.stepTimeoutMs,
    clock,
    parse,
  };
  const brainFor = (text: string): Brain =>
    assembleBrain({ ...shared, task: vault.scrub(text), model: models.choose(request.model) });

  let brain: Brain | undefined;
  if (playbook) {
    // The operator's model is there for follow-ups. It sees the playbook's pages only if the hire asks for that.
    const repair = request.repair ?? request.model !== undefined;
    const model = hasModel ? models.choose(request.model) : undefined;
    brain = assembleBrain({ ...shared, task: task && vault.scrub(task), model, repair }, playbook);
  } else if (task) {
    brain = brainFor(task);
  }
  const drivenBy = playbook ? 'playbook' : task ? 'model' : 'caller';
  return { ...plan, drivenBy, brain, brainFor, vault, profile: await loadProfile(deps, plan) };
}

/**
 * The addresses whose sites a secret belongs to by default. A parameter may be a stranger's text, so a host that one
 * chose counts only where the playbook begins, and only if the hire names no other.
 */
function homeUrlsOf(startUrl: string | undefined, playbook: PreparedPlaybook | undefined): string[] {
  const own = [...(startUrl ? [startUrl] : []), ...(playbook?.ownUrls ?? [])];
  return own.length === 0 && playbook?.firstUrl ? [playbook.firstUrl] : own;
}

async function loadExtensions(deps: Dependencies, plan: HirePlan, vault: SecretVault): Promise<Extension[]> {
  const { request, hirer, agent, order } = plan;
  // An agent that hires does not get what is remembered of its owner.
  const accountId = hirer.agentId ? null : order.accountId;
  if (accountId && !mayUsePrivateData(agent, accountId, request)) {
    const memories = await new Memories(deps.db, deps.sealer, { agentId: agent.id, accountId }).list();
    if (memories.length > 0) throw consentNeeded(agent, 'memories');
  }
  return loadAgentExtensions(deps, { agentId: agent.id, accountId, vault });
}

async function loadProfile({ profiles }: Dependencies, { request, order }: HirePlan): Promise<Profile | undefined> {
  const { profile, saveProfile } = request;
  if (!profile || !order.accountId) return undefined;
  const found = await profiles.find(order.accountId, profile);
  if (found) return found;
  if (!saveProfile) throw noSuchProfile(profile);
  await profiles.requireBelowLimit(order.accountId, profile);
  return undefined;
}
