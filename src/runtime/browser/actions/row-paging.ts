import { systemClock } from '../../../base/clock.ts';
import { type Pointer, type Target, targetInWords } from '../../../protocol/action.ts';
import { failure, Redrawn } from '../interruption.ts';
import { shownName } from '../observation/element-text.ts';
import type { ViewElement } from '../observation/page-view.ts';
import { matchesOf } from '../observation/targets.ts';
import type { PageDocument } from '../page-document.ts';
import { findPosition, hasAdvanced } from '../rows/page-position.ts';
import { BACK, NEXT_PAGE, OTHER_ACTION, PREVIOUS_PAGE } from '../rows/pager-words.ts';
import { areSameRows, countData } from '../rows/row-collector.ts';
import { type ActionContext, askIfThere, eventually } from './act.ts';
import { captureState, waitForEffects } from './effects.ts';
import { clickOn } from './mouse-actions.ts';
import { locate } from './pointing.ts';
import {
  DRAW_MS,
  LAST_ROWS_MS,
  REQUEST_MS,
  readAround,
  readDrawn,
  refuseFailure,
  type Source,
  TURN_MS,
  waitForRequests,
} from './row-scrolling.ts';

const CURRENT_STATE = /^(current|highlighted)$/;
/** How many controls may stand between the two ends of a pager. */
const MAX_PAGER_CONTROLS = 15;

/**
 * What came of asking for the next page. `redrawn` is the same rows drawn anew with nothing left to wait for, which is
 * either an equal page or the last one again. `unchanged` is no other rows, and `stalled` is the same while a timer
 * may yet bring them.
 */
export type Turn = 'turned' | 'redrawn' | 'unchanged' | 'stalled' | 'disabled' | 'missing';

function canTurn({ states = [] }: ViewElement): boolean {
  return !states.some((state) => /^(disabled|unseen)$/.test(state));
}

/** Returns the name of a control that seems to lead to more rows. */
export async function findPager(act: ActionContext, { document }: Source): Promise<string | undefined> {
  const { elements } = await act.observer.current(act.tab, act.run.signal);
  const usable = elements.filter(canTurn);
  const marked = (await askIfThere(act, document.call('findPagerControls', 1))) ?? [];
  const isCurrent = ({ states = [] }: ViewElement): boolean => states.some((state) => CURRENT_STATE.test(state));
  const followsCurrent = ({ name }: ViewElement): boolean =>
    /^\d+$/.test(name) && elements.some((each) => each.name === String(Number(name) - 1) && isCurrent(each));
  const pager =
    usable.find(({ name }) => NEXT_PAGE.test(name)) ??
    usable.find((each) => each.document === document && marked.includes(each.id)) ??
    usable.find(followsCurrent);
  return pager && shownName(pager, act.scrub);
}

async function findControlsUnder(act: ActionContext, { document }: Source): Promise<ViewElement[]> {
  const { elements } = await act.observer.current(act.tab, act.run.signal);
  const ids = (await askIfThere(act, document.call('findControlsUnder'))) ?? [];
  return elements.filter((each) => each.document === document && ids.includes(each.id));
}

function mayTurn(control: ViewElement): boolean {
  return canTurn(control) && !OTHER_ACTION.test(control.name) && !/^\d+$/.test(control.name);
}

/** Quotes the controls that stand where a pager would, and whose words do not tell what they do. */
export async function quoteUnknownControls(act: ActionContext, source: Source): Promise<string | undefined> {
  const controls = (await findControlsUnder(act, source)).filter(mayTurn);
  return controls.map((each) => JSON.stringify(shownName(each, act.scrub))).join(' or ') || undefined;
}

/** Returns the name of a control that seems to lead to earlier rows. */
export async function findWayBack(act: ActionContext, source: Source, next?: Target): Promise<string | undefined> {
  const { document } = source;
  const page = await act.observer.fresh(act.tab, act.run.signal);
  const { elements } = page;
  // Of two controls, the one before the next page's leads back, whatever its language.
  const under = await findControlsUnder(act, source);
  const [one, other] = under.length === 2 ? under : [];
  const isPair = next && other && matchesOf([other], next, act.scrub, (each) => page.textsAround(each)).length > 0;
  if (isPair && one && one.role === other.role && mayTurn(one)) return shownName(one, act.scrub);
  const marked = (await askIfThere(act, document.call('findPagerControls', -1))) ?? [];
  const isInPager = (at: number): boolean =>
    elements.slice(at + 1, at + MAX_PAGER_CONTROLS).some(({ name }) => NEXT_PAGE.test(name));
  const control = elements.find(
    (each, at) =>
      each.document === document &&
      canTurn(each) &&
      (marked.includes(each.id) || PREVIOUS_PAGE.test(each.name) || (BACK.test(each.name) && isInPager(at))),
  );
  return control && shownName(control, act.scrub);
}

