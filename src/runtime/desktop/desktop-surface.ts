import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreError } from '../../base/ignored-errors.ts';
import { untilAborted, within } from '../../base/waiting.ts';
import { hasPointer } from '../../protocol/action.ts';
import type { Read } from '../browser/observation/header-line.ts';
import type { ObstacleFinder } from '../browser/obstacles/obstacle-finder.ts';
import { readWithObstacle } from '../browser/obstacles/read-with-obstacle.ts';
import { requireHandler, type Surface, type SurfaceAction } from '../gate/surface.ts';
import {
  type ActionContext,
  type DesktopContext,
  type DesktopHandlers,
  type HandlerOptions,
  settle,
} from './actions/act.ts';
import { reportEffect, takeBaseline } from './actions/effects.ts';
import { reportLeftField } from './actions/left-field.ts';
import { awaitLoad, NAVIGATING_HANDLERS } from './actions/navigating.ts';
import { POINTING_HANDLERS } from './actions/pointing.ts';
import { traceAction } from './actions/tracing.ts';
import { TYPING_HANDLERS } from './actions/typing.ts';
import { awaitChooserWindow, UPLOADING_HANDLERS } from './actions/uploading.ts';
import { WINDOW_HANDLERS } from './actions/windows.ts';
import { createDesktopInspector } from './desktop-inspector.ts';
import { DirectDesktop } from './direct-desktop.ts';
import type { Home } from './link/home.ts';

/** An action waits this long for the home folder to be saved. A large file goes on being copied afterwards. */
const SAVE_MS = 3000;
const DOWNLOAD_MS = 60_000;
const DOWNLOAD_POLL_MS = 200;
/** GTK shows a default button as pressed for a quarter of a second, and only then acts. */
const ACTIVATION_MS = 400;

const HANDLERS: DesktopHandlers = {
  ...WINDOW_HANDLERS,
  ...NAVIGATING_HANDLERS,
  ...POINTING_HANDLERS,
  ...TYPING_HANDLERS,
  ...UPLOADING_HANDLERS,
};

export function createDesktopSurface(
  context: DesktopContext,
  screenshot: Surface['screenshot'],
  home: Home,
  obstacles: ObstacleFinder,
): Surface {
  const direct = new DirectDesktop(context);
  const typed: ActionContext['typed'] = {};
  /** Whether the next observation completes the answer to a person's action, which waits for no obstacle to go. */
  let isForPerson = false;
  return {
    direct,
    inspector: createDesktopInspector(context),
    observe(query, signal) {
      const read: Read = (each) => context.observer.observe(each, signal);
      const mayWait = !isForPerson;
      isForPerson = false;
      return readWithObstacle({ read, obstacles, scrub: context.scrub }, query, signal, mayWait);
    },
    screenshot,
    async perform(action, run) {
      const act: ActionContext = { ...context, run, typed, sighted: {} };
      const { field } = typed;
      isForPerson = run.actor.kind === 'person';
      if ('url' in action && action.url) obstacles.noteOpened(action.url);
      const handler = requireHandler<ActionContext, HandlerOptions>(HANDLERS, action);
      const isCompared = !handler.skipsComparison && run.actor.kind !== 'person';
      const baseline = isCompared ? await takeBaseline(act) : undefined;
      act.freshView = baseline?.view;
      await handler.run(act, action);
      run.isDelivered = true;
      // A person watches the screen, and is only slowed by waiting for it to be still.
      if (run.actor.kind === 'person') return;
      await settle(act, activates(action) ? ACTIVATION_MS : undefined);
      const loaded = handler.mayLoadPage ? await awaitLoad(act) : undefined;
      if (baseline) await reportEffect(act, action, baseline, loaded);
      const hasSent = baseline !== undefined && context.traffic.bytesSent > baseline.bytesSent;
      // Typing may leave one field, and send another with its closing Enter.
      const isRetyped = typed.field !== field && typed.field?.control.id === field?.control.id;
      if (field && !isRetyped && (action.type !== 'type' || hasPointer(action)))
        await reportLeftField(act, action, field, hasSent);
      if (typed.field && typed.field !== field && activates(action))
        await reportLeftField(act, action, typed.field, hasSent);
      await awaitChooserWindow(act);
      run.trace = await traceAction(act, action, baseline, field !== undefined);
      const saving = home.save().catch(ignoreError('saving the home folder'));
      await within(saving, SAVE_MS * act.guest.patience, run.signal);
      const saved = home.takeSavedNames().map((name) => JSON.stringify(name));
      if (saved.length > 0) run.notes.push(`Now among the session's files: ${saved.join(', ')}.`);
    },
    async handOver(from) {
      if (from.kind === 'person') typed.field = undefined;
      await Promise.all([direct.releaseAll(), from.kind === 'person' && home.personLeft()]);
    },
    async downloadsDone(signal) {
      const deadline = performance.now() + DOWNLOAD_MS;
      for (;;) {
        await untilAborted(home.save(), signal);
        if (!home.isDownloading || performance.now() > deadline) return;
        await sleep(DOWNLOAD_POLL_MS, undefined, { signal });
      }
    },
  };
}

/** Enter and a double click may close a dialog or open a program, after a moment in which nothing is drawn. */
function activates(action: SurfaceAction): boolean {
  if (action.type === 'type') return action.text.endsWith('\n');
  if (action.type === 'press') return /enter|return/i.test(action.keys);
  return action.type === 'click' && action.count === 2;
}
