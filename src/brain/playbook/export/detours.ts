import { isDeepStrictEqual } from 'node:util';
import { mayActOnRecord, namesDeed } from '../../../guard/acting-links.ts';
import { isGoodNews } from '../../../guard/app-news.ts';
import type { Recorded } from './recording.ts';

function hasMoved({ trace }: Recorded): boolean {
  return trace?.pages?.[0] !== trace?.pages?.[1];
}

/** Whether an action only looked around: it entered nothing, and at most fetched another page. */
function isLooking(step: Recorded): boolean {
  const { action, trace } = step;
  if (!trace?.pages || trace.sent === 'write' || trace.after) return false;
  const { target, kind } = trace.at ?? {};
  if (target && (namesDeed(target) || (kind === 'record' && mayActOnRecord(target)))) return false;
  if (action.type === 'click') return target?.role === 'link' && hasMoved(step);
  return ['navigate', 'back', 'forward', 'scroll', 'hover', 'wait'].includes(action.type);
}

/** Returns how many steps from `start` on lead nowhere, because they come back to their page or an address follows them. */
function measureWalk(steps: Recorded[], start: number): number {
  const [before, first] = [steps[start - 1], steps[start]];
  if (!before || !first?.trace || !isLooking(first) || !hasMoved(first)) return 0;
  // Coming back loads the page anew, which would undo a menu that was opened or a field that was filled.
  const wasFresh = hasMoved(before) || before.action.type === 'navigate' || before.action.type === 'wait';
  let length = 0;
  for (let end = start; end < steps.length; end++) {
    const step = steps[end] as Recorded;
    if (step.action.type === 'navigate' && end > start) length = end - start;
    if (!isLooking(step)) break;
    if (wasFresh && step.trace?.pages?.[1] === first.trace.pages?.[0]) length = end - start + 1;
  }
  // A later step through the history would count the pages that were dropped.
  const usesHistory = steps.slice(start + length).some(({ action }, index, rest) => {
    const previous = rest[index - 1];
    return /^(back|forward)$/.test(action.type) && !(previous && hasMoved(previous) && previous.action.type !== 'back');
  });
  return usesHistory ? 0 : length;
}

/** A dialog that was opened and cancelled at once. */
function isCancelled(step: Recorded, next: Recorded | undefined): boolean {
  const isQuiet = (each: Recorded): boolean =>
    each.action.type === 'click' && each.trace?.sent !== 'write' && !hasMoved(each);
  const [opener, closer] = [step.trace?.at, next?.trace?.at];
  if (!next || !opener || !closer || !isQuiet(step) || !isQuiet(next)) return false;
  const isOpener = /^(button|link)$/.test(opener.target.role) && !opener.anchor.dialog && !opener.isNotice;
  return isOpener && closer.anchor.dialog === true && /^cancel$/i.test(closer.target.name);
}

/** A submit that drew an error, and was made again once the form was corrected. With other values the first would work too. */
function isCorrected(steps: Recorded[], index: number): boolean {
  const { action, trace } = steps[index] as Recorded;
  const { errors = [], alerts = [], lines = [] } = trace?.after ?? {};
  if (action.type === 'type' || errors.length === 0 || [...alerts, ...lines].some(isGoodNews)) return false;
  const next = steps.slice(index + 1).findIndex((step) => step.trace?.after || hasMoved(step));
  const again = next > 0 ? steps[index + 1 + next] : undefined;
  const isGone = errors.some((error) => !again?.trace?.after?.errors.includes(error));
  return isGone && again?.action.type === action.type && isDeepStrictEqual(again.trace?.at?.target, trace?.at?.target);
}

/** A value that was replaced before anything else happened. */
function isRetyped(steps: Recorded[], index: number): boolean {
  const isFilling = ({ action, trace }: Recorded): boolean =>
    action.type === 'type' &&
    action.target !== undefined &&
    !action.text.includes('\n') &&
    trace?.at !== undefined &&
    trace.pages !== undefined &&
    !trace.sent;
  const step = steps[index] as Recorded;
  if (!isFilling(step)) return false;
  for (const later of steps.slice(index + 1)) {
    if (!isFilling(later)) return false;
    if (isDeepStrictEqual(later.trace?.at?.target, step.trace?.at?.target)) return true;
  }
  return false;
}

/** A Tab that only led to a field which the next step names. */
function isTabToField(steps: Recorded[], index: number): boolean {
  const isTab = ({ action }: Recorded): boolean => action.type === 'press' && /^(shift\+)?tab$/i.test(action.keys);
  const next = steps.slice(index).find((step) => !isTab(step));
  if (!next || !isTab(steps[index] as Recorded) || next.action.type !== 'type') return false;
  return next.action.target === undefined && next.trace?.at !== undefined;
}

/** Drops what the job did not need. A step that may have changed anything in the app always stays. */
export function dropDetours(recorded: Recorded[]): Recorded[] {
  const steps = recorded.filter((_, index) => !isCorrected(recorded, index));
  for (let index = 0; index < steps.length; ) {
    const isSpare = isRetyped(steps, index) || isTabToField(steps, index);
    const count = isSpare ? 1 : isCancelled(steps[index] as Recorded, steps[index + 1]) ? 2 : measureWalk(steps, index);
    if (count > 0) steps.splice(index, count);
    else index++;
  }
  return steps;
}