/** Returns the pointer as a target without `nth`, since a pager's controls come and go, and any of them will do. */
export async function toNextTarget(act: ActionContext, next: Pointer): Promise<Target> {
  const { nth, ...target } = next.target ?? (await locate(act, next)).pointer.target ?? {};
  if (!('name' in target))
    throw failure('Point next at its control by a ref or a target, since coordinates do not last from page to page.');
  return next.target ?? { role: target.role, name: target.name };
}

export async function findControl(act: ActionContext, target: Target): Promise<ViewElement | 'disabled' | 'missing'> {
  const page = await act.observer.fresh(act.tab, act.run.signal);
  const matches = matchesOf(page.elements, target, act.scrub, (each) => page.textsAround(each));
  const named = target.nth === undefined ? matches : matches.slice(target.nth, target.nth + 1);
  return named.find(canTurn) ?? (named.length > 0 ? 'disabled' : 'missing');
}

async function turnOnce(act: ActionContext, source: Source, target: Target): Promise<Turn> {
  let control = await findControl(act, target);
  const { timers } = source;
  const isUsable = async (): Promise<boolean> => {
    if (typeof control === 'string') control = await findControl(act, target);
    return typeof control !== 'string';
  };
  // A pager may come back to life a while after its rows.
  if (!(await eventually(act, LAST_ROWS_MS, isUsable))) await timers.waitFor(isUsable, { onlyCaused: true });
  if (typeof control === 'string') return control;
  const before = await readDrawn(act, source);
  const rows = before?.rows ?? [];
  const aroundBefore = await readAround(act, source);
  const { document } = source;
  const step = { ...act, watched: new Set<PageDocument>(), checks: [], run: { ...act.run, notes: [] } };
  const earlier = captureState(step);
  const countScheduled = (): Promise<number | undefined> => askIfThere(act, document.call('countScheduled'));
  await timers.watch(document, source.key.id);
  const scheduled = await countScheduled();
  const subject = { document: control.document, id: control.id, label: targetInWords(target), pointer: {} };
  await clickOn(step, subject, { sendsNothing: true });
  await waitForEffects(step, earlier, 0);
  const status = act.tab.loading.request === earlier.request ? 200 : (act.tab.loading.request?.status ?? 0);
  if (status >= 400 || status === 0)
    throw failure(`The next page did not load${status ? `: its status is ${status}` : ''}.`);

  let now = before;
  const hasOtherRows = async (): Promise<boolean> => {
    await waitForRequests(act, earlier.time);
    now = await readDrawn(act, source);
    const hasRows = now !== undefined && countData(now.rows) > 0;
    if (now && hasRows && !areSameRows(rows, now.rows)) return true;
    refuseFailure(act, aroundBefore, await readAround(act, source));
    return false;
  };
  const hasTimers = !document.isGone && (await countScheduled()) !== scheduled;
  if ((await eventually(act, TURN_MS, hasOtherRows)) || (await timers.waitFor(hasOtherRows))) return 'turned';
  if (now?.isLoading) {
    if (!(await eventually(act, REQUEST_MS, async () => (await hasOtherRows()) || !now?.isLoading)))
      throw failure(`The next page was still loading after ${REQUEST_MS / 1000} s.`);
    if (await hasOtherRows()) return 'turned';
  }
  if (!now) throw failure(`After ${targetInWords(target)}, the page no longer has those rows.`);
  if (countData(now.rows) === 0) return hasTimers ? 'stalled' : 'unchanged';
  const isRedrawn = source.document !== document || now.firstId !== before?.firstId;
  const count = countData(rows);
  const isFurther = hasAdvanced(findPosition(aroundBefore, count), findPosition(await readAround(act, source), count));
  // A pager may show its new number long before the rows, so rows that stayed while a timer runs prove nothing.
  if (isFurther && (isRedrawn || !hasTimers)) return 'turned';
  if (hasTimers) return 'stalled';
  return isRedrawn ? 'redrawn' : 'unchanged';
}

/** Clicks the control for the next page, and waits for its rows. */
export function turnPage(act: ActionContext, source: Source, target: Target): Promise<Turn> {
  return turnOnce(act, source, target).catch(async (error: unknown) => {
    if (!(error instanceof Redrawn)) throw error;
    await systemClock.sleep(DRAW_MS, act.run.signal);
    return turnOnce(act, source, target);
  });
}
