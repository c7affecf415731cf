import { type Clock, systemClock } from '../base/clock.ts';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { clip, counted } from '../base/text.ts';
import { untilAborted } from '../base/waiting.ts';
import type { Tier } from '../protocol/computer-settings.ts';
import { EVIDENCE_FOLDER } from '../protocol/evidence.ts';
import type { FileEntry } from '../protocol/file.ts';
import type { Params, PlaybookSource } from '../protocol/hire.ts';
import type { Result } from '../protocol/result.ts';
import type { Brain, Run } from './brain.ts';
import type { Extension } from './extension.ts';
import { Loop, type LoopSettings, type Strategy } from './loop.ts';
import type { Model } from './model/model.ts';
import { ModelClient } from './model/model-client.ts';
import { TokenBudget, type TokenLimit } from './model/token-budget.ts';
import { LoginExpired } from './obstacles.ts';
import { createOutputSchema, requireUsableSchema } from './output-schema.ts';
import { type Parse, parseOnThisThread } from './parsing/parsers.ts';
import { listNodes } from './playbook/parse.ts';
import { playAsTool } from './playbook/play-as-tool.ts';
import { extractedOutput, Player } from './playbook/player.ts';
import { type PreparedPlaybook, preparePlaybook } from './playbook/prepare.ts';
import { createRunContext, type Progress, type RunContext, type Verdict } from './run-context.ts';
import { EngineStrategy } from './strategies/engine/engine-strategy.ts';
import type { Engine } from './strategies/engine/installed.ts';
import { ToolStrategy } from './strategies/tools/tool-strategy.ts';
import type { TarsVersion } from './strategies/ui-tars/actions.ts';
import { TarsStrategy } from './strategies/ui-tars/tars-strategy.ts';

const DEFAULT_MAX_STEPS = 50;
const DEFAULT_STEP_TIMEOUT_MS = 120_000;
const MAX_INSTRUCTION_CHARS = 100_000;
const LAST_LISTING_MS = 250;

const SET_A_KEY = "Set a provider's key, such as ANTHROPIC_API_KEY, or bring your own as model: {id, apiKey}.";

export interface BrainOptions {
  /** The task in plain language. With a playbook it is only a description. */
  task?: string;
  playbook?: PlaybookSource;
  params?: Params;
  /** Values of parameters that are only ever text: unlike `params`, they cannot name a secret. */
  data?: Params;
  /** The playbooks that `playbook` may call, by name. */
  saved?: Record<string, string>;
  /** A JSON Schema that `result.output` must match. */
  outputSchema?: Record<string, unknown>;
  /** The model does the task and the follow-ups, and repairs a playbook. */
  model?: Model;
  /** With false, the model takes follow-ups but is never shown a page to repair a playbook. */
  repair?: boolean;
  /** An outside engine that works with `model` in place of our own tools. */
  engine?: Engine;
  /** The tier decides which tools the model gets. The default is `browser`. */
  tier?: Tier;
  /** Set this to the version of `model` if it is a UI-TARS model, which works from screenshots. */
  uiTars?: TarsVersion;
  /** Extensions add briefings and tools. Engines and UI-TARS do not get them. */
  extensions?: Extension[];
  /** With false, the page is not read until the model first uses the computer. */
  looksFirst?: boolean;
  instructions?: string;
  /** The most answers that the model may give in one run. */
  maxSteps?: number;
  stepTimeoutMs?: number;
  /** The budget applies only to the operator's models. */
  tokenBudget?: TokenLimit;
  /** A budget that several brains spend together, in place of `tokenBudget`. @internal */
  sharedBudget?: TokenBudget;
  /** Says what to do about a missing model. @internal */
  whyNoModel?: string | undefined;
  /** @internal */
  clock?: Clock;
  /** Parses the playbooks that a model runs as tools. @internal */
  parse?: Parse;
}

/**
 * Checks everything at once, and throws `invalid_playbook`, `invalid_request` or `no_model`.
 *
 * @example await createBrain({ task, model: openModels({ env: process.env }).choose() }).run({ driver })
 */
export function createBrain({ playbook: source, params, data, saved, ...options }: BrainOptions): Brain {
  const playbook = source === undefined ? undefined : preparePlaybook({ source, params, data, saved });
  if (options.outputSchema) requireUsableSchema(options.outputSchema);
  return assembleBrain(options, playbook);
}

