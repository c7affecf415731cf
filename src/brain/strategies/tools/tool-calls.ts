import type { LanguageModelV3ToolCall } from '@ai-sdk/provider';
import { type AgentComputerError, hasCode } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import { toRecords } from '../../../protocol/action-reports.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { ExtraTool, ToolContext } from '../../extension.ts';
import { isRefusal, type RunContext, wasDelivered } from '../../run-context.ts';
import { describeCall, executeCall } from './execute-tool.ts';
import type { MessageHistory, ToolResult } from './message-history.ts';
import { type Call, type CallOf, parseCall, parseExtraInput } from './tools.ts';

const MAX_CALLS = 40;
const MAX_PICTURES = 4;

export type ActionName = Call['type'] | 'playbook';

export interface ExtraCalls {
  tools: ExtraTool[];
  play(run: RunContext, ...playbook: Parameters<ToolContext['play']>): Promise<string>;
}

export interface CallsOutcome {
  results: ToolResult[];
  descriptions: string[];
  actions: ActionName[];
  usedComputer?: boolean;
  failure?: string;
  /** Whether that error left an action undone. */
  refused?: boolean;
  preempted?: boolean;
  helped?: boolean;
  /** Whether a call ended on a challenge, a block or a sign-in page. */
  isObstructed?: boolean;
  /** The page as the last call left it, where that is known. */
  page?: Observation;
  /** Whether the model asked to see the page whole. */
  wantsWhole?: boolean;
  /** The searches and later parts that the calls read. */
  readings: Observation[];
  pictures: Picture[];
  finish?: { call: CallOf<'finish'>; result: ToolResult };
  finishSummary?: string;
}

interface CallContext {
  run: RunContext;
  history: MessageHistory;
  elements: Observation['elements'];
  /** The rows that go into the result's output, by their key in it. */
  tables: Map<string, unknown>;
  extras: ExtraCalls | undefined;
  interruption(): string | undefined;
}

export async function runCalls(calls: LanguageModelV3ToolCall[], context: CallContext): Promise<CallsOutcome> {
  const outcome: CallsOutcome = { results: [], descriptions: [], actions: [], readings: [], pictures: [] };
  for (const [index, raw] of calls.entries()) {
    const result: ToolResult = { id: raw.toolCallId, name: raw.toolName, text: '', failed: true };
    outcome.results.push(result);
    const obstacle = findReasonToSkip(outcome, index, context.history) ?? context.interruption();
    const { extras } = context;
    const extra = extras?.tools.find(({ name }) => name === raw.toolName);
    if (obstacle) result.text = `Not run: ${obstacle}.`;
    else if (extras && extra) await runExtraCall(raw, extra, result, outcome, context, extras);
    else await runCall(raw, result, outcome, context);
    outcome.isObstructed ||= outcome.page && context.run.obstacles.stops(outcome.page);
  }
  return outcome;
}

function findReasonToSkip(outcome: CallsOutcome, index: number, { pageChars }: MessageHistory): string | undefined {
  if (outcome.preempted) return 'control changed hands, so look at the page first';
  if (outcome.helped) return 'a person has answered, so look at that and at the page first';
  if (outcome.isObstructed) return 'another page came up in its way, so look at the page first';
  if (outcome.failure) return 'an earlier call failed';
  if (outcome.finish || outcome.finishSummary !== undefined) return 'it came after finish';
  // What does not fit in the conversation would be lost before the model had seen it.
  const isFull = outcome.results.reduce((sum, { text }) => sum + text.length, 0) > pageChars;
  if (isFull || outcome.pictures.length >= MAX_PICTURES) return 'the results so far fill this turn. Call it again';
  return index >= MAX_CALLS ? `a turn has at most ${MAX_CALLS} calls` : undefined;
}

