import { clip } from '../../../base/text.ts';
import { findLoadProblem } from '../load-problem.ts';
import type { Tab } from '../tab.ts';
import { describeDownload } from '../transfers.ts';
import type { ActionContext } from './act.ts';
import { waitForLoad, waitForReaction } from './settling.ts';

const START_MS = 1000;
const DOWNLOAD_MS = 5000;

export type StateBefore = ReturnType<typeof captureState>;

export function captureState({ browser, tab, transfers }: ActionContext) {
  const { commits, moves, request } = tab.loading;
  const { popups, fileChooser } = tab;
  const time = performance.now();
  return { time, tabs: browser.tabs(), commits, moves, popups, downloads: transfers.started, request, fileChooser };
}

/** Waits for the navigations, tabs and downloads that an action started, and adds notes about them. */
export async function waitForEffects(act: ActionContext, earlier: StateBefore, leastMs: number): Promise<void> {
  const { browser, tab, transfers, run } = act;
  const until = (condition: () => boolean, ms: number): Promise<boolean> =>
    browser.changes.until(condition, ms, run.signal);
  const newTabs = (): Tab[] => browser.tabs().filter((each) => !earlier.tabs.includes(each));
  const downloads = () => transfers.recent.filter(({ number }) => number > earlier.downloads);

  const askedDownloads = await waitForReaction(act, earlier.time, leastMs);
  await waitForLoad(act, earlier.commits);
  if (tab.popups > earlier.popups && !tab.dialog) await until(() => newTabs().length > 0, START_MS);
  const opened = newTabs().at(-1);
  if (opened && tab.popups > earlier.popups) {
    await until(() => opened.loading.moves > 0 || opened.isClosed || downloads().length > 0, START_MS);
    await waitForLoad({ ...act, tab: opened }, 0);
  }

  const requests = [tab, ...newTabs()].map(({ loading }) => loading.request).filter((each) => each !== earlier.request);
  const mayBeDownload = requests.some((each) => each?.status === 200 && each.errorText);
  if (askedDownloads > 0 || mayBeDownload) await until(() => downloads().length > 0, START_MS);
  await until(() => downloads().every(({ outcome }) => outcome) && !transfers.expected.isWaiting, DOWNLOAD_MS);
  // A tab that was opened only to download stays blank.
  const isSpent = opened?.url === 'about:blank' && downloads().some(({ frameId }) => frameId === opened.targetId);
  if (opened && isSpent && !opened.isClosed)
    await browser.closeTab(opened, run.signal).catch(() => run.signal.throwIfAborted());

  run.notes.push(...downloads().map(describeDownload));
  const { count } = transfers.expected;
  if (count > 0) run.notes.push(`Downloads that have not begun yet: ${count}. Leaving the page may lose them.`);
  for (const request of requests) {
    const problem = findLoadProblem(request, act.egress);
    if (problem) run.notes.push(`The page did not load. ${problem.message}`);
  }
  noteTabs(act, earlier, newTabs());
}

export function noteTabs({ browser, tab, run, scrub }: ActionContext, earlier: StateBefore, newTabs: Tab[]): void {
  const active = browser.current();
  for (const opened of newTabs) {
    run.notes.push(
      `A new tab, ${opened.id}, opened at ${clip(scrub(opened.url), 200)}${opened === active ? ' and is now active' : ''}.`,
    );
  }
  if (tab.isClosed && active) run.notes.push(`Tab ${tab.id} closed, and ${active.id} is now active.`);
  if (active?.dialog) {
    const { type, message } = active.dialog;
    run.notes.push(
      `A dialog opened (${type}): ${JSON.stringify(clip(scrub(message), 300))}. Answer it with the dialog action.`,
    );
  }
  if (tab.fileChooser && tab.fileChooser !== earlier.fileChooser)
    run.notes.push('A file chooser opened. Answer it with the upload action.');
  if (active?.loading.phase === 'fetching') run.notes.push('The next page has not arrived yet.');
}
