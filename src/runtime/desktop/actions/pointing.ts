import { type ActionOf, hasPointer } from '../../../protocol/action.ts';
import { failure } from '../../browser/interruption.ts';
import { MODIFIER_BITS } from '../../browser/keys.ts';
import { isChecked } from '../../browser/observation/tick-state.ts';
import { comparable } from '../../browser/observation/wording.ts';
import type { Point } from '../../browser/page/reading.ts';
import type { InputEvent } from '../link/requests.ts';
import { overlap } from '../window-tree.ts';
import { isInPage, type WindowControl } from '../window-view.ts';
import { type ActionContext, type DesktopHandlers, poll, sendInput, settle } from './act.ts';
import { aim, aimAction } from './aiming.ts';
import { clickAfterLeaving } from './left-field.ts';
import { labelOf, TARGET_WAIT_MS } from './locating.ts';
import { requireTick, tickBoxAt } from './ticking.ts';

export const BUTTONS = { left: 1, middle: 2, right: 3 };
/** Programs scroll about this far for one notch of a wheel. */
export const NOTCH_PX = 100;
const MAX_NOTCHES = 200;
const DRAG_STEPS = 12;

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
  const { button = 'left', count = 1, modifiers = [] } = action;
  const before = act.freshView;
  const { point, control = tickBoxAt(before, point) } = await aimAction(act, action);
  if (act.sighted.at && control && /checkbox|switch/.test(control.role) && button === 'left' && count === 1)
    act.sighted.at.checked = !isChecked(control);
  const held = modifiers.reduce((bits, key) => bits | (MODIFIER_BITS[key] ?? 0), 0);
  const { field } = act.typed;
  const isButton = (each: WindowControl): boolean =>
    each.role === 'button' && isInPage(each) && overlap(each.visible, { ...point, width: 1, height: 1 }) !== undefined;
  if (field && before?.controls.some(isButton) && button === 'left' && count === 1 && held === 0)
    return clickAfterLeaving(act, field, point);
  await sendInput(act, [moveTo(point), ['modifiers', held], ...clicks(BUTTONS[button], count), ['modifiers', 0]]);
  if (before && control && button === 'left' && count === 1) await requireTick(act, control, before);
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
  act.sighted = { at: from.sighted, dropAt: to.sighted };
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
  const { control } = await aimAction(act, action, /^combobox$/);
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
