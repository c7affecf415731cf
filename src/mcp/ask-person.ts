import { within } from '../base/waiting.ts';
import type { ActionOf } from '../protocol/action.ts';
import type { ActionOutcome } from '../protocol/observation.ts';
import type { SessionHandle } from '../sdk/index.ts';
import { joinLines, type Reply, reply } from './reply.ts';
import type { ToolCall } from './tool.ts';

const POLL_MS = 250;
const MAX_TIMEOUT_S = 3600;

/** Asks for a person. The call is answered as soon as the request stands, because only then can a host show the link. */
export async function askPerson(
  session: SessionHandle,
  action: ActionOf<'ask_human'>,
  { state, signal, answerEarly }: ToolCall,
): Promise<ActionOutcome> {
  // A request that times out ends the session, so it lasts as long as any other pause may.
  const idleS = state.notesOn(session.id).limits?.idleTimeoutS;
  const timeoutS = action.timeoutS ?? (idleS && Math.min(Math.max(idleS, 300), MAX_TIMEOUT_S));
  const asking = session.do({ ...action, timeoutS }, { signal, mode: 'brief' });
  for (;;) {
    const outcome = await within(asking, POLL_MS);
    if (outcome) return outcome.value;
    if ((await session.info({ signal })).needsHuman) break;
  }
  answerEarly(() => describeWait(session, action.reason));
  return asking;
}

async function describeWait(session: SessionHandle, reason: string): Promise<Reply> {
  const { access, control } = await session.info();
  const data = { needsHuman: { reason } };
  if (control.holder?.kind === 'person')
    return reply('A person has control now. Call session_watch to wait until they hand back.', data);
  // A room's member can make no link: the room's owner takes over.
  const controlUrl = access === 'own' ? await session.controlLink() : undefined;
  const text = joinLines(
    `Nobody has answered yet: ${reason}`,
    controlUrl ? `Give your user this link now: ${controlUrl}` : "The room's owner can answer on the room's page.",
    'They can reply there, also with a secret code, or take over. Then call session_watch, which waits for them.',
  );
  return reply(text, { ...data, controlUrl });
}
