import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { BUTTON_BITS } from '../input.ts';
import type { Point } from '../page/reading.ts';
import type { PageDocument } from '../page-document.ts';
import { type ActionContext, askIfThere, eventually } from './act.ts';
import { waitForReaction } from './settling.ts';

/** How long a frame has to answer, and to hear that the focus has gone to another. */
const FRAME_MS = 1500;
/** Any release clicks what was last pressed. A press off the page that counts no click leaves it nothing to click. */
const GIVE_UP = { x: -1, y: -1, clickCount: 0 };

/**
 * The press leaves the field, and only the release sends the form, so a value that changes in between can still be kept
 * from being sent. Returns whether the click was stopped in another frame. In its own, the field's watch stops it.
 */
export async function clickAfterLeaving(act: ActionContext, point: Point): Promise<boolean> {
  const { tab, input, run } = act;
  const field = tab.typedFields.at(-1);
  const askFrame = <T>(work: Promise<T>): Promise<T | undefined> => askIfThere(act, work, FRAME_MS);
  const isThere =
    field && (await askFrame(Promise.all([field.document.call('forgetPress'), field.document.call('activity')])));
  await run.mayInput();
  if (!field || !isThere) return input.click(tab, point, 'left', 1).then(() => false);
  const { document, id } = field;
  const since = performance.now();
  let others: PageDocument[] = [];
  let shift: Point | undefined;
  let stops: Promise<boolean | undefined>[];
  const mouse = (event: Protocol.Input.DispatchMouseEventRequest): Promise<unknown> =>
    tab.session.send('Input.dispatchMouseEvent', event);
  const press = (at: typeof GIVE_UP): Promise<unknown> =>
    mouse({ type: 'mousePressed', ...at, button: 'left', buttons: BUTTON_BITS.left, force: 0.5 });
  const click = { ...point, clickCount: 1 };
  let isGivenUp = true;
  try {
    await input.waitForDelivery(tab, [mouse({ type: 'mouseMoved', ...point }), press(click)]);
    let outcome: string | undefined;
    await eventually(act, FRAME_MS, async () => {
      outcome = await askFrame(document.call('pressOutcome', id).then((each) => each ?? 'unknown'));
      return outcome !== 'unknown';
    });
    if (outcome === 'may send' || outcome === 'in another frame') {
      await waitForReaction({ ...act, watched: new Set([document]), run: { ...run, notes: [] } }, since);
      shift = await askFrame(document.call('pressedShift', id));
    }
    if (outcome === 'in another frame' && (await askFrame(document.call('hasTypedChanged', id)))) {
      others = (await Promise.all(tab.openDocuments().map(askFrame))).filter((each) => each !== undefined);
      await Promise.all(others.map((each) => askFrame(each.call('stopClicks', true))));
    }
    run.signal.throwIfAborted();
    isGivenUp = false;
  } finally {
    const events = isGivenUp ? [press(GIVE_UP)] : [];
    events.push(mouse({ type: 'mouseReleased', ...(isGivenUp ? GIVE_UP : click), button: 'left' }));
    await input.waitForDelivery(tab, events).catch(ignoreError('releasing the mouse'));
    stops = others.map((each) => each.call('stopClicks', false).catch(ignoreError('removing a click guard')));
  }
  // A message about the field may have pushed the button from under the mouse meanwhile.
  if (shift) {
    await run.mayInput();
    await input.click(tab, { x: point.x + shift.x, y: point.y + shift.y }, 'left', 1);
  }
  return (await Promise.all(stops.map(askFrame))).includes(true);
}
