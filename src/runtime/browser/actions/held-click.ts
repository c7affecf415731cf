import { ignoreError } from '../../../base/ignored-errors.ts';
import type { Input } from '../input.ts';
import type { Point } from '../page/reading.ts';
import type { PageDocument } from '../page-document.ts';
import { type ActionContext, askIfThere, eventually } from './act.ts';
import { waitForReaction } from './settling.ts';

/** How long a frame has to answer, and to hear that the focus has gone to another. */
const FRAME_MS = 1500;

/** Returns the action's input, with each plain click held down until the page is done with the field that it left. */
export function withHeldClicks(act: ActionContext): Input {
  const { input } = act;
  const click: Input['click'] = (tab, point, button, count, held = []) =>
    button === 'left' && count === 1 && held.length === 0
      ? clickAfterLeaving({ ...act, input }, point).then((hasStopped) => {
          act.hasStoppedClick ||= hasStopped;
        })
      : input.click(tab, point, button, count, held);
  return new Proxy(input, { get: (_, name: keyof Input) => (name === 'click' ? click : input[name].bind(input)) });
}

/**
 * The press leaves the field, and only the release sends the form, so a value that changes in between can still be kept
 * from being sent. Returns whether the click was stopped in another frame. In its own, the field's watch stops it.
 */
async function clickAfterLeaving(act: ActionContext, point: Point): Promise<boolean> {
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
  try {
    await input.hold(tab, point);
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
  } finally {
    await input.release().catch(ignoreError('releasing the mouse'));
    stops = others.map((each) => each.call('stopClicks', false).catch(ignoreError('removing a click guard')));
  }
  // A message about the field may have pushed the button from under the mouse meanwhile.
  if (shift) {
    await run.mayInput();
    await input.click(tab, { x: point.x + shift.x, y: point.y + shift.y }, 'left', 1);
  }
  return (await Promise.all(stops.map(askFrame))).includes(true);
}
