import { systemClock } from '../../../base/clock.ts';
import { clip } from '../../../base/text.ts';
import type { Activity } from '../page/reading.ts';
import type { Tab } from '../tab.ts';
import { type ActionContext, askIfThere } from './act.ts';

const POLL_MS = 20;
/** How long a page must be quiet after its last activity to count as done. */
const QUIET_MS = 70;
/** How long a timer that the input set is waited for. Debounced searches and menus take about this long. */
const TIMER_MS = 550;
const MAX_REACTION_MS = 1000;
const MAX_REQUESTS_MS = 3000;
const ASKED_MS = 500;
const PAGE_MS = 20_000;
/** Images, frames and adverts get only this long, because they may never finish and the page is usable without them. */
const SUBRESOURCES_MS = 1500;
const MAX_REDIRECTS = 5;
/** A widget may draw its content only after a short timer, though the rest of its page is there. */
const FIRST_DRAW_MS = 150;

function waitMsAfter({ changes, timers, animationFrames, isAnimating }: Activity): number {
  if (timers > 0) return TIMER_MS;
  return changes > 0 || animationFrames > 0 || isAnimating ? QUIET_MS : 0;
}

function isLeaving({ loading }: Tab): boolean {
  return loading.phase === 'fetching' || performance.now() - (loading.askedAt ?? Number.NEGATIVE_INFINITY) < ASKED_MS;
}

async function readActivity(act: ActionContext): Promise<Activity> {
  const asked = [...act.watched].map((document) => askIfThere(act, document.call('activity'), MAX_REQUESTS_MS));
  const all = (await Promise.all(asked)).filter((each) => each !== undefined);
  for (const { handOff } of all) {
    if (!handOff) continue;
    act.run.notes.push(`${clip(act.scrub(handOff), 200)} is for another program, so the browser did not open it.`);
  }
  const sum = (count: (each: Activity) => number): number => all.reduce((total, each) => total + count(each), 0);
  return {
    changes: sum(({ changes }) => changes),
    timers: sum(({ timers }) => timers),
    animationFrames: sum(({ animationFrames }) => animationFrames),
    downloads: sum(({ downloads }) => downloads),
    isAnimating: all.some(({ isAnimating }) => isAnimating),
  };
}

/**
 * Waits for the page's reaction to input, and returns how many downloads it asked for. A page that has set no timer,
 * sent no request and started no animation is not waited for.
 */
export async function waitForReaction(act: ActionContext, since: number, leastMs = 0): Promise<number> {
  const { tab } = act;
  const commits = tab.loading.commits;
  const start = performance.now();
  const first = await readActivity(act);
  let downloads = first.downloads;
  let quietAt = start + Math.max(leastMs, waitMsAfter({ ...first, changes: 0 }));
  let lastRequestAt = start;
  while (!tab.blockedBy() && !isLeaving(tab) && tab.loading.commits === commits && act.browser.current() === tab) {
    const now = performance.now();
    if (tab.loading.hasRequestsSince(since) && now < start + MAX_REQUESTS_MS) {
      lastRequestAt = now;
      quietAt = now + QUIET_MS;
    }
    if (now >= Math.min(quietAt, lastRequestAt + MAX_REACTION_MS)) break;
    await systemClock.sleep(POLL_MS, act.run.signal);
    const latest = await readActivity(act);
    downloads += latest.downloads;
    const waitMs = waitMsAfter(latest);
    // Once the page has changed, the timer that was waited for has most likely fired.
    const isEffect = latest.changes > 0 && !latest.isAnimating && latest.animationFrames === 0;
    if (waitMs > 0) quietAt = Math.max(isEffect ? 0 : quietAt, performance.now() + waitMs);
  }
  if (performance.now() >= start + MAX_REQUESTS_MS && tab.loading.hasRequestsSince(since))
    act.run.notes.push('The page is still waiting for an answer to a request.');
  return downloads;
}

/** Waits for a navigation that is under way or about to be, and for those that the new page starts at once. */
export async function waitForLoad(act: ActionContext, commitsBefore: number): Promise<void> {
  const { tab, run } = act;
  const { loading } = tab;
  const deadline = performance.now() + PAGE_MS;
  const until = (condition: () => boolean, ms: number): Promise<boolean> =>
    act.browser.changes.until(() => condition() || tab.isClosed || tab.dialog !== undefined, ms, run.signal);
  let commits = commitsBefore;
  for (let hop = 0; hop < MAX_REDIRECTS && (isLeaving(tab) || loading.commits !== commits); hop++) {
    const since = performance.now();
    if (isLeaving(tab)) await until(() => loading.askedAt === undefined, ASKED_MS);
    if (loading.phase !== 'fetching' && loading.commits === commits) return;
    const isUsable = (): boolean => loading.phase === 'idle' || loading.phase === 'finishing';
    if (!(await until(isUsable, deadline - performance.now())) || loading.commits === commits) return;
    if (!(await until(() => loading.phase !== 'finishing', SUBRESOURCES_MS))) loading.giveUpOnFrames();
    commits = loading.commits;
    const document = tab.blockedBy() ? undefined : await askIfThere(act, tab.mainDocument());
    document?.prepare();
    if (!document) continue;
    const inPage = { ...act, watched: new Set([document]) };
    if (loading.hasRequestsSince(since) || (await askIfThere(act, document.call('isBlank'))))
      await waitForReaction(inPage, since);
    else if ((await readActivity(inPage)).timers > 0) await waitForReaction(inPage, since, FIRST_DRAW_MS);
  }
}
