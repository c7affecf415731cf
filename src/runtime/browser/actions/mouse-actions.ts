import type { Protocol } from 'devtools-protocol';
import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import { failure } from '../interruption.ts';
import { parseChord } from '../keys.ts';
import type { Obstacle, Point } from '../page/reading.ts';
import { MORE, NEXT_PAGE } from '../rows/pager-words.ts';
import { type ActionContext, ask, askIfThere, type BrowserHandlers, watch } from './act.ts';
import { aimAt, askAbout, obstacleError, type Subject } from './aiming.ts';
import { clickAfterLeaving } from './held-click.ts';
import { locate, locateAndRecord, requireUnchanged, sightSubject } from './pointing.ts';
import { expectTick } from './ticking.ts';

const CLICK_ATTEMPTS = 3;
const VERDICT_MS = 3000;
const FRAME_ROUTE_ATTEMPTS = 40;
const DROP_ATTEMPTS = 10;
const DRAG_STEPS = 8;
const PAST_MIDDLE_PX = 4;
/** A scroll with no distance keeps a little of the last screen in view. */
const SCREENFUL = 0.85;

type Press = Pick<ActionOf<'click'>, 'button' | 'count' | 'modifiers'> & {
  /** Set for a click that sends no typed value, and so is never held back for one. */
  sendsNothing?: boolean;
};

async function click(act: ActionContext, action: ActionOf<'click'>): Promise<void> {
  const subject = await locateAndRecord(act, action);
  const { button = 'left', count = 1 } = action;
  // The tick is read along with the aiming, so that an ordinary click takes no longer.
  const expecting = button === 'left' && count === 1 && expectTick(act, subject);
  await Promise.all([expecting, clickOn(act, subject, action)]);
  const name = subject.shown?.element.name ?? '';
  act.tab.hasTurnedPage = NEXT_PAGE.test(name) && !MORE.test(name);
}

export async function clickOn(act: ActionContext, subject: Subject, press: Press = {}): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const miss = await attemptClick(act, subject, press);
    if (!miss) return;
    if (attempt === CLICK_ATTEMPTS) throw obstacleError(act, subject, miss);
  }
}

async function attemptClick(act: ActionContext, subject: Subject, press: Press): Promise<Obstacle | undefined> {
  const { button = 'left', count = 1 } = press;
  const held = [...new Set(press.modifiers)].flatMap(parseChord);
  const { document, id } = subject;
  const isGuarded = !subject.point;
  const point = await aimAt(act, subject);
  try {
    const guarding = isGuarded && document.call('guardPress', id);
    await askAbout(act, subject, Promise.all([guarding, requireUnchanged(act, subject), watch(act, document)]));
    if (isGuarded && document.session !== act.tab.session) await routeToFrame(act, subject, point);
    await act.run.mayInput();
    const isPlain = button === 'left' && count === 1 && held.length === 0;
    if (isPlain && !press.sendsNothing && act.run.actor.kind !== 'person' && act.tab.typedFields.length > 0) {
      if (await clickAfterLeaving(act, point)) act.hasStoppedClick = true;
    } else await act.input.click(act.tab, point, button, count, held);
  } catch (error) {
    // The guard must be removed, or it would swallow the next holder's click.
    document.call('pressVerdict').catch(ignoreError('removing a click guard'));
    throw error;
  }
  // The verdict is awaited even during a takeover, so that the log says whether the click landed.
  return isGuarded
    ? act.tab.ask(document.call('pressVerdict'), undefined, VERDICT_MS).catch(ignoreError('checking a click'))
    : undefined;
}

/**
 * The browser routes the mouse to a frame's process by the last picture that it drew, which lags behind a load or a
 * scroll. This moves the mouse until the frame sees it.
 */
async function routeToFrame(act: ActionContext, subject: Subject, point: Point): Promise<void> {
  for (let attempt = 0; attempt < FRAME_ROUTE_ATTEMPTS; attempt++) {
    await act.run.mayInput();
    await act.input.move(act.tab, point);
    if (await askAbout(act, subject, subject.document.call('sawMouse'))) return;
    await systemClock.sleep(25, act.run.signal);
  }
  throw failure(`The mouse does not reach ${subject.label} in its frame. Wait, and try again.`);
}

async function hover(act: ActionContext, action: ActionOf<'hover'>): Promise<void> {
  const subject = await locateAndRecord(act, action);
  const point = await aimAt(act, subject, { mustBeEnabled: false });
  await askAbout(act, subject, watch(act, subject.document));
  await act.run.mayInput();
  await act.input.move(act.tab, point);
}

