import { systemClock } from '../../../base/clock.ts';
import type { Action, Pointer, Target } from '../../../protocol/action.ts';
import { requireOnScreen } from '../../gate/surface.ts';
import { failure } from '../interruption.ts';
import { elementsOf, type PageView, type ViewElement } from '../observation/page-view.ts';
import { isSameElement } from '../observation/refs.ts';
import { shownName, wordsOf } from '../observation/rows.ts';
import { matchesOf, suggestionsFor, targetOf } from '../observation/targets.ts';
import { comparable } from '../observation/wording.ts';
import type { Point } from '../page/reading.ts';
import type { FrameOwner } from '../page-document.ts';
import { type ActionContext, ask } from './act.ts';
import { askAbout, labelOf, obstacleError, type Subject } from './aiming.ts';

/** A target may be about to appear, so it is waited for. A stale ref fails at once. */
const TARGET_WAIT_MS = 2000;
const RETRY_MS = 120;

export async function locateAndRecord(act: ActionContext, action: Pointer, find = locate): Promise<Subject> {
  const subject = await find(act, action);
  act.observer.refs.actedOn = subject;
  const { ref: _ref, ...rest } = act.run.durable as Action & Pointer;
  act.run.durable = { ...rest, ...subject.pointer } as Action;
  return subject;
}

export async function locate(act: ActionContext, pointer: Pointer): Promise<Subject> {
  const subject = await locateUnchecked(act, pointer);
  await requireUnchanged(act, subject);
  return subject;
}

/** Like `locate`, for a caller that runs `requireUnchanged` together with its other calls to save a round trip. */
export async function locateUnchecked(act: ActionContext, { ref, target, x, y }: Pointer): Promise<Subject> {
  if (ref !== undefined) return locateRef(act, ref);
  if (target) return locateTarget(act, target);
  return locatePoint(act, { x: x ?? 0, y: y ?? 0 });
}

async function locateRef(act: ActionContext, ref: string): Promise<Subject> {
  const { observer, scrub } = act;
  const element = observer.refs.findElement(ref);
  if (!element) throw failure(`No element has the ref ${ref}. Use a ref from the latest observation, such as e12.`);
  // Whether a name is unique can be told only from the whole page.
  const view = observer.lastView?.isSkimmed ? await observer.read(act.tab, act.run.signal) : observer.lastView;
  const target = targetOf(element, elementsOf(view?.lines ?? []), scrub);
  const subject = { document: element.document, id: element.id, label: labelOf(target), pointer: { target } };
  if (element.document.isGone) throw obstacleError(act, subject, { obstacle: 'gone' });
  let top = element.document;
  while (top.owner) top = top.owner.document;
  const home = act.browser.tabs().find(({ targetId }) => targetId === top.frameId);
  if (!home) throw obstacleError(act, subject, { obstacle: 'gone' });
  if (home !== act.tab) throw failure(`${subject.label} is in tab ${home.id}. Switch to that tab first.`);
  return { ...subject, shown: element };
}

/** Fails if the element of a ref has been reused for something other than what the caller was shown. */
export async function requireUnchanged(act: ActionContext, subject: Subject): Promise<void> {
  const { shown } = subject;
  const name = shown && (await askAbout(act, subject, subject.document.call('nameNow', shown.id, shown.role)));
  if (!shown || name === undefined || isSameElement(shown, name)) return;
  act.observer.refs.actedOn = undefined;
  const [was, now] = [shown, { ...shown, name }].map((each) => labelOf({ ...each, name: shownName(each, act.scrub) }));
  throw failure(`That ref was ${was}, and is now ${now}, so nothing was done. Observe again, and use a new ref.`);
}

async function locateTarget(act: ActionContext, target: Target): Promise<Subject> {
  const { observer, scrub } = act;
  const deadline = performance.now() + TARGET_WAIT_MS;
  const listed = (elements: ViewElement[]): string =>
    elements
      .map((each) => `[${observer.refs.assignRef(each)}] ${labelOf({ role: each.role, name: shownName(each, scrub) })}`)
      .join(', ');
  for (;;) {
    const view = await observer.read(act.tab, act.run.signal);
    const words = target.role === 'text' && (await locateText(act, view, target));
    if (words) return words;
    const elements = elementsOf(view.lines);
    const matches = matchesOf(elements, target, scrub);
    const element = target.nth === undefined ? pickUnambiguous(matches) : matches[target.nth];
    if (element) {
      const pointer = { target: targetOf(element, elements, scrub) };
      return { document: element.document, id: element.id, label: labelOf(pointer.target), pointer };
    }
    if (matches.length > 0 && target.nth === undefined) {
      throw failure(
        `${matches.length} elements match ${labelOf(target)}: ${listed(matches.slice(0, 5))}. Give nth, from 0, or a ref.`,
      );
    }
    if (performance.now() > deadline) {
      if (matches.length > 0)
        throw failure(`Only ${matches.length} of ${labelOf(target)} are on the page, and nth counts from 0.`);
      const near = listed(suggestionsFor(elements, target, scrub));
      throw failure(`The page has no ${labelOf(target)}.${near && ` The nearest are ${near}.`}`);
    }
    await systemClock.sleep(RETRY_MS, act.run.signal);
  }
}

/** Several matches are not ambiguous if they all link to one address, or if only one of them is uncovered. */
function pickUnambiguous(matches: ViewElement[]): ViewElement | undefined {
  const reachable = matches.filter(({ states }) => !states?.includes('covered'));
  const [first] = reachable.length > 0 ? reachable : matches;
  const haveSameHref = first?.href !== undefined && matches.every(({ href }) => href === first.href);
  return matches.length === 1 || reachable.length === 1 || haveSameHref ? first : undefined;
}

/** Only words in the page's scrubbed text are searched for, so that a target cannot be used to guess a secret. */
async function locateText(act: ActionContext, view: PageView, target: Target): Promise<Subject | undefined> {
  const wanted = comparable(target.name);
  const lines = wanted ? view.lines.filter((line) => comparable(wordsOf(line, act.scrub)).includes(wanted)) : [];
  for (const document of new Set(lines.map((line) => line.document))) {
    const id = await ask(act, document.call('findWords', target.name.trim().replace(/\s+/g, ' '), target.nth ?? 0));
    if (id !== undefined) return { document, id, label: labelOf(target), pointer: { target } };
  }
  return undefined;
}

async function locatePoint(act: ActionContext, point: Point): Promise<Subject> {
  requireOnScreen(point, act.browser.emulation.viewport, ' Scroll first.');
  const label = `The element at (${point.x}, ${point.y})`;
  let document = await ask(act, act.tab.mainDocument());
  let local = point;
  for (;;) {
    const hit = await ask(act, document.call('elementAt', local));
    const subject = { document, id: hit?.id ?? 0, label, pointer: point, point };
    const owner: FrameOwner = { document, id: subject.id };
    const inner = hit?.isFrame && (await ask(act, act.tab.documentIn(owner)));
    const box = inner && (await ask(act, document.call('frameBox', subject.id)));
    if (!inner || !box) return subject;
    local = { x: (local.x - box.x) / box.scale, y: (local.y - box.y) / box.scale };
    document = inner;
  }
}
