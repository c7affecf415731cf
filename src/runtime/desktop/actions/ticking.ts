import { failure } from '../../browser/interruption.ts';
import type { Point } from '../../browser/page/reading.ts';
import type { DesktopView } from '../desktop-observer.ts';
import { overlap } from '../window-tree.ts';
import type { WindowControl } from '../window-view.ts';
import { type ActionContext, poll, settle } from './act.ts';
import { labelOf, TARGET_WAIT_MS } from './locating.ts';

const TICK_BOXES = /^(checkbox|radio|switch)$/;
/** A page may tick the box and then put it back, and Chromium reports such a change up to 350 ms late. */
export const UNDO_MS = 400;

function tickOf(control: WindowControl): string | undefined {
  return control.states?.find((state) => /^(checked|unchecked|mixed)$/.test(state));
}

export function tickBoxAt(view: DesktopView | undefined, point: Point): WindowControl | undefined {
  const pixel = { x: point.x, y: point.y, width: 1, height: 1 };
  const under = view?.controls.filter(({ visible }) => overlap(visible, pixel)) ?? [];
  // With a second control at the point, such as a menu over the box, either may get the click.
  return under.length === 1 ? under.find(({ role }) => TICK_BOXES.test(role)) : undefined;
}

/** A page that redraws itself puts a new box where the old one was. In a list, that may be the next row's box. */
function findRedrawn(box: WindowControl, before: WindowControl[], now: WindowControl[]): WindowControl | undefined {
  const isTwin = ({ role, name }: WindowControl): boolean => role === box.role && name === box.name;
  const inItsPlace = now.find((control) => isTwin(control) && overlap(box.bounds, control.bounds));
  return before.filter(isTwin).length === 1 || inItsPlace?.records[0] === box.records[0] ? inItsPlace : undefined;
}

/** Throws if a click has left a tick box as it was. */
export async function requireTick(act: ActionContext, box: WindowControl, before: DesktopView): Promise<void> {
  const was = tickOf(box);
  if (!TICK_BOXES.test(box.role) || (box.role === 'radio' && was === 'checked')) return;
  const isAsItWas = async (): Promise<boolean> => {
    const { controls, active } = await act.observer.read(act.run.signal);
    const now = controls.find(({ id }) => id === box.id) ?? findRedrawn(box, before.controls, controls);
    // A box that is gone, or is behind a dialog, has had an effect.
    return now !== undefined && active?.id === before.active?.id && tickOf(now) === was;
  };
  const hasTaken = await poll(act, TARGET_WAIT_MS * act.guest.patience, async () => {
    await settle(act, UNDO_MS, UNDO_MS * 2);
    return !(await isAsItWas());
  });
  if (!hasTaken) throw failure(`${labelOf(act, box)} was clicked, but is still ${was}.`);
}
