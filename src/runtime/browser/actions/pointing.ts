import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { type Action, ANY_ROLE, type Pointer, type Target, targetInWords } from '../../../protocol/action.ts';
import type { Sighted } from '../../../protocol/trace.ts';
import { requireOnScreen } from '../../gate/surface.ts';
import { failure, Redrawn } from '../interruption.ts';
import { isAddress } from '../observation/anchor-matching.ts';
import { POINTED_ROLES, sight } from '../observation/anchor-writing.ts';
import { shownName } from '../observation/element-text.ts';
import { isSameElement } from '../observation/identity.ts';
import type { PageIndex } from '../observation/page-index.ts';
import type { ViewElement, ViewLine } from '../observation/page-view.ts';
import { seenPartOf, wordsOf } from '../observation/rows.ts';
import { filterWithin, matchesOf, suggestionsFor, targetOf } from '../observation/targets.ts';
import { isWholeRunOf, sightWords } from '../observation/word-targets.ts';
import { comparable } from '../observation/wording.ts';
import type { Point } from '../page/reading.ts';
import type { FrameOwner } from '../page-document.ts';
import { type ActionContext, ask, askIfThere } from './act.ts';
import type { Subject } from './aiming.ts';

/** A target may be about to appear, so it is waited for. A stale ref fails at once. */
const TARGET_WAIT_MS = 2000;
const RETRY_MS = 120;
const MAX_LISTED = 5;
const MAX_LANDMARKS = 3;
const OUT_OF_REACH = /^(covered|unseen|clipped)$/;
const GONE = 'is no longer on the page. Observe again, and use a new ref.';

export async function locateAndRecord(act: ActionContext, action: Pointer): Promise<Subject> {
  const subject = await locate(act, action);
  const { observer } = act;
  observer.refs.actedOn = subject;
  observer.beforeAction = observer.latest;
  if (subject.shown) observer.refs.noteTouched(subject.shown);
  act.sighted.at = await sightSubject(act, subject);
  const { ref: _ref, ...rest } = act.run.durable as Action & Pointer;
  act.run.durable = { ...rest, ...subject.pointer } as Action;
  return subject;
}

/** Works out how a later run can find what was located. A point counts as the control under it, if it has a name. */
export async function sightSubject(act: ActionContext, subject: Subject): Promise<Sighted | undefined> {
  const { observer, scrub, run, tab } = act;
  if (run.actor.kind === 'person') return undefined;
  const page = subject.point
    ? await observer.current(tab, run.signal).catch(ignoreError('naming a point'))
    : observer.latest;
  const element = page?.find(subject);
  const { target } = subject.pointer;
  if (page && element && (!subject.point || POINTED_ROLES.test(element.role))) return sight(page, element, scrub);
  return page && target && !subject.shown ? sightWords(page, target, scrub) : undefined;
}

export async function locate(act: ActionContext, { ref, target, x, y }: Pointer): Promise<Subject> {
  if (ref !== undefined) return locateRef(act, ref);
  if (target) return locateTarget(act, target);
  return locatePoint(act, { x: x ?? 0, y: y ?? 0 });
}

/** Describes an element of the page as it is now, with a target that would find it again. */
function subjectFor({ scrub }: ActionContext, page: PageIndex, element: ViewElement): Subject {
  const shown = page.sightingOf(element);
  const landmarks = [...(shown.surroundings?.distinct ?? [])]
    .filter(({ text, from }) => /\p{L}{2}/u.test(text) && from?.value === undefined && from?.role !== 'button')
    .slice(0, MAX_LANDMARKS)
    .map(({ text }) => text);
  const target = targetOf(element, page.elements, scrub, { recordsOf: (each) => page.textsAround(each), landmarks });
  return { document: element.document, id: element.id, label: targetInWords(target), pointer: { target }, shown };
}

function labelAsShown({ scrub }: ActionContext, element: ViewElement): string {
  return targetInWords({ role: element.role, name: shownName(element, scrub) });
}

