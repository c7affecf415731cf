import { ignoreError } from '../base/ignored-errors.ts';
import { DEFAULT_AGENT_ID, HIRE_DEFAULTS } from '../protocol/defaults.ts';
import { HireRequest } from '../protocol/hire.ts';
import { ApiError, describeEnd, type HireInput } from '../sdk/index.ts';
import type { McpConnectionState } from './connection-state.ts';
import { joinLines } from './reply.ts';

export type TimeLimits = Pick<HireRequest, 'idleTimeoutS' | 'maxDurationS'>;

/** A person leaves a chat for longer than a program leaves a session. Only free minutes are spent on that unasked. */
const FREE_CHAT: TimeLimits = { idleTimeoutS: 1800, maxDurationS: 8 * 3600 };
const USUAL: TimeLimits = {
  idleTimeoutS: HireRequest.shape.idleTimeoutS.parse(undefined),
  maxDurationS: HIRE_DEFAULTS.maxDurationS,
};

export const endsWithItsWork = ({ task, playbook, keepAlive }: HireInput): boolean =>
  Boolean(task || playbook) && !keepAlive;

export async function chooseTimeLimits(state: McpConnectionState, request: HireInput): Promise<TimeLimits> {
  const usual = !endsWithItsWork(request) && (await isFree(state, request)) ? FREE_CHAT : USUAL;
  const { idleTimeoutS = usual.idleTimeoutS, maxDurationS = usual.maxDurationS } = request;
  return { idleTimeoutS, maxDurationS };
}

async function isFree(state: McpConnectionState, request: HireInput): Promise<boolean> {
  const { agentId: id = DEFAULT_AGENT_ID, tier = HIRE_DEFAULTS.tier } = request;
  const { connection } = await state.computer();
  // The hire itself reports an agent that is not there.
  const agent = await connection.call('GET /api/agents/:id', { id }).catch(ignoreError('reading a price'));
  return Number(agent?.prices[tier]?.usd) === 0;
}

function inWords(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

export function describeTimeLimits({ idleTimeoutS, maxDurationS }: TimeLimits): string {
  return `It closes after ${inWords(idleTimeoutS)} unused, or ${inWords(maxDurationS)} in all.`;
}

/** Adds to the server's refusal why the session ended, what was lost with it, and how to go on. */
export async function explainEnding(state: McpConnectionState, id: string, error: ApiError): Promise<ApiError> {
  const reading = state.session(id).then((session) => session.info());
  const info = await reading.catch(ignoreError('reading why a session ended'));
  // One member's wait for a person does not end a room's computer.
  if (!info || (info.roomId && !info.endReason)) return error;
  const { endReason, reachedCap } = info;
  const { lastUrl, limits } = state.notesOn(id);
  const isTimedOut = endReason === 'idle' || endReason === 'max_duration';
  const message = joinLines(
    endReason
      ? `Session ${id} has ended. ${describeEnd(endReason, reachedCap)}.`
      : `Session ${id} has ended. ${error.message}`,
    isTimedOut && limits && `${describeTimeLimits(limits)} Set idleTimeoutS and maxDurationS for longer.`,
    endReason === 'network_unavailable' && info.error?.message,
    reachedCap && 'Only your user can raise a cap or lift a freeze.',
    'Tell your user: its tabs and any unsaved login are gone. computer_files still has its files.',
    info.roomId
      ? 'To go on, call room_lease.'
      : `To go on, call session_start${lastUrl ? `. It was at ${lastUrl}` : '.'}`,
  );
  return new ApiError({ code: error.code, message });
}
