import { clip } from '../base/text.ts';
import type { EventBody } from '../protocol/event.ts';

const SUMMARY_CHARS = 1000;
const MESSAGE_CHARS = 4000;
const FAILED_ACTION = { chars: 200, items: 10 };

function clipDeep(value: unknown): unknown {
  if (typeof value === 'string') return clip(value, FAILED_ACTION.chars);
  if (Array.isArray(value)) return value.slice(0, FAILED_ACTION.items).map(clipDeep);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, clipDeep(inner)]));
}

/**
 * Shortens what only explains a session. Instructions, results and the actions that worked stay whole, because receipts
 * and playbooks are made from them. Scrub first: a secret that is cut in two is no longer recognised.
 */
export function clipEvent(event: EventBody): EventBody {
  if (event.kind === 'action') {
    const { action, ok, summary, error } = event;
    return {
      ...event,
      summary: clip(summary, SUMMARY_CHARS),
      ...(error && { error: clip(error, MESSAGE_CHARS) }),
      ...(action && !ok && { action: clipDeep(action) as typeof action }),
    };
  }
  const isRemark = event.kind === 'error' || (event.kind === 'log' && ['thought', 'notice'].includes(event.topic));
  return isRemark ? { ...event, message: clip(event.message, MESSAGE_CHARS) } : event;
}
