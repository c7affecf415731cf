import { AgentComputerError } from '../../../base/errors.ts';
import { isRecord } from '../../../base/json.ts';
import type { Action } from '../../../protocol/action.ts';
import type { SessionEvent } from '../../../protocol/event.ts';
import type { Trace } from '../../../protocol/trace.ts';

const PERSONS_PART = 'A person took over here when this was recorded. Do their part, then hand back.';

/** An action that worked. A computer that shows only pixels gives it no trace. */
export interface Recorded {
  action: Action;
  trace?: Trace | undefined;
}

/** A person's input is never logged, so it becomes one request for a person. */
export function listRecorded(events: SessionEvent[]): Recorded[] {
  const recorded: Recorded[] = [];
  for (const event of events) {
    if (event.kind !== 'action' || !event.ok) continue;
    const last = recorded.at(-1)?.action;
    if (!event.action) {
      if (event.actor.kind !== 'person') throw cannotExport('it was driven over CDP, whose steps cannot be replayed');
      if (last?.type !== 'ask_human') recorded.push({ action: { type: 'ask_human', reason: PERSONS_PART } });
      continue;
    }
    if (usesRef(event.action)) throw cannotExport(`"${event.summary}" has no target that would outlast its page`);
    if (event.action.type === 'ask_human' && last?.type === 'ask_human' && last.reason === PERSONS_PART) recorded.pop();
    recorded.push({ action: event.action, trace: event.trace });
  }
  return recorded;
}

function usesRef(action: Action): boolean {
  // A pointer is the action itself, or one of its fields, as in a drag.
  return [action, ...Object.values(action)].some((pointer) => isRecord(pointer) && pointer.ref !== undefined);
}

export function cannotExport(reason: string): AgentComputerError {
  return new AgentComputerError('conflict', `This session cannot be made into a playbook: ${reason}.`);
}
