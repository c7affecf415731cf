import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { SurfaceAction } from '../../gate/surface.ts';
import type { PageView } from '../observation/page-view.ts';
import type { Outcome, Point } from '../page/reading.ts';
import { type ActionContext, askIfThere, type Baseline, eventually, waitForFrames } from './act.ts';
import type { StateBefore } from './effects.ts';

/** Scrolling, drawing and requests are announced a few frames after the input. Only a click that looks dead waits. */
const LATE_FRAMES = 4;
const ANSWER_MS = 500;
const SMOOTH_SCROLL_MS = 1000;
/** These states follow the mouse and the focus, and change with every click. */
const PASSING_STATES = /^(focused|covered|on hover|scrolled=.*)$/;

/** Adds a note if the action moved the whole app, or if it did nothing at all. */
export async function noteOutcome(act: ActionContext, action: SurfaceAction, earlier: StateBefore): Promise<void> {
  const { baseline, run, tab } = act;
  const [document] = act.watched;
  if (
    !baseline ||
    !document ||
    tab.blockedBy() ||
    tab.loading.commits !== earlier.commits ||
    act.browser.current() !== tab
  )
    return;
  const read = async (): Promise<(Outcome | undefined)[]> =>
    Promise.all([...act.watched].map((each) => askIfThere(act, each.call('outcome'))));
  const isLive = (outcomes: (Outcome | undefined)[]): boolean =>
    outcomes.some((each) => each?.hasChanged !== false) ||
    run.notes.length > 0 ||
    tab.loading.lastSentAt >= baseline.time ||
    tab.loading.moves !== earlier.moves ||
    tab.popups !== earlier.popups;
  let outcomes = await read();
  if (!isLive(outcomes)) {
    await waitForFrames(act, document, LATE_FRAMES);
    outcomes = await read();
    if (!isLive(outcomes) && (await isRestUnchanged(act, baseline)) && !isLive(await read()))
      run.notes.push('Nothing changed on the page, and no request was sent.');
  }
  if (action.type === 'scroll') return;
  const shifted = outcomes.find((each) => each?.shifted)?.shifted;
  if (shifted)
    run.notes.push(`To reach it, the whole app was scrolled ${inWords(shifted)}, though it has no scroll bar.`);
  if (action.type !== 'click' || !outcomes.some((each) => each?.scrolled)) return;
  await eventually(act, SMOOTH_SCROLL_MS, async () => {
    const before = JSON.stringify(outcomes);
    await waitForFrames(act, document, LATE_FRAMES);
    outcomes = await read();
    return JSON.stringify(outcomes) === before;
  });
  const scrolled = outcomes.find((each) => each?.scrolled)?.scrolled;
  if (scrolled) run.notes.push(`The click scrolled the page ${inWords(scrolled)}.`);
}

function inWords({ x, y }: Point): string {
  const moves = [
    y && `${y > 0 ? 'down' : 'up'} by ${Math.abs(y)} px`,
    x && `${x > 0 ? 'right' : 'left'} by ${Math.abs(x)} px`,
  ];
  return moves.filter(Boolean).join(' and ');
}

/** Asks the other frames, and then compares two readings for what a style sheet alone has shown or hidden. */
async function isRestUnchanged(act: ActionContext, { documents, view }: Baseline): Promise<boolean> {
  const asking = documents.map((each) =>
    each.then((document) => document?.call('outcome')).catch(ignoreError('asking a frame')),
  );
  const outcomes = (await within(Promise.all(asking), ANSWER_MS, act.run.signal))?.value;
  if (!outcomes || outcomes.some((each) => each?.hasChanged !== false)) return false;
  if (!view) return true;
  const now = await askIfThere(act, act.observer.read(act.tab, act.run.signal, view.isSkimmed));
  return now !== undefined && contentOf(now) === contentOf(view);
}

function contentOf({ lines }: PageView): string {
  const parts = lines.flatMap((line) => line.parts).filter((part) => typeof part !== 'string' || part.trim() !== '');
  return JSON.stringify(
    parts.map((part) =>
      typeof part === 'string'
        ? part.trim()
        : [part.role, part.name, part.value, (part.states ?? []).filter((state) => !PASSING_STATES.test(state))],
    ),
  );
}
