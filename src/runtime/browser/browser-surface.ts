import { AgentComputerError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { within } from '../../base/waiting.ts';
import { hasPointer } from '../../protocol/action.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import { type ActionRun, requireHandler, type Surface, type SurfaceAction } from '../gate/surface.ts';
import type { ActionContext, BrowserContext, BrowserHandlers, HandlerOptions } from './actions/act.ts';
import { CHOOSING_HANDLERS, shortenRefused } from './actions/choosing.ts';
import { DIALOG_HANDLERS } from './actions/dialogs.ts';
import { captureState, waitForEffects } from './actions/effects.ts';
import { MOUSE_HANDLERS } from './actions/mouse-actions.ts';
import { abandonNavigation, NAVIGATION_HANDLERS } from './actions/navigation.ts';
import { noteOutcome } from './actions/outcome.ts';
import { ROW_HANDLERS } from './actions/reading-rows.ts';
import { SAVING_HANDLERS, saveEmbedded } from './actions/saving.ts';
import { Tracer } from './actions/tracing.ts';
import { forgetTypedValues, guardTypedValues, reportTypedValues } from './actions/typed-values.ts';
import { TYPING_HANDLERS } from './actions/typing.ts';
import { withholdIfMeantAsPassword } from './actions/typing-guards.ts';
import { CdpError } from './cdp/connection.ts';
import { DirectBrowser } from './direct-browser.ts';
import { createInspector } from './inspector.ts';
import { failure, Interruption, Redrawn } from './interruption.ts';
import { parseChord } from './keys.ts';
import { addHeaderLine, type Read } from './observation/header-line.ts';
import type { PageView } from './observation/page-view.ts';
import { describeUnshownChanges } from './observation/unshown-changes.ts';
import { currentPageOf } from './obstacles/look-at-tab.ts';
import type { ObstacleFinder } from './obstacles/obstacle-finder.ts';
import { readWithObstacle } from './obstacles/read-with-obstacle.ts';
import { clearClipboard } from './own-clipboard.ts';
import { ProblemNotes } from './page-log/problem-notes.ts';
import { PassingMessages } from './passing-messages.ts';
import type { PersonsPasswords } from './persons-passwords.ts';
import type { Screencast } from './screencast.ts';
import type { Tab } from './tab.ts';
import { describeDownload } from './transfers.ts';

const NAVIGATION_WAIT_MS = 10_000;
const NEXT_FRAME_MS = 50;
const REDRAW_ATTEMPTS = 8;
const MESSAGES_SHARE = 0.3;
const CLEARING_MS = 5000;

type Handler = ReturnType<typeof requireHandler<ActionContext, HandlerOptions>>;

const HANDLERS: BrowserHandlers = {
  ...NAVIGATION_HANDLERS,
  ...DIALOG_HANDLERS,
  ...MOUSE_HANDLERS,
  ...TYPING_HANDLERS,
  ...CHOOSING_HANDLERS,
  ...SAVING_HANDLERS,
  ...ROW_HANDLERS,
};

export function createBrowserSurface(
  context: BrowserContext,
  screencast: Screencast,
  obstacles: ObstacleFinder,
): Surface {
  const { browser, input, observer, transfers, vault } = context;
  const direct = new DirectBrowser(browser, input, vault);
  /** How many downloads had begun when the last action was answered. */
  let downloadsNoted = 0;
  const messages = new PassingMessages(context.scrub);
  const tracer = new Tracer();
  const problemNotes = new ProblemNotes();
  /** Resolves with whether the clipboard is free of what a person copied. */
  let clearing = Promise.resolve(true);
  const startClearing = (): void => {
    clearing = clearClipboard(browser).then(
      () => true,
      () => false,
    );
  };
  /** The action whose answer the next observation completes. */
  let answering: ActionRun | undefined;
  /** The reading behind the last brief observation. */
  let briefed: PageView | undefined;

  /** Which messages have gone is known only once the page is read, so it is here that an action's note gets them. */
  async function observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation> {
    const run = answering;
    answering = undefined;
    const read: Read = (each) => observer.observe(each, signal);
    const observation = await readWithObstacle(
      { read, obstacles, scrub: context.scrub },
      query,
      signal,
      run?.actor.kind !== 'person',
    );
    signal.throwIfAborted();
    const view = observer.latest?.view;
    if (query.mode === 'brief' && query.find === undefined && query.cursor === undefined) {
      const unshown = run && briefed && view && describeUnshownChanges(briefed, view, observation.text, context.scrub);
      if (unshown) run.notes.push(unshown);
      briefed = view;
    }
    const missed = await messages.take(view);
    messages.listen();
    if (!missed) return observation;
    if (run && !run.signal.aborted) {
      run.notes.push(missed);
      return observation;
    }
    const { obstacle } = observation;
    return {
      ...(await addHeaderLine(read, observation, query, missed, MESSAGES_SHARE)),
      ...(obstacle && { obstacle }),
    };
  }

  async function perform(action: SurfaceAction, run: ActionRun): Promise<void> {
    answering = undefined;
    if ('url' in action && action.url) obstacles.noteOpened(action.url);
    let releases: (() => void)[] | undefined;
    const holdPictures = (): void => {
      releases ??= [screencast.hold(), browser.pageLogger.hold()];
      // A page may echo a secret as it grows, and the scrubber would not know a part of it.
      messages.pause();
    };
    try {
      await runHandler(action, run, holdPictures);
      if (run.actor.kind !== 'person') await saveEmbedded(context, run);
      if (run.actor.kind !== 'person') run.problems = problemNotes.choose(browser.pageLogger.takeProblems());
      // A download may have begun before the action, or after the wait for its effects.
      const fresh = transfers.recent.filter(({ number }) => number > downloadsNoted).map(describeDownload);
      run.notes.unshift(...fresh.filter((note) => !run.notes.includes(note)));
      downloadsNoted = transfers.started;
      answering = run;
    } catch (error) {
      if (action.type === 'type') withholdIfMeantAsPassword(context, action, run);
      if (!run.isDelivered) shortenRefused(context, run);
      throw error;
    } finally {
      for (const release of releases ?? []) release();
    }
  }

  async function runHandler(action: SurfaceAction, run: ActionRun, holdPictures: () => void): Promise<void> {
    const handler = requireHandler<ActionContext, HandlerOptions>(HANDLERS, action);
    if (run.actor.kind !== 'person' && !(await clearing)) {
      startClearing();
      throw failure('The clipboard could not be emptied after the takeover. Try again.');
    }
    const tab = await browser.activeTab(run.signal);
    const act: ActionContext = { ...context, tab, run, watched: new Set(), checks: [], sighted: {}, holdPictures };
    act.observer.refs.actedOn = undefined;
    tab.hasTurnedPage &&= /^(read_rows|wait|scroll|hover)$/.test(action.type);
    await requireReady(act, action, !handler.needsNoPage);
    if (run.actor.kind === 'person') await capturePasswords(direct.passwords, tab, action);
    if (handler.waitsForOwnEffects) {
      await tracer.follow(act, action, () => handler.run(act, action));
      return;
    }
    await tracer.follow(act, action, () => guardTypedValues(act, () => runAndCheck(act, action, handler)));
  }

  async function runAndCheck(act: ActionContext, action: SurfaceAction, handler: Handler): Promise<void> {
    const isPerson = act.run.actor.kind === 'person';
    const earlier = captureState(act);
    const running = runThroughRedraws(action, () => {
      act.checks = [];
      return handler.run(act, action);
    });
    // What a page says about half-typed text, or shows in a list that we open, is no news afterwards.
    const isFilling = action.type === 'type' || action.type === 'select';
    await (isFilling ? messages.ignoreDuring(running) : running).catch((error: unknown) => {
      throw error instanceof CdpError
        ? failure(`The page changed during the action (${error.message}) Observe again.`)
        : error;
    });
    act.run.isDelivered = true;
    // A person watches the page, and is only slowed by waiting for it to be still.
    if (isPerson) act.watched.clear();
    await waitForEffects(act, earlier, !isPerson && handler.waitsForFrame ? NEXT_FRAME_MS : 0);
    if (isPerson) return;
    await runChecks(act);
    await noteOutcome(act, action, earlier);
  }

  return {
    direct,
    inspector: createInspector(context),
    perform,
    observe,
    currentPage: () => currentPageOf(browser.current()),
    readPageLog: (query) => browser.pageLogger.read(query),
    abandonNavigation() {
      const tab = browser.current();
      if (tab) abandonNavigation(tab);
    },
    async screenshot(signal) {
      const tab = await browser.activeTab(signal);
      await browser.changes.until(() => tab.blockedBy() !== 'navigating', NAVIGATION_WAIT_MS, signal);
      return screencast.screenshot(tab, signal);
    },
    async handOver(from) {
      if (from.kind === 'person') messages.forget();
      await input.releaseAll();
      if (from.kind !== 'person') return;
      browser.tabs().forEach(forgetTypedValues);
      briefed = undefined;
      await direct.releaseAll();
      screencast.forget();
      startClearing();
      // A CDP client waits only for the handover, and could paste.
      await within(clearing, CLEARING_MS);
    },
    downloadsDone: (signal) => transfers.downloadsDone(signal),
  };
}

async function runChecks(act: ActionContext): Promise<void> {
  const { checks, run } = act;
  try {
    await reportTypedValues(act);
    for (const check of checks) await check();
  } catch (error) {
    // The result was seen, and it is that the action did not take. Only an interrupted check leaves that open.
    if (!run.signal.aborted) run.isDelivered = false;
    throw error;
  }
}

/** Starts again if a page redraws an element between its being found and used. These actions do nothing before that. */
async function runThroughRedraws({ type }: SurfaceAction, work: () => Promise<unknown>): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Redrawn) || !/^(click|hover|scroll|type)$/.test(type) || attempt === REDRAW_ATTEMPTS)
        throw error;
    }
  }
}

