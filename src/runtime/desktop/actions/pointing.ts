import { clip } from '../../../base/text.ts';
import { type Action, type ActionOf, definitionOf, hasPointer, type Pointer } from '../../../protocol/action.ts';
import { failure } from '../../browser/interruption.ts';
import { isSameElement } from '../../browser/observation/refs.ts';
import { shownName } from '../../browser/observation/rows.ts';
import { matchesOf, suggestionsFor, targetOf } from '../../browser/observation/targets.ts';
import { comparable } from '../../browser/observation/wording.ts';
import type { Point } from '../../browser/page/reading.ts';
import { requireOnScreen } from '../../gate/surface.ts';
import type { InputEvent } from '../link/requests.ts';
import { isInPage, type WindowControl } from '../window-view.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';

export const BUTTONS = { left: 1, middle: 2, right: 3 };
/** Programs scroll about this far for one notch of a wheel. */
export const NOTCH_PX = 100;
const MAX_NOTCHES = 200;
const TARGET_WAIT_MS = 2000;
const COVER_WAIT_MS = 500;
const DRAG_STEPS = 12;

export interface Aim {
  point: Point;
  control?: WindowControl;
  durable: Pointer;
}

function labelOf({ scrub }: ActionContext, control: WindowControl): string {
  return `${control.role} "${shownName(control, scrub)}"`;
}

async function find(
  act: ActionContext,
  { ref, target }: Pointer,
): Promise<{ control: WindowControl; durable: Pointer }> {
  const { observer, scrub, run, guest } = act;
  let { controls } = await observer.read(run.signal);
  if (!target) {
    const shown = observer.refs.findElement(ref ?? '');
    if (!shown) throw failure(`There is no element ${ref}. Use a ref from the last observation.`);
    const control = controls.find(({ id, name }) => id === shown.id && isSameElement(shown, name));
    if (!control) throw failure(`${ref} is no longer in the active window. Observe again, or switch to its window.`);
    return { control, durable: { target: targetOf(control, controls, scrub) } };
  }
  const named = `${target.role} "${target.name}"`;
  if (matchesOf(controls, target, scrub).length === 0) {
    await poll(act, TARGET_WAIT_MS * guest.patience, async () => {
      ({ controls } = await observer.read(run.signal));
      return matchesOf(controls, target, scrub).length > 0;
    });
  }
  const matches = matchesOf(controls, target, scrub);
  const [first, second] = matches;
  if (second && isInPage(first) === isInPage(second) && target.nth === undefined) {
    throw failure(`${matches.length} elements are ${named}. Say which with nth, or use a ref.`);
  }
  const control = matches[target.nth ?? 0];
  if (control) return { control, durable: { target } };
  const near = suggestionsFor(controls, target, scrub).map((each) => labelOf(act, each));
  throw failure(`The active window has no ${named}.${near.length > 0 ? ` It has: ${near.join(', ')}.` : ''}`);
}

/** Scrolls the pointer's element into view, and returns the point at which to aim. */
async function aim(act: ActionContext, pointer: Pointer): Promise<Aim> {
  const { screen, guest, observer, run } = act;
  const { x, y } = pointer;
  if (x !== undefined && y !== undefined) {
    requireOnScreen({ x, y }, screen);
    return { point: { x: Math.floor(x), y: Math.floor(y) }, durable: { x, y } };
  }
  const { control, durable } = await find(act, pointer);
  let box = control.visible;
  if (!box) {
    await run.mayInput();
    await guest.ask('reveal', { id: control.id });
    box = await poll(act, TARGET_WAIT_MS * guest.patience, async () => {
      await settle(act);
      return (await observer.read(run.signal)).controls.find(({ id }) => id === control.id)?.visible;
    });
  }
  if (!box) throw failure(`${labelOf(act, control)} is out of view, and could not be scrolled to.`);
  return { point: { x: Math.floor(box.x + box.width / 2), y: Math.floor(box.y + box.height / 2) }, control, durable };
}

export async function aimAction(act: ActionContext, action: Action & Pointer): Promise<Aim> {
  const aimed = await aim(act, action);
  const { ref: _ref, ...rest } = act.run.durable as typeof action;
  act.run.durable = { ...rest, ...aimed.durable };
  act.run.point = aimed.point;
  const needsInput = !definitionOf(action.type).isPassive;
  if (needsInput && aimed.control?.states?.includes('disabled'))
    throw failure(`${labelOf(act, aimed.control)} is disabled.`);
  if (needsInput && action.type !== 'select') await requireUncovered(act, aimed);
  return aimed;
}