async function locateRef(act: ActionContext, ref: string): Promise<Subject> {
  const { observer, tab, run } = act;
  const shown = observer.refs.findSighting(ref);
  if (!shown) throw failure(`No element has the ref ${ref}. Use a ref from the latest observation, such as e12.`);
  const { element } = shown;
  const label = labelAsShown(act, element);
  let top = element.document;
  while (top.owner) top = top.owner.document;
  const home = act.browser.tabs().find(({ targetId }) => targetId === top.frameId);
  if (!home) throw failure(`${label} ${GONE}`);
  if (home !== tab) throw failure(`${label} is in tab ${home.id}. Switch to that tab first.`);

  const page = await observer.current(tab, run.signal);
  const own = page.find(element);
  if (own && observer.refs.isStillSame(shown, page.sightingOf(own))) return subjectFor(act, page, own);
  const [successor, ...others] = page.successorsOf(shown, observer.refs.touched);
  if (successor && others.length === 0) return subjectFor(act, page, successor);
  if (own) throw failure(`${describeReuse(act, element, own)}, so nothing was done. Observe again, and use a new ref.`);
  if (successor) throw failure(`${label} was redrawn, and several now look like it. Observe again, and use a new ref.`);
  // The element may only be hidden, which the action says in its own words.
  const obstacle = element.document.isGone
    ? undefined
    : await askIfThere(act, element.document.call('isUsable', element.id));
  if (element.document.isGone || obstacle?.obstacle === 'gone') throw failure(`${label} ${GONE}`);
  const target = { role: element.role, name: shownName(element, act.scrub) };
  return { document: element.document, id: element.id, label, pointer: { target }, shown };
}

function describeReuse(act: ActionContext, shown: ViewElement, now: ViewElement): string {
  const was = `That ref was ${labelAsShown(act, shown)}`;
  return isSameElement(shown, now.name)
    ? `${was} of a row, card or pane that now shows something else`
    : `${was}, and is now ${labelAsShown(act, now)}`;
}

/** Fails if the element has been reused for something else since it was located, as scrolling a long list may do. */
export async function requireUnchanged(act: ActionContext, subject: Subject): Promise<void> {
  const { shown } = subject;
  if (!shown) return;
  const page = await act.observer.current(act.tab, act.run.signal);
  const now = page.find(subject);
  if (!now || now === shown.element || act.observer.refs.isStillSame(shown, page.sightingOf(now))) return;
  act.observer.refs.actedOn = undefined;
  throw new Redrawn(
    `${describeReuse(act, shown.element, now)}, so nothing was done. Observe again, and use a new ref.`,
  );
}

async function locateTarget(act: ActionContext, target: Target): Promise<Subject> {
  const { observer, scrub } = act;
  const deadline = performance.now() + TARGET_WAIT_MS;
  for (;;) {
    const page = await observer.fresh(act.tab, act.run.signal);
    const matches = matchesOf(page.elements, target, scrub, (each) => page.textsAround(each));
    const element = target.nth === undefined ? pickUnambiguous(act, page, matches, target) : matches[target.nth];
    if (element) return subjectFor(act, page, element);
    const mayBeWords = target.role === 'text' || (target.role === ANY_ROLE && matches.length === 0);
    const words = mayBeWords && (await locateText(act, page, target));
    if (words) return words;
    if (matches.length > 0 && target.nth === undefined) {
      const listed = listElements(act, page, matches.slice(0, MAX_LISTED));
      throw failure(
        `${matches.length} elements match ${targetInWords(target)}: ${listed}. Give within, nth from 0, or a ref.`,
      );
    }
    if (performance.now() > deadline) {
      if (matches.length > 0)
        throw failure(`Only ${matches.length} of ${targetInWords(target)} are on the page, and nth counts from 0.`);
      const near = listElements(act, page, suggestionsFor(page.elements, target, scrub));
      throw failure(`The page has no ${targetInWords(target)}.${near && ` The nearest are ${near}.`}`);
    }
    await systemClock.sleep(RETRY_MS, act.run.signal);
  }
}

