import { type Pointer, targetInWords } from '../../../protocol/action.ts';
import { failure } from '../../browser/interruption.ts';
import { shownName } from '../../browser/observation/element-text.ts';
import { isSameElement } from '../../browser/observation/identity.ts';
import { matchesOf, suggestionsFor, targetOf } from '../../browser/observation/targets.ts';
import { isInPage, type WindowControl } from '../window-view.ts';
import { type ActionContext, poll } from './act.ts';

export const TARGET_WAIT_MS = 2000;

export function labelOf({ scrub }: ActionContext, control: WindowControl): string {
  return `${control.role} "${shownName(control, scrub)}"`;
}

/** Finds the control that a ref or a target means, and a pointer that would find it again. */
export async function locate(
  act: ActionContext,
  { ref, target }: Pointer,
): Promise<{ control: WindowControl; durable: Pointer }> {
  const { observer, scrub, run, guest } = act;
  let { controls } = act.freshView ?? (await observer.read(run.signal));
  act.freshView = undefined;
  if (!target) {
    const shown = observer.refs.findElement(ref ?? '');
    if (!shown) throw failure(`There is no element ${ref}. Use a ref from the last observation.`);
    const control = controls.find(({ id, name }) => id === shown.id && isSameElement(shown, name));
    if (!control) throw failure(`${ref} is no longer in the active window. Observe again, or switch to its window.`);
    return { control, durable: { target: targetOf(control, controls, scrub) } };
  }
  const named = targetInWords(target);
  if (matchesOf(controls, target, scrub).length === 0) {
    await poll(act, TARGET_WAIT_MS * guest.patience, async () => {
      ({ controls } = await observer.read(run.signal));
      return matchesOf(controls, target, scrub).length > 0;
    });
  }
  const matches = matchesOf(controls, target, scrub);
  const [first, second] = matches;
  if (second && isInPage(first) === isInPage(second) && target.nth === undefined) {
    throw failure(`${matches.length} elements are ${named}. Say which with within or nth, or use a ref.`);
  }
  const control = matches[target.nth ?? 0];
  if (control) return { control, durable: { target } };
  const near = suggestionsFor(controls, target, scrub).map((each) => labelOf(act, each));
  throw failure(`The active window has no ${named}.${near.length > 0 ? ` It has: ${near.join(', ')}.` : ''}`);
}