/** A banner over a page's button would take the click, and the action would seem to have worked. */
async function requireUncovered(act: ActionContext, { control, point }: Aim): Promise<void> {
  const { guest, observer, scrub, run } = act;
  const within = control?.documentId;
  if (!control || within === undefined) return;
  let hit: number[] = [];
  // Chromium's first answer for a point is a guess, which it then corrects.
  const isReached = await poll(act, COVER_WAIT_MS * guest.patience, async () => {
    hit = (await guest.ask('at', { within, ...point }, { signal: run.signal })).value;
    return hit[0] === undefined || hit.includes(control.id) || control.ancestors.includes(hit[0]);
  });
  if (isReached) return;
  const { nodes } = await observer.read(run.signal);
  const cover = nodes.filter(({ id }) => hit.includes(id) && !control.ancestors.includes(id));
  // A styled checkbox lies under its own label.
  if (cover.some(({ role }) => role === 'label')) return;
  const [outermost] = cover;
  const named =
    outermost &&
    nodes
      .slice(nodes.indexOf(outermost))
      .find(({ name, depth }, index) => name && (index === 0 || depth > outermost.depth));
  const what = named ? `"${clip(scrub(named.name), 80)}"` : 'something';
  throw failure(`${labelOf(act, control)} is covered by ${what}. Close that first, or click by x and y.`);
}

export function moveTo({ x, y }: Point): InputEvent {
  return ['move', x, y];
}

export function clicks(button: number, count = 1): InputEvent[] {
  return Array.from({ length: count * 2 }, (_, index) => ['button', button, index % 2 === 0]);
}

/** X has no wheel: buttons 4 to 7 are a notch up, down, left and right. */
export function notches(across: number, down: number): InputEvent[] {
  const spin = (count: number, back: number): InputEvent[] =>
    clicks(count < 0 ? back : back + 1, Math.min(MAX_NOTCHES, Math.abs(count)));
  return [...spin(down, 4), ...spin(across, 6)];
}

async function click(act: ActionContext, action: ActionOf<'click'>): Promise<void> {
  const { point } = await aimAction(act, action);
  await sendInput(act, [moveTo(point), ...clicks(BUTTONS[action.button ?? 'left'], action.count)]);
}

async function hover(act: ActionContext, action: ActionOf<'hover'>): Promise<void> {
  await sendInput(act, [moveTo((await aimAction(act, action)).point)]);
}

async function scroll(act: ActionContext, action: ActionOf<'scroll'>): Promise<void> {
  const { screen, observer, run } = act;
  const { dx = 0, dy = action.dx === undefined && !hasPointer(action) ? screen.height * 0.7 : 0 } = action;
  const active = hasPointer(action) ? undefined : (await observer.windows(run.signal)).find(({ active }) => active);
  if (!active && !hasPointer(action)) throw failure('No window is active, so there is nothing to scroll.');
  const point = active ? active.centre : (await aimAction(act, action)).point;
  const count = (distance: number): number =>
    Math.sign(distance) * Math.max(1, Math.round(Math.abs(distance) / NOTCH_PX));
  await sendInput(act, [moveTo(point), ...notches(count(dx), count(dy))]);
}

async function drag(act: ActionContext, action: ActionOf<'drag'>): Promise<void> {
  const from = await aim(act, action.from);
  const to = await aim(act, action.to);
  if (from.control && JSON.stringify((await aim(act, action.from)).point) !== JSON.stringify(from.point)) {
    throw failure('Both ends of a drag must be in view at once.');
  }
  act.run.durable = { type: 'drag', from: from.durable, to: to.durable };
  act.run.point = to.point;
  const between = (axis: 'x' | 'y', done: number): number =>
    Math.round(from.point[axis] + ((to.point[axis] - from.point[axis]) * done) / DRAG_STEPS);
  await sendInput(act, [moveTo(from.point), ['button', BUTTONS.left, true]]);
  try {
    // Programs start a drag only after some movement, and ask the window underneath whether it takes the drop.
    for (let done = 1; done <= DRAG_STEPS; done++) {
      await sendInput(act, [
        ['move', between('x', done), between('y', done)],
        ['pause', 15],
      ]);
    }
    await settle(act, 80, 400);
  } finally {
    await act.guest.ask('input', { events: [['release']] });
  }
}

async function select(act: ActionContext, action: ActionOf<'select'>): Promise<void> {
  const { guest, observer, scrub, run } = act;
  const { control } = await aimAction(act, action);
  if (!control?.choices.length) throw failure('That has no list of options. Click it, and then click an option.');
  const [wanted, ...more] = action.values;
  if (wanted === undefined || more.length > 0) throw failure(`${labelOf(act, control)} takes exactly one value.`);
  const choice = control.choices.find(({ name }) => comparable(scrub(name)) === comparable(wanted));
  if (!choice) {
    const names = control.choices.slice(0, 25).map(({ name }) => JSON.stringify(name));
    throw failure(`${labelOf(act, control)} has no option "${wanted}". It has: ${names.join(', ')}.`);
  }
  await run.mayInput();
  await guest.ask('choose', { id: choice.id });
  const isChosen = await poll(act, TARGET_WAIT_MS * guest.patience, async () => {
    const now = (await observer.read(run.signal)).controls.find(({ id }) => id === control.id);
    // A control that is gone counts as chosen, because the choice may have replaced the page.
    return !now || now.value === choice.name || now.name === choice.name;
  });
  if (!isChosen) throw failure(`${labelOf(act, control)} did not take "${wanted}".`);
}

export const POINTING_HANDLERS = {
  click: { run: click, mayLoadPage: true },
  hover: { run: hover },
  scroll: { run: scroll },
  drag: { run: drag },
  select: { run: select, mayLoadPage: true },
} satisfies Partial<DesktopHandlers>;