function listElements(act: ActionContext, page: PageIndex, elements: ViewElement[]): string {
  const listed = elements.map((element) => {
    const sighting = page.sightingOf(element);
    const landmark = sighting.surroundings?.distinct.find(({ text, from }) => from !== element && /\p{L}/u.test(text));
    const target = { role: element.role, name: shownName(element, act.scrub), within: landmark?.text };
    return `[${act.observer.refs.assignRef(sighting)}] ${targetInWords(target)}`;
  });
  return listed.join(', ');
}

/**
 * Several matches are not ambiguous if they all link to one address, or if only one of them can be reached. Without a
 * role, nor are they if the action before brought up just one of them, as it does by opening a menu, or if one stands apart from the
 * rows that have the others, as a toolbar's does.
 */
function pickUnambiguous(
  { observer }: ActionContext,
  page: PageIndex,
  matches: ViewElement[],
  { role, within }: Target,
): ViewElement | undefined {
  const reachable = matches.filter(({ states }) => !states?.some((state) => OUT_OF_REACH.test(state)));
  const [first] = reachable.length > 0 ? reachable : matches;
  const haveSameHref =
    first?.href !== undefined && isAddress(first.href) && matches.every(({ href }) => href === first.href);
  if (matches.length === 1 || reachable.length === 1 || haveSameHref) return first;
  // The boxes that a library draws around a control often carry its name too.
  const [field, ...others] = reachable.filter(({ states }) => !states?.includes('group'));
  if (field && others.length === 0 && (field.role === 'combobox' || isFramedByRest(page, field, reachable)))
    return field;
  const before = role === ANY_ROLE ? observer.beforeAction : undefined;
  const appeared = before ? reachable.filter((each) => !before.showsLike(each, page)) : [];
  const apart = before && !within ? reachable.filter((each) => !page.surroundingsOf(each).item) : [];
  const isAmongRows = apart.length === 1 && reachable.length > 2;
  return appeared.length === 1 ? appeared[0] : isAmongRows ? apart[0] : undefined;
}

function isFramedByRest({ elements }: PageIndex, control: ViewElement, matches: ViewElement[]): boolean {
  const place = elements.indexOf(control);
  return matches.every((each) => elements.slice(Math.max(0, place - matches.length + 1), place + 1).includes(each));
}

/** Only words in the page's scrubbed text are searched for, so that a target cannot be used to guess a secret. */
async function locateText(act: ActionContext, page: PageIndex, target: Target): Promise<Subject | undefined> {
  const wanted = comparable(target.name);
  const holds = (line: ViewLine): boolean => comparable(wordsOf(seenPartOf(line), act.scrub)).includes(wanted);
  const lines = wanted ? page.view.lines.filter(holds) : [];
  const name = target.name.trim().replace(/\s+/g, ' ');
  if (target.within !== undefined || target.role === ANY_ROLE) {
    const held =
      target.within === undefined ? lines : filterWithin(lines, target.within, (line) => page.textsAround(line));
    const uncovered = held.filter(({ isCovered }) => !isCovered);
    const isWhole = (line: ViewLine): boolean => isWholeRunOf(line, wanted, act.scrub);
    const reachable = target.role === ANY_ROLE ? uncovered.filter(isWhole) : uncovered;
    const [line, ...others] = target.nth === undefined ? reachable : reachable.slice(target.nth, target.nth + 1);
    if (others.length > 0)
      throw failure(
        `${reachable.length} lines have the words ${targetInWords(target)}. Give within, nth from 0, or a ref.`,
      );
    if (!line) return undefined;
    const index = page.view.readings.get(line.document)?.lines.indexOf(line) ?? -1;
    const from = await ask(act, line.document.call('startOfLine', index));
    const id = from === undefined ? from : await ask(act, line.document.call('findWords', name, 0, from));
    return id === undefined
      ? undefined
      : { document: line.document, id, label: targetInWords(target), pointer: { target } };
  }
  for (const document of new Set(lines.map((line) => line.document))) {
    const id = await ask(act, document.call('findWords', name, target.nth ?? 0));
    if (id !== undefined) return { document, id, label: targetInWords(target), pointer: { target } };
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
