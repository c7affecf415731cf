import type { SurfaceAction } from '../../gate/surface.ts';
import type { DesktopView } from '../desktop-observer.ts';
import { findPageProblem } from '../page-problem.ts';
import { overlap } from '../window-tree.ts';
import { TAKES_TEXT } from '../window-view.ts';
import { type ActionContext, poll } from './act.ts';
import { hasNewPage } from './navigating.ts';

/** A program gets this much longer to react before it is said to have done nothing. */
const LATE_EFFECT_MS = 500;
const COPY_KEYS = /^(control|ctrl)\+(shift\+)?(key)?c$/i;

export interface Baseline {
  view: DesktopView;
  bytesSent: number;
}

export async function takeBaseline({ observer, traffic, run }: ActionContext): Promise<Baseline> {
  return { view: await observer.read(run.signal), bytesSent: traffic.bytesSent };
}

/** Notes that an action led to a page that did not load, or that it did nothing. */
export async function reportEffect(
  act: ActionContext,
  action: SurfaceAction,
  baseline: Baseline,
  loaded: DesktopView | undefined,
): Promise<void> {
  const { guest, observer, egress, traffic, run } = act;
  const before = baseline.view;
  const problem = loaded && hasNewPage(loaded, before) && findPageProblem(loaded, egress);
  if (problem) run.notes.push(`The page did not load. ${problem.message}`);
  if (action.type === 'press' && COPY_KEYS.test(action.keys)) return;

  let known = loaded;
  const hasChanged = await poll(act, LATE_EFFECT_MS * guest.patience, async () => {
    if (traffic.bytesSent > baseline.bytesSent) return true;
    const view = known ?? (await observer.read(run.signal));
    known = undefined;
    if (outlineOf(view) !== outlineOf(before)) return true;
    if (view.draws > before.draws && mayOnlyDraw(act, action, view)) return true;
    return (await guest.ask('choosers', {}, { signal: run.signal })).value.length > 0 && view.page !== undefined;
  });
  if (!hasChanged) run.notes.push("Nothing changed in the window's text or controls, and no request was sent.");
}

/** All that can be read of the desktop, but for the focus, which any click moves. */
function outlineOf({ windows, nodes }: DesktopView): string {
  return JSON.stringify([
    windows.map(({ id, title, active, centre }) => [id, title, active, centre]),
    nodes.map(({ role, name, states, box, text, url }) => [
      role,
      name,
      states.filter((state) => state !== 'focused'),
      box,
      text,
      url,
    ]),
  ]);
}

/**
 * Whether the action's effect may be one that only the screen shows: a caret, a selection, a drawing. Otherwise the
 * screen proves nothing, since a dead button lights up under the mouse too.
 */
function mayOnlyDraw({ run }: ActionContext, action: SurfaceAction, view: DesktopView): boolean {
  if (action.type === 'press' || action.type === 'drag' || view.lines.length === 0 || view.isCutShort) return true;
  const { point } = run;
  if (!point) return view.controls.some(({ role }) => role === 'canvas');
  const pixel = { ...point, width: 1, height: 1 };
  return view.controls.some(({ role, visible }) => TAKES_TEXT.test(role) && overlap(visible, pixel));
}
