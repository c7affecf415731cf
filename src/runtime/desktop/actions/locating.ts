import { type Pointer, targetInWords } from '../../../protocol/action.ts';
import type { Sighted } from '../../../protocol/trace.ts';
import { failure } from '../../browser/interruption.ts';
import { shownName } from '../../browser/observation/element-text.ts';
import { matchesOf, suggestionsFor, targetOf } from '../../browser/observation/targets.ts';
import { WindowAnchors } from '../window-anchors.ts';
import { WindowIndex } from '../window-index.ts';
import { isInPage, type WindowControl, type WindowView } from '../window-view.ts';
import { type ActionContext, poll } from './act.ts';

export const TARGET_WAIT_MS = 2000;

export function labelOf({ scrub }: ActionContext, control: WindowControl): string {
  return `${control.role} "${shownName(control, scrub)}"`;
}

interface Located {
  control: WindowControl;
  durable: Pointer;
  sighted: Sighted | undefined;
}

function locateRef({ observer: { refs } }: ActionContext, view: WindowView, ref: string): WindowControl {
  const shown = refs.findSighting(ref);
  if (!shown) throw failure(`There is no element ${ref}. Use a ref from the last observation.`);
  const index = new WindowIndex(view);
  const own = view.controls.find(({ id }) => id === shown.element.id);
  const control = own && refs.isStillSame(shown, index.sightingOf(own)) ? own : index.successorOf(shown, refs.touched);
  if (control) return control;
  if (own)
    throw failure(`${ref} now stands for something else, so nothing was done. Observe again, and use a new ref.`);
  throw failure(`${ref} is no longer in the active window. Observe again, or switch to its window.`);
}

/**
 * Finds the control that a ref or a target means, and a pointer that would find it again. Of several with one name,
 * the only one that has one of the `roles` is meant.
 */
export async function locate(act: ActionContext, { ref, target }: Pointer, roles?: RegExp): Promise<Located> {
  const { observer, scrub, run, guest } = act;
  let view = act.freshView ?? (await observer.read(run.signal));
  act.freshView = undefined;
  const found = (control: WindowControl, durable: Pointer): Located => {
    const index = new WindowIndex(view);
    observer.refs.noteTouched(index.sightingOf(control));
    return { control, durable, sighted: new WindowAnchors(view, scrub, index).sight(control) };
  };
  if (!target) {
    const control = locateRef(act, view, ref ?? '');
    return found(control, { target: targetOf(control, view.controls, scrub) });
  }
  const named = targetInWords(target);
  if (matchesOf(view.controls, target, scrub).length === 0) {
    await poll(act, TARGET_WAIT_MS * guest.patience, async () => {
      view = await observer.read(run.signal);
      return matchesOf(view.controls, target, scrub).length > 0;
    });
  }
  const all = matchesOf(view.controls, target, scrub);
  const fitting = target.nth === undefined ? all.filter(({ role }) => roles?.test(role)) : [];
  const matches = fitting.length === 1 ? fitting : all;
  const [first, second] = matches;
  if (second && isInPage(first) === isInPage(second) && target.nth === undefined) {
    throw failure(`${matches.length} elements are ${named}. Say which with within or nth, or use a ref.`);
  }
  const control = matches[target.nth ?? 0];
  if (control) return found(control, { target });
  const near = suggestionsFor(view.controls, target, scrub).map((each) => labelOf(act, each));
  throw failure(`The active window has no ${named}.${near.length > 0 ? ` It has: ${near.join(', ')}.` : ''}`);
}
