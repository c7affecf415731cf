import type { LanguageModelV3ToolCall } from '@ai-sdk/provider';
import { type AgentComputerError, hasCode } from '../../../base/errors.ts';
import { clip } from '../../../base/text.ts';
import type { Picture } from '../../../ports/picture.ts';
import type { Actor } from '../../../protocol/control.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { ExtraTool, ToolContext } from '../../extension.ts';
import { type Work, wasDelivered } from '../../work.ts';
import type { Conversation, ToolResult } from './conversation.ts';
import { callInWords, perform } from './execute-tool.ts';
import { callExtraTool } from './extra-tools.ts';
import { pageText, untrusted } from './prompt.ts';
import { type Call, type CallOf, parseCall } from './tools.ts';

const MAX_CALLS = 20;

export type Deed = Call['type'] | 'playbook';

export interface ExtraCalls {
  tools: ExtraTool[];
  play(work: Work, ...playbook: Parameters<ToolContext['play']>): Promise<string>;
}

/** What came of the calls in one reply. */
export interface Turn {
  /** One for each call. */
  results: ToolResult[];
  inWords: string[];
  /** The types of the actions that were done. */
  actions: Deed[];
  usedComputer?: boolean;
  /** Why the turn stopped early. */
  failure?: string;
  /** Whether something that the model meant to do was left undone by that. */
  refused?: boolean;
  preempted?: boolean;
  helped?: boolean;
  /** The page as the last call left it, where that is known. */
  page?: Observation;
  picture?: Picture;
  finish?: { call: CallOf<'finish'>; result: ToolResult };
  /** The summary with which an extra tool ended the run. */
  handedOver?: string;
}

interface TurnContext {
  work: Work;
  conversation: Conversation;
  page: Observation | undefined;
  extras: ExtraCalls | undefined;
  /** Why no further call should run, if so. */
  interruption(): string | undefined;
}

/** An error that the model can do something about. Any other ends the run. */
export function isRefusal(error: unknown): error is AgentComputerError {
  return hasCode(
    error,
    'action_failed',
    'dialog_open',
    'egress_denied',
    'invalid_request',
    'not_found',
    'too_large',
    'forbidden',
    'conflict',
  );
}

export async function playTurn(calls: LanguageModelV3ToolCall[], context: TurnContext): Promise<Turn> {
  const turn: Turn = { results: [], inWords: [], actions: [] };
  for (const [index, raw] of calls.entries()) {
    const result: ToolResult = { id: raw.toolCallId, name: raw.toolName, text: '', failed: true };
    turn.results.push(result);
    const obstacle = obstacleTo(turn, index) ?? context.interruption();
    const extra = context.extras?.tools.find(({ name }) => name === raw.toolName);
    if (obstacle) result.text = `Not run: ${obstacle}.`;
    else if (extra) await playExtraCall(raw, extra, result, turn, context);
    else await playCall(raw, result, turn, context, index === calls.length - 1);
  }
  return turn;
}

function obstacleTo(turn: Turn, index: number): string | undefined {
  if (turn.preempted) return 'control changed hands, so look at the page first';
  if (turn.helped) return 'a person took over, so look at the page first';
  if (turn.failure) return 'an earlier call failed';
  if (turn.finish || turn.handedOver !== undefined) return 'it came after finish';
  return index >= MAX_CALLS ? `a turn has at most ${MAX_CALLS} calls` : undefined;
}

async function playCall(
  raw: LanguageModelV3ToolCall,
  result: ToolResult,
  turn: Turn,
  { work, conversation, page }: TurnContext,
  isLast: boolean,
): Promise<void> {
  const parsed = parseCall(raw.toolName, raw.input);
  const words = 'call' in parsed ? callInWords(parsed.call, page) : `${raw.toolName} ${raw.input}`;
  turn.inWords.push('call' in parsed && parsed.call.type === 'finish' ? 'finish' : words);
  if ('problem' in parsed) {
    turn.failure = parsed.problem;
    turn.refused = !['finish', 'observe', 'screenshot'].includes(raw.toolName);
    result.text = `Not run. ${parsed.problem}`;
    return;
  }
  const { call } = parsed;
  if (call.type === 'finish') {
    turn.finish = { call, result };
    return;
  }

  turn.usedComputer ||= !['remember', 'list_files', 'read_file', 'write_file'].includes(call.type);
  try {
    const effect = await perform(call, work, conversation);
    // Naming the element lets a model see that it picked the wrong ref.
    result.text = effect.acted ? `Done: ${clip(words, 200)}. ${effect.text}`.trim() : effect.text;
    result.failed = false;
    if (effect.acted) turn.actions.push(call.type);
    if (call.type === 'ask_human') turn.helped = true;
    turn.picture = effect.picture ?? turn.picture;
    // Only the turn's last page is shown, so a reading that more calls follow is given here.
    if (call.type === 'observe' && effect.page && !isLast) {
      result.text = untrusted(clip(pageText(effect.page), conversation.pageChars));
    } else turn.page = effect.page ?? turn.page;
    conversation.record(`${clip(words, 200)}: ${effect.text || 'Done.'}`);
  } catch (error) {
    noteFailure(error, call.type, result, turn);
    conversation.record(`${clip(words, 200)}: ${result.text}`);
  }
}

async function playExtraCall(
  raw: LanguageModelV3ToolCall,
  tool: ExtraTool,
  result: ToolResult,
  turn: Turn,
  context: TurnContext,
): Promise<void> {
  const { work, conversation } = context;
  const words = `${raw.toolName} ${raw.input}`;
  turn.inWords.push(words);
  const play: ToolContext['play'] = async (...playbook) => {
    Object.assign(turn, { usedComputer: true, page: undefined });
    const outcome = await (context.extras as ExtraCalls).play(work, ...playbook);
    turn.actions.push('playbook');
    return outcome;
  };
  try {
    const answer = await callExtraTool(tool, raw, work.signal, { play });
    if (typeof answer !== 'string') turn.handedOver = answer.finish;
    Object.assign(result, { text: typeof answer === 'string' ? answer : 'Done.', failed: false });
  } catch (error) {
    noteFailure(error, 'playbook', result, turn);
  }
  conversation.record(`${clip(words, 200)}: ${result.text}`);
}

/** Throws whatever the model can do nothing about. */
function noteFailure(error: unknown, type: Deed, result: ToolResult, turn: Turn): void {
  turn.page = undefined;
  if (hasCode(error, 'control_held')) {
    turn.preempted = true;
    if (wasDelivered(error)) turn.actions.push(type);
    const state = wasDelivered(error) ? 'Done, then' : 'Interrupted:';
    result.text = `${state} ${interruptionOf(error)}. Check what is still to do.`;
  } else if (isRefusal(error)) {
    turn.failure = error.message;
    turn.refused = !wasDelivered(error);
    if (!turn.refused) turn.actions.push(type);
    result.text = `${turn.refused ? 'Failed: ' : ''}${clip(error.message, 1000)}`;
  } else throw error;
}

/** In a room, the computer may also have gone to another member. */
function interruptionOf({ detail }: AgentComputerError): string {
  const isPerson = (detail?.holder as Actor | undefined)?.kind === 'person';
  return isPerson ? 'a person took over, and has now handed back' : 'someone else had control for a while';
}
