import { systemClock } from '../../../base/clock.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import type { ActionOf } from '../../../protocol/action.ts';
import { failure, Interruption } from '../interruption.ts';
import { findLoadProblem } from '../load-problem.ts';
import { proseOf, seenPartOf, wordsOf } from '../observation/rows.ts';
import { comparable } from '../observation/wording.ts';
import type { Tab } from '../tab.ts';
import type { ActionContext, BrowserHandlers } from './act.ts';
import { captureState, noteTabs, waitForEffects } from './effects.ts';
import { parseWebAddress } from './web-address.ts';

const ANSWER_MS = 40_000;
const START_MS = 2000;
const STUCK_MS = 1000;
const WAIT_FOR_TEXT_MS = 10_000;
const POLL_MS = 100;

/** Stops a pending load or an endless script, either of which would keep the tab from navigating. */
async function unblockPage({ tab, run }: ActionContext): Promise<void> {
  if (tab.loading.phase === 'fetching')
    await tab.session.send('Page.stopLoading').catch(ignoreError('stopping a load'));
  tab.dialog?.login?.answer();
  if (tab.blockedBy() || tab.url === 'about:blank') return;
  const probe = tab.session.send('Runtime.evaluate', { expression: '0' }).catch(ignoreError('probing a page'));
  if (!(await within(probe, STUCK_MS, run.signal))) tab.session.post('Runtime.terminateExecution');
}

/** The tabs in which an action waits for a page, each with whether a newer address has taken its place. */
const waiting = new WeakMap<Tab, { isAbandoned: boolean }>();

/** Ends the wait for an address that was asked for, if there is one. A form that was sent is never cancelled so. */
export function abandonNavigation(tab: Tab): void {
  const wait = waiting.get(tab);
  if (!wait || tab.loading.phase !== 'fetching') return;
  wait.isAbandoned = true;
  tab.session.post('Page.stopLoading');
}

/** Starts a navigation, and waits until its page has begun to arrive or it is clear that none will. */
async function runNavigation(act: ActionContext, command: () => Promise<unknown>): Promise<void> {
  const { tab, run, browser } = act;
  const { loading } = tab;
  await run.mayInput();
  await unblockPage(act);
  const { request, moves, commits } = loading;
  const isStopped = (): boolean => tab.isClosed || tab.dialog !== undefined;
  const sent = tab.whenActive(() => run.mayInput().then(command), run.signal);
  let refusal: unknown;
  sent.catch((error: unknown) => {
    refusal = error;
    browser.changes.notifyAll();
  });
  const hasBegun = (): boolean =>
    loading.moves > moves && (loading.request !== request || loading.askedAt === undefined);
  const isAnswered = await browser.changes.race(
    sent.catch(ignoreError('navigating')),
    isStopped,
    ANSWER_MS,
    run.signal,
  );
  if (isAnswered)
    await browser.changes.until(() => isStopped() || hasBegun() || Boolean(refusal), START_MS, run.signal);
  const hasArrived = (): boolean => isStopped() || loading.phase !== 'fetching' || loading.commits > commits;
  if (!(await browser.changes.until(hasArrived, isAnswered ? ANSWER_MS : 0, run.signal))) {
    throw failure(
      `The site has not answered within ${ANSWER_MS / 1000} s. The page keeps loading, so wait for it, or go elsewhere.`,
    );
  }
  if (waiting.get(tab)?.isAbandoned && loading.commits === commits)
    throw failure('Another address was opened before this one had answered.');
  if (refusal && !hasBegun() && !isStopped()) throw refusal;
  const problem = loading.request === request ? undefined : findLoadProblem(loading.request, act.egress);
  if (problem) throw problem;
}

async function navigate(act: ActionContext, { url }: { url: string }): Promise<void> {
  const address = parseWebAddress(url, act.tab.url);
  waiting.set(act.tab, { isAbandoned: false });
  try {
    await runNavigation(act, () => act.tab.session.send('Page.navigate', { url: address }));
  } finally {
    waiting.delete(act.tab);
  }
}

