import type { SessionInfo } from '../../protocol/api/sessions.ts';
import type { EndReason } from '../../protocol/session.ts';
import type { ViewState } from '../client/session-view.ts';
import type { TakeoverStatus } from '../client/takeover.ts';
import type { IconName } from './dom.ts';

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'accent';

const AGAIN = 'Start a new session to try again.';
const ADVICE: Partial<Record<EndReason, string>> = {
  budget: `Add funds. ${AGAIN}`,
  max_duration: 'Start a new session with a longer limit.',
  human_timeout: 'Start a new session, and take over when the agent asks.',
  payment_unknown: 'If the payment settles later, it becomes credit.',
  payment_failed: "Check the wallet's balance.",
  network_unavailable: `The wait was not billed. ${AGAIN}`,
  brain_failed: "Check the model's name, key and quota.",
  resource_limit: 'Try again with fewer tabs or lighter pages.',
  start_failed: AGAIN,
  computer_lost: AGAIN,
  node_lost: AGAIN,
  shutdown: AGAIN,
};

export function adviceOn({ endReason, reachedCap }: SessionInfo): string | undefined {
  if (reachedCap) return reachedCap === 'wallet_frozen' ? undefined : 'Raise the cap, and start a new session.';
  return endReason ? ADVICE[endReason] : undefined;
}

export function formatClock(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (count: number): string => String(count % 60).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}

export function endingOf({ status, outcome, result, endReason }: SessionInfo): [string, Tone] {
  if (status === 'failed' || result?.status === 'failed') return ['Failed', 'bad'];
  // A batch's result is that of its last row.
  if (result?.status === 'succeeded' && outcome === 'failed') return ['Failed', 'bad'];
  if (result?.status === 'succeeded') return ['Completed', 'good'];
  if (endReason === 'stopped') return ['Stopped', 'plain'];
  return result ? ['Incomplete', 'warn'] : ['Ended', 'plain'];
}

export function statusOf({ phase, session, isReconnecting, isPaused }: ViewState): [string, Tone] {
  if (phase === 'unavailable') return ['Unavailable', 'plain'];
  if (isReconnecting) return ['Reconnecting', 'warn'];
  if (!session) return ['Connecting', 'plain'];
  if (phase === 'ended') return endingOf(session);
  if (phase === 'provisioning') return ['Starting', 'accent'];
  if (session.heldBecause) return ['Waiting', 'warn'];
  if (session.needsHuman && !hasPerson(session)) return ['Needs a person', 'warn'];
  return isPaused ? ['Paused', 'plain'] : ['Live', 'good'];
}

export const hasPerson = (session: SessionInfo | undefined): boolean => session?.control.holder?.kind === 'person';

export function describeHolder(session: SessionInfo, takeover: TakeoverStatus): string {
  if (takeover === 'holding' || takeover === 'resuming') return 'You have control';
  if (session.needsHuman && !hasPerson(session)) return 'The agent is waiting';
  const names = { agent: 'The agent', caller: 'A program', person: 'A person' };
  const { holder } = session.control;
  return `${holder ? names[holder.kind] : 'Nobody'} has control`;
}

export interface Cover {
  icon: IconName;
  title: string;
  text?: string;
}

/** Chooses the notice that stands in for the picture, if one must, so that the screen is never just blank. */
export function coverOf(state: ViewState, takeover: TakeoverStatus): Cover | undefined {
  const { phase, session, problem, replay, hasPicture } = state;
  if (problem?.code === 'not_found') {
    return { icon: 'screen', title: 'Session not found', text: 'It does not exist, or this link does not open it.' };
  }
  if (problem?.code === 'unauthorized') {
    return { icon: 'alert', title: 'This link no longer works', text: 'Ask whoever shared it for a new one.' };
  }
  if (problem) return { icon: 'alert', title: 'This session cannot be shown', text: problem.message };
  if (phase === 'connecting') {
    if (!state.isReconnecting) return { icon: 'spinner', title: 'Connecting' };
    return { icon: 'spinner', title: 'Cannot reach the server', text: 'Trying again.' };
  }
  if (phase === 'provisioning') {
    return { icon: 'spinner', title: 'Getting a computer ready', text: 'Nothing is billed until it is live.' };
  }
  if (phase === 'ended') {
    if (replay?.status === 'failed') return { icon: 'alert', title: 'No replay', text: replay.problem };
    if (hasPicture) return undefined;
    if (replay) return { icon: 'spinner', title: 'Loading the replay' };
    // A guided login has a result and no task, and its outcome is all that its person wants to know.
    const outcome = !session?.task && session?.result?.steps === 0 && session.result.summary;
    return { icon: 'screen', title: 'This session has ended', text: outcome || 'It has no recording.' };
  }
  if (hasPerson(session) && takeover === 'idle') {
    return { icon: 'person', title: 'A person has control', text: 'The screen is private until they hand it back.' };
  }
  if (state.isFull) return { icon: 'person', title: 'Too many viewers', text: 'Trying again.' };
  if (hasPicture) return undefined;
  if (state.isPaused) return { icon: 'pause', title: 'The view is paused' };
  return { icon: 'spinner', title: 'Waiting for the picture' };
}
