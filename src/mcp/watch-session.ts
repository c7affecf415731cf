import { sleepOrAbort, withTimeout } from '../base/waiting.ts';
import {
  describeCost,
  describeEnd,
  describeEvent,
  type Result,
  type SessionEvent,
  type SessionHandle,
} from '../sdk/index.ts';
import { isStep } from '../sdk/wording.ts';
import { reply } from './reply.ts';
import type { ToolCall } from './tool.ts';

type ControlEvent = Extract<SessionEvent, { kind: 'control' }>;

const MAX_STEPS_SHOWN = 30;
/** This is long enough to read the events that are already in the log. */
const CATCH_UP_MS = 300;
const HAND_BACK_POLL_MS = 1000;

export function describeResult({ status, summary, output, artifacts }: Result): string {
  const files = artifacts.length > 0 && `Files: ${artifacts.map(({ name }) => name).join(', ')}`;
  return [`Result (${status}): ${summary}`, JSON.stringify(output), files].filter(Boolean).join('\n');
}

export const asksForPerson = (event: SessionEvent): boolean =>
  event.kind === 'control' && event.needsHuman !== null && event.holder?.kind !== 'person';

export async function waitForHandBack(session: SessionHandle, wantedMs: number, { signal, maxWaitMs }: ToolCall) {
  const timeUp = withTimeout(Math.min(wantedMs, maxWaitMs), signal);
  while (!timeUp.aborted && (await session.info({ signal })).control.holder?.kind === 'person')
    await sleepOrAbort(HAND_BACK_POLL_MS, timeUp);
}

const personIn = ({ holder }: ControlEvent): string | undefined => (holder?.kind === 'person' ? holder.id : undefined);

/** Control is announced again whenever a request for a person changes, and only a new holder is a takeover. */
function describeStep(event: SessionEvent, personId: string | undefined): string | undefined {
  if (event.kind === 'control' && personId !== undefined) {
    if (personIn(event) === personId) return undefined;
    if (event.holder?.kind !== 'person' && !event.needsHuman)
      return 'The person handed back, and the page may have changed';
  }
  if (event.kind === 'payment' && event.state === 'near_cap') {
    return `${describeEvent(event)} Tell your user, who can change that on the session's or the wallet's page.`;
  }
  return isStep(event) ? describeEvent(event) : undefined;
}

/** Follows the session until something needs the caller or the time is up, and says where it stands. */
export async function watchSession(session: SessionHandle, after: number, wantedMs: number, call: ToolCall) {
  const { signal, progress, maxWaitMs } = call;
  const waitMs = Math.min(wantedMs, maxWaitMs);
  const steps: string[] = [];
  let seq = after;
  let isAsking = false;
  const notes = call.state.notesOn(session.id);
  let personId = notes.takeover?.seq === after ? notes.takeover.personId : undefined;
  const deadline = Date.now() + waitMs;
  const enough = new AbortController();
  let timer = setTimeout(() => enough.abort(), Math.max(waitMs, CATCH_UP_MS));
  try {
    for await (const event of session.events({ after, signal: AbortSignal.any([signal, enough.signal]) })) {
      seq = event.seq;
      const step = describeStep(event, personId);
      if (step) steps.push(step);
      if (step) progress(step);
      if (event.kind === 'control') personId = personIn(event);
      const needsCaller = asksForPerson(event) || (event.kind === 'log' && event.result !== undefined);
      // A request for a person that has been answered since is no reason to stop waiting.
      const isAnswered = isAsking && event.kind === 'control' && event.needsHuman === null;
      if (event.kind === 'control') isAsking = event.needsHuman !== null;
      if (!needsCaller && !isAnswered) continue;
      clearTimeout(timer);
      timer = setTimeout(() => enough.abort(), Math.max(needsCaller ? 0 : deadline - Date.now(), CATCH_UP_MS));
    }
  } catch (error) {
    if (!enough.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
  notes.takeover = { seq, personId };

  const info = await session.info({ signal });
  const { status, outcome, endReason, result, needsHuman, minutesBilled, paidUntil, error } = info;
  const controlUrl = needsHuman && info.access === 'own' ? await session.controlLink({ signal }) : undefined;
  const shown = steps.slice(-MAX_STEPS_SHOWN);
  const lines = [
    `${endReason ? describeEnd(endReason, info.reachedCap) : `The session is ${status}`}. Cost: ${describeCost(info)}.`,
    ...shown.map((step) => `- ${step}`),
    needsHuman &&
      `It needs a person: ${needsHuman.reason}${controlUrl ? `\nGive your user this link: ${controlUrl}` : ''}`,
    controlUrl &&
      !needsHuman?.profile &&
      'They can reply there, also with a secret code. Or pass on their words with session_act.',
    info.control.holder?.kind === 'person' && 'A person has control now.',
    result && describeResult(result),
    !endReason && `To see what follows, call session_watch with after=${seq}.`,
  ];
  const data = {
    sessionId: session.id,
    status,
    outcome,
    endReason,
    reachedCap: info.reachedCap,
    result,
    error,
    needsHuman,
    controlUrl,
    minutesBilled,
    paidUntil,
  };
  return reply(lines.filter(Boolean).join('\n'), { ...data, steps: shown, after: seq });
}