function reload(act: ActionContext): Promise<void> {
  return runNavigation(act, () => act.tab.session.send('Page.reload'));
}

async function goThroughHistory(act: ActionContext, { type }: ActionOf<'back' | 'forward'>): Promise<void> {
  const { session } = act.tab;
  const { currentIndex, entries } = await act.tab.whenActive(
    () => session.send('Page.getNavigationHistory'),
    act.run.signal,
  );
  const entry = entries[currentIndex + (type === 'back' ? -1 : 1)];
  if (!entry) throw failure(`This tab has no page to go ${type} to.`);
  await runNavigation(act, () => session.send('Page.navigateToHistoryEntry', { entryId: entry.id }));
}

/** Returns the new tab if the action opened one, so that the caller can wait for its page. */
async function changeTab(act: ActionContext, { op, id, url }: ActionOf<'tab'>): Promise<Tab | undefined> {
  const { browser, run } = act;
  await run.mayInput();
  if (op === 'new') {
    const address = url === undefined ? undefined : parseWebAddress(url, act.tab.url);
    const tab = await browser.newTab(run.signal);
    run.notes.push(`Tab ${tab.id} is open and active.`);
    if (address) await navigate({ ...act, tab }, { url: address });
    return tab;
  }
  const tab = id === undefined && op === 'close' ? act.tab : browser.tabs().find((each) => each.id === id?.trim());
  const openIds = browser.tabs().map((each) => each.id);
  if (!tab) throw failure(`Give the id of an open tab: ${openIds.join(', ')}.`);
  if (op === 'switch') browser.activate(tab);
  else await browser.closeTab(tab, run.signal);
  return undefined;
}

async function wait(act: ActionContext, { text, ms = WAIT_FOR_TEXT_MS }: ActionOf<'wait'>): Promise<void> {
  const { browser, run, scrub } = act;
  const hasDialog = (): boolean => browser.current()?.dialog !== undefined;
  if (text === undefined) {
    await browser.changes.until(hasDialog, ms, run.signal);
    return;
  }
  const wanted = comparable(text);
  const deadline = performance.now() + ms;
  for (;;) {
    const started = performance.now();
    const tab = await browser.activeTab(run.signal);
    if (tab.dialog && comparable(scrub(tab.dialog.message)).includes(wanted)) return;
    const view = await act.observer.read(tab, run.signal).catch((error: unknown) => {
      if (error instanceof Interruption && error.by !== 'dialog' && error.by !== 'crashed') return undefined;
      throw error;
    });
    const lines = (view?.lines ?? []).map(seenPartOf);
    const holds = (spell: typeof wordsOf): boolean =>
      comparable(lines.map((line) => spell(line, scrub)).join(' ')).includes(wanted);
    if (holds(wordsOf) || holds(proseOf)) return;
    if (performance.now() >= deadline) throw failure(`"${text}" did not appear within ${ms / 1000} s.`);
    // A large page is read less often, so that waiting never takes most of a core.
    const pause = Math.max(POLL_MS, (performance.now() - started) * 2);
    await systemClock.sleep(Math.min(pause, deadline - performance.now()), run.signal);
  }
}

async function changeTabAndWait(act: ActionContext, action: ActionOf<'tab'>): Promise<void> {
  const earlier = captureState(act);
  const opened = await changeTab(act, action);
  if (!opened) return noteTabs(act, earlier, []);
  const inNewTab = { ...act, tab: opened };
  await waitForEffects(inNewTab, { ...captureState(inNewTab), commits: 0, downloads: earlier.downloads }, 0);
}

export const NAVIGATION_HANDLERS = {
  navigate: { run: navigate, needsNoPage: true },
  back: { run: goThroughHistory, needsNoPage: true },
  forward: { run: goThroughHistory, needsNoPage: true },
  reload: { run: reload, needsNoPage: true },
  tab: { run: changeTabAndWait, needsNoPage: true, waitsForOwnEffects: true },
  wait: { run: wait, needsNoPage: true },
} satisfies Partial<BrowserHandlers>;