async function requireReady(act: ActionContext, action: SurfaceAction, needsPage: boolean): Promise<void> {
  const { tab, browser, run, scrub } = act;
  if (needsPage) await browser.changes.until(() => tab.blockedBy() !== 'navigating', NAVIGATION_WAIT_MS, run.signal);
  const leavesLogin = tab.dialog?.login !== undefined && action.type === 'navigate';
  const mayPassDialog = leavesLogin || action.type === 'dialog' || (action.type === 'tab' && action.op === 'close');
  if (tab.dialog && !mayPassDialog) {
    const dialog = { type: tab.dialog.type, message: clip(scrub(tab.dialog.message), 300) };
    const message = `A dialog is open (${dialog.type}): ${JSON.stringify(dialog.message)}. Answer it with the dialog action.`;
    throw new AgentComputerError('dialog_open', message, { detail: { dialog } });
  }
  const blocked = tab.blockedBy();
  if (needsPage && blocked) throw new Interruption(blocked);
}

/** Learns the password that a person has typed before any action that could submit it, so that its echo is scrubbed. */
async function capturePasswords(passwords: PersonsPasswords, tab: Tab, action: SurfaceAction): Promise<void> {
  const isTyping =
    (action.type === 'type' && !/[\r\n]/.test(action.text) && !hasPointer(action)) ||
    (action.type === 'press' && !/enter|return|tab|space|^ $/i.test(action.keys));
  if (!isTyping && action.type !== 'hover') await passwords.learn();
  if (action.type === 'click') await passwords.beforeClick(tab);
  if (action.type === 'type' || action.type === 'press') passwords.noteTyping(tab);
  if (action.type === 'type' && !hasPointer(action)) await passwords.beforeText(tab, action.text.trim());
  const character = action.type === 'press' && parseChord(action.keys).at(-1)?.text;
  if (character && character !== '\r') await passwords.beforeText(tab, character);
}
