import type { Activity } from './reading.ts';

/** Tells whether a page is still reacting to an input, without changing any of its own objects. */
export function createActivity() {
  const WATCH_MS = 10_000;
  let changes = 0;
  let downloads = 0;
  let handOff: string | undefined;
  let lastTimer = 0;
  let lastFrame = 0;
  /** How many timers and animation frames the page has asked for, in all and when `activity` was last called. */
  const asked = { timers: 0, frames: 0 };
  let reported = { ...asked };
  let watchedSince = 0;
  let lastDragOver: Event | undefined;
  let isOverField = false;

  const observer = new MutationObserver((records) => {
    changes += records.length;
    if (performance.now() - watchedSince > WATCH_MS) observer.disconnect();
  });

  (globalThis as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    if (typeof (event as { downloadRequest?: unknown }).downloadRequest === 'string') downloads += 1;
    const { url, sameDocument } = (event as Event & { destination: { url: string; sameDocument: boolean } })
      .destination;
    // A page that routes by its address hears of the change in a later task, and only then draws the new view.
    if (sameDocument) asked.frames += 1;
    if (/^(https?|blob|about|data|javascript):/.test(url) || !event.cancelable) return;
    // The browser would ask which program to open, in a window that nobody can answer.
    event.preventDefault();
    handOff = url;
  });

  function isBrief(animation: Animation): boolean {
    return animation.playState === 'running' && Number(animation.effect?.getComputedTiming().endTime) <= 1000;
  }

  /** Timers and animation frames are numbered in order across worlds, so a gap in our numbers counts the page's. */
  function countScheduled(): number {
    const timer = window.setTimeout(() => {});
    const frame = requestAnimationFrame(() => {});
    clearTimeout(timer);
    cancelAnimationFrame(frame);
    asked.timers += Math.max(0, timer - lastTimer - 1);
    asked.frames += Math.max(0, frame - lastFrame - 1);
    [lastTimer, lastFrame] = [timer, frame];
    return asked.timers + asked.frames;
  }

  function activity(): Activity {
    countScheduled();
    const since: Activity = {
      changes: changes + observer.takeRecords().length,
      timers: asked.timers - reported.timers,
      animationFrames: asked.frames - reported.frames,
      isAnimating: document.getAnimations().some(isBrief),
      downloads,
      handOff,
    };
    handOff = undefined;
    [changes, downloads, reported] = [0, 0, { ...asked }];
    watchedSince = performance.now();
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    return since;
  }

  function watchDrag(): void {
    lastDragOver = undefined;
    const remember = (event: Event): void => {
      lastDragOver = event;
      isOverField = (event.composedPath()[0] as Element | undefined)?.matches?.(':read-write, [type=file]') ?? false;
    };
    addEventListener('dragover', remember, { capture: true, signal: AbortSignal.timeout(WATCH_MS) });
  }

  return {
    activity,
    countScheduled,
    countTimers(): number {
      countScheduled();
      return asked.timers;
    },
    watchDrag,
    /** Returns undefined until something has been dragged over this document. */
    wouldTakeDrop: (): boolean | undefined => lastDragOver && (lastDragOver.defaultPrevented || isOverField),
    /** Whether the page is empty, and its scripts have yet to fill it. */
    isBlank: (): boolean =>
      document.scripts.length > 0 &&
      !document.querySelector('a, button, input, canvas, iframe') &&
      // biome-ignore lint/performance/useDomNodeTextContent: the text of scripts must not count
      (document.body?.innerText.trim().length ?? 0) < 20,
  };
}
