import type { Agent } from '../accounts/agents.ts';
import { type AgentComputerError, hasCode } from '../base/errors.ts';
import type { Brain, Run } from '../brain/brain.ts';
import { assembleBrain, type BrainOptions } from '../brain/create-brain.ts';
import type { Extension } from '../brain/extension.ts';
import { createMemoryExtension } from '../brain/knowledge/memory-tools.ts';
import { createSkillExtension } from '../brain/knowledge/skill-tools.ts';
import type { Models } from '../brain/model/models.ts';
import { TokenBudget } from '../brain/model/token-budget.ts';
import type { PreparedPlaybook } from '../brain/playbook/prepare.ts';
import type { UsageEntry } from '../commerce/usage.ts';
import type { SecretVault } from '../guard/secret-vault.ts';
import { Memories } from '../library/memories.ts';
import { Skills } from '../library/skills.ts';
import { type HireRequest, isEngineName } from '../protocol/hire.ts';
import { Result, type TokenUse } from '../protocol/result.ts';
import type { Dependencies } from './dependencies.ts';

type Deps = Pick<
  Dependencies,
  'clock' | 'db' | 'engines' | 'models' | 'parse' | 'sealer' | 'stepTimeoutMs' | 'tokenLimit'
>;

const UI_TARS: Record<string, BrainOptions['uiTars']> = { 'ui-tars-1.0': '1.0', 'ui-tars-1.5': '1.5' };

// A session's own brain and a room's turns are built, run and counted by these same functions.

interface BrainTerms {
  agent: Agent;
  request: Pick<HireRequest, 'model' | 'tier' | 'maxSteps' | 'brain' | 'outputSchema'>;
  vault: SecretVault;
  /** The account whose memories the agent reads and writes, or null for none. */
  memoryOwnerId: string | null;
}

/** Builds a brain for one job. It throws `no_model` if the job needs a model and there is none. */
export type BrainFactory = (
  job: Pick<BrainOptions, 'task' | 'repair' | 'looksFirst' | 'extensions'>,
  playbook?: PreparedPlaybook,
) => Brain;

export function hasModel({ defaultId }: Models, { model }: Pick<HireRequest, 'model'>): boolean {
  return model !== undefined || defaultId !== null;
}

/** Loads what an agent brings to every job: its instructions, its skills and its memories of this hirer. */
export async function loadBrainFactory(deps: Deps, terms: BrainTerms): Promise<BrainFactory> {
  const { models, engines, tokenLimit, stepTimeoutMs, clock, parse } = deps;
  const { agent, request, vault } = terms;
  const engine = isEngineName(request.brain) ? await engines.find(request.brain) : undefined;
  const knowledge = hasModel(models, request) ? await loadKnowledge(deps, terms) : [];
  // A batch has a brain for each row, and its minute is paid for once.
  const sharedBudget = new TokenBudget(tokenLimit);
  return ({ task, extensions = [], ...job }, playbook) => {
    const options = {
      ...job,
      task: task && vault.scrub(task),
      model: playbook && !hasModel(models, request) ? undefined : models.choose(request.model),
      engine,
      uiTars: UI_TARS[request.brain ?? 'default'],
      extensions: [...extensions, ...knowledge],
      instructions: agent.instructions ?? undefined,
      tier: request.tier,
      outputSchema: request.outputSchema,
      maxSteps: request.maxSteps,
      sharedBudget,
      whyNoModel: models.whyNone,
    };
    return assembleBrain({ ...options, stepTimeoutMs, clock, parse }, playbook);
  };
}

async function loadKnowledge({ db, sealer, parse }: Deps, terms: BrainTerms): Promise<Extension[]> {
  const { agent, memoryOwnerId: accountId, vault } = terms;
  const found = await Promise.all([
    createSkillExtension(new Skills(db, sealer, agent.id), parse),
    accountId === null
      ? undefined
      : createMemoryExtension(new Memories(db, sealer, { agentId: agent.id, accountId }), vault),
  ]);
  return found.filter((extension) => extension !== undefined);
}

/** Runs a brain once. If the model fails or no person comes, the result so far is returned with that failure. */
export async function runBrain(
  brain: Pick<Brain, 'run'>,
  run: Run,
): Promise<{ result: Result; failure?: AgentComputerError }> {
  try {
    return { result: await brain.run(run) };
  } catch (failure) {
    if (!hasCode(failure, 'model_failed', 'human_timeout')) throw failure;
    const soFar = Result.safeParse(failure.detail?.result).data;
    return { result: soFar ?? { status: 'failed', summary: failure.message, artifacts: [], steps: 0 }, failure };
  }
}

export function tokenUsageEntries(accountId: string, tokens: TokenUse | undefined): UsageEntry[] {
  return [
    { accountId, metric: 'tokens', unit: 'input', amount: String(tokens?.inputTokens ?? 0) },
    { accountId, metric: 'tokens', unit: 'output', amount: String(tokens?.outputTokens ?? 0) },
  ];
}