/** Like `createBrain`, for a server that has checked the playbook and the schema on another thread. */
export function assembleBrain(
  options: Omit<BrainOptions, 'playbook' | 'params' | 'data' | 'saved'>,
  playbook?: PreparedPlaybook,
): Brain {
  const { task, model, clock = systemClock, tokenBudget, stepTimeoutMs = DEFAULT_STEP_TIMEOUT_MS } = options;
  const budget = options.sharedBudget ?? (tokenBudget && new TokenBudget(tokenBudget));
  const noModel = (what: string) =>
    new AgentComputerError('no_model', `${what} needs a model. ${options.whyNoModel ?? SET_A_KEY}`);
  const outputSchema = options.outputSchema && createOutputSchema(options.outputSchema);
  if (task && !playbook && !model) throw noModel('A task in plain language');
  const subTask = playbook && listNodes(playbook.steps).find(({ step }) => step.type === 'task');
  if (subTask && !model)
    throw noModel(`The task in step ${subTask.number}${subTask.line ? ` (line ${subTask.line})` : ''}`);

  const inbox: string[] = [];
  const progress: Progress = { steps: 0, repairs: [], extracted: new Map() };
  const purpose = task || playbook?.purpose;
  const settings: LoopSettings | undefined = model && {
    tier: options.tier,
    client: new ModelClient(model, { clock, stepTimeoutMs, budget }),
    standingInstructions: options.instructions,
    maxSteps: options.maxSteps ?? DEFAULT_MAX_STEPS,
    outputSchema,
    inbox,
  };
  const { repair = true } = options;
  const player =
    playbook && new Player(playbook, { purpose, outputSchema, clock, loop: settings, repair, keepsEvidence: true });
  let loop: Loop | undefined;
  let filesBefore: FileEntry[] | undefined;
  let artifacts: FileEntry[] = [];
  let instructionChars = 0;
  let hasPlayed = false;

  async function decide(run: RunContext): Promise<Verdict> {
    filesBefore ??= await listFiles(run, run.signal);
    const played = loop ? undefined : await player?.play(run);
    // A playbook that ran to its end has a result of its own, even if a follow-up came at the last moment.
    if (played && (inbox.length === 0 || !hasPlayed)) {
      hasPlayed = true;
      return played;
    }
    if (!settings || (!task && !loop && inbox.length === 0)) {
      return { status: 'incomplete', summary: 'There is nothing to do. Give a task, a playbook or an instruction.' };
    }
    if (!loop) {
      const goal = player ? player.describeProgress(progress) : task && `Task: ${task}`;
      loop = new Loop(createStrategy(options, settings, goal), settings);
    }
    return loop.run(run);
  }

  async function buildResult({ status, summary, output, failure }: Verdict, run: RunContext): Promise<Result> {
    const files = await listFiles(run, run.signal.aborted ? AbortSignal.timeout(LAST_LISTING_MS) : run.signal);
    const notMade = [...(filesBefore ?? []), ...(run.driver.givenFiles?.() ?? [])];
    const isNew = (file: FileEntry): boolean =>
      !file.name.startsWith(EVIDENCE_FOLDER) &&
      !notMade.some(({ name, sha256 }) => name === file.name && sha256 === file.sha256);
    if (files && filesBefore) artifacts = files.filter(isNew);
    const usage = settings?.client.usage;
    return {
      status,
      summary,
      ...(output === undefined ? {} : { output }),
      artifacts,
      steps: progress.steps,
      ...(usage && (loop || usage.inputTokens > 0) ? { usage: { ...usage } } : {}),
      ...(progress.repairs.length > 0 ? { repairs: [...progress.repairs] } : {}),
      ...(failure && { failure }),
    };
  }

  async function runOnce(given: Run): Promise<Result> {
    const run = createRunContext(given, progress);
    try {
      return await buildResult(await untilAborted(decide(run), run.signal), run);
    } catch (error) {
      const output = extractedOutput(progress);
      const playing = loop ? undefined : player;
      if (run.signal.aborted) {
        const summary = `Stopped after ${counted(progress.steps, 'step')}, before the job was done.`;
        const failure = playing?.describeFailure({ kind: 'stopped', reason: summary });
        return buildResult({ status: 'incomplete', summary, output, failure }, run);
      }
      const summary = clip(messageOf(error), 2000);
      const status = hasCode(error, 'session_ended', 'human_timeout') ? 'incomplete' : 'failed';
      const kind = error instanceof LoginExpired ? 'login_expired' : 'stopped';
      const failure = playing?.describeFailure({ kind, reason: summary });
      const result = await buildResult({ status, summary, output, failure }, run);
      if (hasCode(error, 'model_failed', 'human_timeout')) {
        throw new AgentComputerError(error.code, error.message, { detail: { result } });
      }
      if (error instanceof LoginExpired) return result;
      run.report({
        kind: 'error',
        code: error instanceof AgentComputerError ? error.code : 'internal',
        message: summary,
      });
      return result;
    }
  }

  return {
    run: runOnce,
    instruct(instruction) {
      if (!model) throw noModel('An instruction');
      if (instructionChars + instruction.length > MAX_INSTRUCTION_CHARS) {
        const limit = `A session's instructions may total ${MAX_INSTRUCTION_CHARS} characters.`;
        throw new AgentComputerError('too_large', `${limit} Start a new session.`);
      }
      instructionChars += instruction.length;
      inbox.push(instruction);
    },
    countWaiting: () => inbox.length,
  };
}

function createStrategy(options: BrainOptions, settings: LoopSettings, goal: string | undefined): Strategy {
  const { engine, uiTars, extensions = [], looksFirst = true } = options;
  const { clock = systemClock, parse = parseOnThisThread } = options;
  if (engine) return new EngineStrategy(engine, settings, goal);
  if (uiTars) return new TarsStrategy(uiTars, settings, goal);
  return new ToolStrategy(settings, goal, {
    extensions,
    looksFirst,
    play: (run, ...playbook) => playAsTool(run, { clock, parse }, ...playbook),
  });
}

/** Waits for downloads. Returns undefined if the computer cannot answer, so that the run keeps its result. */
async function listFiles(run: RunContext, signal: AbortSignal): Promise<FileEntry[] | undefined> {
  const list = async (): Promise<FileEntry[]> => {
    try {
      return await run.driver.files(signal);
    } catch (error) {
      if (!hasCode(error, 'control_held')) throw error;
      await run.observe();
      return list();
    }
  };
  return untilAborted(list(), signal).catch(ignoreError("listing a run's files"));
}
