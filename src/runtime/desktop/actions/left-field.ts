import { clip } from '../../../base/text.ts';
import { failure } from '../../browser/interruption.ts';
import type { Point } from '../../browser/page/reading.ts';
import { compareValues } from '../../browser/page/same-value.ts';
import type { SurfaceAction } from '../../gate/surface.ts';
import type { WindowView } from '../window-view.ts';
import { type ActionContext, sendInput, settle, type TypedField } from './act.ts';
import { labelOf } from './locating.ts';
import { UNDO_MS } from './ticking.ts';

const MAX_VALUE_CHARS = 80;
const LEFT_BUTTON = 1;
const NUMBER = /^\P{L}+$/u;

function findChanged({ controls }: WindowView, { control, text }: TypedField): string | undefined {
  const held = controls.find(({ id }) => id === control.id)?.value;
  return held === undefined || /^(taken|reformatted)$/.test(compareValues(held, text)) ? undefined : held;
}

function describeChange(act: ActionContext, { control, isSecret }: TypedField, held: string): string {
  const holds = isSecret ? 'another value' : JSON.stringify(clip(act.scrub(held), MAX_VALUE_CHARS));
  return `${labelOf(act, control)} now holds ${holds}: the page changed what was typed when the field was left.`;
}

/** The press leaves the field, and only the release sends the form. A release elsewhere clicks nothing. */
export async function clickAfterLeaving(act: ActionContext, field: TypedField, { x, y }: Point): Promise<void> {
  const { guest, observer, run } = act;
  const { bounds } = field.control;
  await sendInput(act, [
    ['move', x, y],
    ['button', LEFT_BUTTON, true],
  ]);
  let isClicked = false;
  try {
    await settle(act, UNDO_MS, UNDO_MS * 2);
    const held = findChanged(await observer.read(run.signal), field);
    await run.mayInput();
    isClicked = !held;
    if (!held) return;
    act.typed.field = undefined;
    throw failure(
      `${describeChange(act, field, held)} So the click was not delivered. Type another value, or repeat it to go on with this one.`,
    );
  } finally {
    const away = ['move', bounds.x + 1, Math.max(0, bounds.y + 1)] as const;
    await guest.ask('input', { events: isClicked ? [['release']] : [[...away], ['release']] });
  }
}

/** Tells what the page made of the last typed value. Throws if another number may have been sent in its place. */
export async function reportLeftField(
  act: ActionContext,
  action: SurfaceAction,
  field: TypedField,
  hasSent: boolean,
): Promise<void> {
  const view = await act.observer.read(act.run.signal);
  const held = findChanged(view, field);
  const isLeft = !view.controls.some(({ id, states }) => id === field.control.id && states?.includes('focused'));
  const isEnter =
    action.type === 'type' ? action.text.endsWith('\n') : action.type === 'press' && /enter|return/i.test(action.keys);
  if (act.typed.field === field && (isLeft || held !== undefined)) act.typed.field = undefined;
  // A form that was sent may empty its fields, and a key in the field is meant to change it.
  if (!held || held === field.earlier || !(isLeft || isEnter)) return;
  const change = describeChange(act, field, held);
  if (hasSent && (isEnter || action.type === 'click') && NUMBER.test(held) && NUMBER.test(field.text))
    throw failure(
      `${change} The input was delivered, and a request was sent. Check what was saved before you repeat it.`,
    );
  act.run.notes.push(change);
}