async function runCall(
  raw: LanguageModelV3ToolCall,
  result: ToolResult,
  outcome: CallsOutcome,
  { run, history, elements, tables }: CallContext,
): Promise<void> {
  const parsed = parseCall(raw.toolName, raw.input);
  const words = 'call' in parsed ? describeCall(parsed.call, elements) : `${raw.toolName} ${raw.input}`;
  outcome.descriptions.push('call' in parsed && parsed.call.type === 'finish' ? 'finish' : words);
  if ('problem' in parsed) {
    outcome.failure = parsed.problem;
    outcome.refused = !['finish', 'observe', 'screenshot'].includes(raw.toolName);
    result.text = `Not run. ${parsed.problem}`;
    return;
  }
  const { call } = parsed;
  if (call.type === 'finish') {
    outcome.finish = { call, result };
    return;
  }

  outcome.usedComputer ||= !['remember', 'list_files', 'read_file', 'write_file'].includes(call.type);
  try {
    const effect = await executeCall(call, run, history);
    // Naming the element lets a model see that it picked the wrong ref.
    const element = 'ref' in call && elements.find(({ ref }) => ref === call.ref);
    const done = element ? `Done: ${element.role} ${JSON.stringify(clip(element.name, 60))}.` : 'Done.';
    result.text = effect.acted ? `${done} ${effect.text}`.trim() : effect.text;
    result.failed = false;
    if (effect.acted) outcome.actions.push(call.type);
    if (call.type === 'ask_human') outcome.helped = true;
    if (call.type === 'observe' && effect.page) outcome.wantsWhole = true;
    if (call.type === 'read_rows' && call.name && effect.table) tables.set(call.name, toRecords(effect.table));
    if (effect.picture) outcome.pictures.push(effect.picture);
    if (effect.reading) outcome.readings.push(effect.reading);
    outcome.page = effect.page ?? outcome.page;
    history.record(`${clip(words, 200)}: ${effect.reading ? 'Read.' : effect.text || 'Done.'}`);
  } catch (error) {
    noteFailure(error, call.type, result, outcome);
    history.record(`${clip(words, 200)}: ${result.text}`);
  }
}

async function runExtraCall(
  raw: LanguageModelV3ToolCall,
  tool: ExtraTool,
  result: ToolResult,
  outcome: CallsOutcome,
  { run, history }: CallContext,
  extras: ExtraCalls,
): Promise<void> {
  const words = `${raw.toolName} ${raw.input}`;
  outcome.descriptions.push(words);
  const play: ToolContext['play'] = async (...playbook) => {
    Object.assign(outcome, { usedComputer: true, page: undefined });
    const inWords = await extras.play(run, ...playbook);
    outcome.actions.push('playbook');
    return inWords;
  };
  try {
    const answer = await tool.run(parseExtraInput(tool, raw.input), run.signal, { play });
    if (typeof answer !== 'string') outcome.finishSummary = answer.finish;
    Object.assign(result, { text: typeof answer === 'string' ? answer : 'Done.', failed: false });
  } catch (error) {
    noteFailure(error, 'playbook', result, outcome);
  }
  history.record(`${clip(words, 200)}: ${result.text}`);
}

/** Records an error for the model, and rethrows one that the model can do nothing about. */
function noteFailure(error: unknown, type: ActionName, result: ToolResult, outcome: CallsOutcome): void {
  outcome.page = undefined;
  if (hasCode(error, 'control_held')) {
    outcome.preempted = true;
    if (wasDelivered(error)) outcome.actions.push(type);
    const state = wasDelivered(error) ? 'Done, then' : 'Interrupted:';
    result.text = `${state} ${describeInterruption(error)}. Check what is still to do.`;
  } else if (isRefusal(error)) {
    outcome.failure = error.message;
    outcome.refused = !wasDelivered(error);
    if (!outcome.refused) outcome.actions.push(type);
    result.text = `${outcome.refused ? 'Failed: ' : ''}${clip(error.message, 1000)}`;
  } else throw error;
}

/** In a room, the computer may also have gone to another member. */
function describeInterruption({ detail }: AgentComputerError): string {
  const isPerson = (detail?.holder as Actor | undefined)?.kind === 'person';
  return isPerson ? 'a person took over, and has now handed back' : 'someone else had control for a while';
}