async function scroll(act: ActionContext, action: ActionOf<'scroll'>): Promise<void> {
  const { tab, run } = act;
  const subject = hasPointer(action) ? await locateAndRecord(act, action) : undefined;
  const document = subject?.document ?? (await ask(act, tab.mainDocument()));
  const hasDistance = action.dx !== undefined || action.dy !== undefined;
  const { width, height } = act.browser.emulation.viewport;
  const [dx, dy] = hasDistance ? [action.dx ?? 0, action.dy ?? 0] : [0, Math.round(height * SCREENFUL)];
  await ask(act, watch(act, document));
  await run.mayInput();
  if (subject && !subject.point && !hasDistance) {
    const obstacle = await askAbout(act, subject, document.call('reveal', subject.id));
    if (obstacle) throw obstacleError(act, subject, obstacle);
    return;
  }
  if (!subject?.point && (await ask(act, document.call('scroll', subject?.id ?? null, dx, dy)))) return;
  // A map, a canvas or a frame may take the wheel where nothing scrolls.
  const point = subject ? await aimAt(act, subject, { mustBeEnabled: false }) : { x: width / 2, y: height / 2 };
  await run.mayInput();
  await act.input.wheel(tab, point, dx, dy);
  if (!subject?.point) run.notes.push('There was no more to scroll that way.');
}

/** Returns whether the page took the drop. A refused one is cancelled, or the browser would open the file. */
export async function dropOn(
  act: ActionContext,
  subject: Subject,
  point: Point,
  data: Protocol.Input.DragData,
): Promise<boolean> {
  const { tab, input, run } = act;
  await askAbout(act, subject, subject.document.call('watchDrag'));
  await run.mayInput();
  await input.dragEvent(tab, 'dragEnter', point, data);
  let isTaken: boolean | undefined;
  for (let attempt = 0; attempt < DROP_ATTEMPTS && !isTaken; attempt++) {
    if (attempt > 0) await systemClock.sleep(25, run.signal);
    await run.mayInput();
    await input.dragEvent(tab, 'dragOver', point, data);
    isTaken = await askIfThere(act, subject.document.call('wouldTakeDrop'));
  }
  await run.mayInput();
  await input.dragEvent(tab, isTaken ? 'drop' : 'dragCancel', point, data);
  return isTaken === true;
}

async function drag(act: ActionContext, action: ActionOf<'drag'>): Promise<void> {
  const { tab, input, run } = act;
  const [from, to] = [await locate(act, action.from), await locate(act, action.to)];
  run.durable = { type: 'drag', from: from.pointer, to: to.pointer };
  act.sighted.at = await sightSubject(act, from);
  act.sighted.dropAt = await sightSubject(act, to);
  await aimAt(act, to, { mustBeEnabled: false });
  const start = await aimAt(act, from);
  const visibleEnd = await aimAt(act, to, { mustBeEnabled: false, mayScroll: false }).catch(
    ignoreError('aiming a drag'),
  );
  await askAbout(act, from, watch(act, from.document));

  // The browser would hand a page's drag and drop to the operating system, so we intercept it and send the events.
  let carried: Protocol.Input.DragData | undefined;
  const unlisten = tab.session.on('Input.dragIntercepted', ({ data }) => {
    carried = data;
  });
  let hasEntered = false;
  const moveTo = async (point: Point): Promise<void> => {
    await run.mayInput();
    if (!carried) return input.move(tab, point);
    if (!hasEntered) await input.dragEvent(tab, 'dragEnter', point, carried);
    hasEntered = true;
    await input.dragEvent(tab, 'dragOver', point, carried);
  };
  try {
    await ask(act, tab.session.send('Input.setInterceptDrags', { enabled: true }));
    await run.mayInput();
    await input.hold(tab, start);
    if (!visibleEnd) await moveTo({ x: start.x + 6, y: start.y + 6 });
    const end = visibleEnd ?? (await aimAt(act, to, { mustBeEnabled: false }));
    for (let done = 1; done <= DRAG_STEPS; done++) {
      const share = done / DRAG_STEPS;
      await moveTo({ x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share });
    }
    // Sortable lists give way only once the pointer has passed an item's middle.
    const past = (axis: 'x' | 'y'): number =>
      Math.max(0, end[axis] + Math.sign(Math.round(end[axis] - start[axis])) * PAST_MIDDLE_PX);
    if (!to.point) await moveTo({ x: past('x'), y: past('y') });
    await moveTo(end);
    await run.mayInput();
    if (carried && !(await dropOn(act, to, end, carried))) throw failure(`${to.label} does not take that drop.`);
    await input.release();
  } finally {
    unlisten();
    await input.releaseAll();
    tab.session.post('Input.setInterceptDrags', { enabled: false });
  }
}

export const MOUSE_HANDLERS = {
  click: { run: click },
  hover: { run: hover, waitsForFrame: true },
  scroll: { run: scroll, waitsForFrame: true },
  drag: { run: drag },
} satisfies Partial<BrowserHandlers>;
