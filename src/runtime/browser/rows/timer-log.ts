/** A timer of the page's that has yet to run. */
export interface PendingTimer {
  delay: number;
  /** Whether a scroll or a click set it off, at first hand or through other timers. */
  isCaused: boolean;
  /** Whether it took the place of one that was cleared, as a countdown to logging out does at every input. */
  isRestarted: boolean;
  /** Whether it has run before, or was set by a timer of the same length. */
  isRepeat: boolean;
}

export interface TimerReport {
  /** How many timers were set in all. */
  count: number;
  pending: PendingTimer[];
}

/**
 * Runs in the page's own world, the only place where a timer's length can be seen, with `this` as an element among the
 * rows. It travels as its source text. `stop` puts the page's functions back.
 */
export function logTimers(this: Element): { report(): TimerReport; stop(): void } {
  /** Observers and frameworks hear of a scroll a little after its event. */
  const AFTER_INPUT_MS = 100;
  const INPUTS = ['scroll', 'scrollend', 'click'];
  /** A timer that merely came soon after an input may be polling, so its line of successors is followed only so far. */
  const MAX_DEPTH = 2;
  type Timer = PendingTimer & { isDirect: boolean; depth: number };
  const pending = new Map<unknown, Timer>();
  const stopping = new AbortController();
  let running: Timer | undefined;
  let count = 0;
  let recentInputs = 0;
  let hasCleared = false;

  function set(original: typeof setTimeout, repeats: boolean, [callback, ms, ...rest]: unknown[]): unknown {
    if (typeof callback !== 'function') return Reflect.apply(original, window, [callback, ms, ...rest]);
    const delay = Number(ms) || 0;
    const isDirect = running?.isDirect ?? INPUTS.includes(window.event?.type ?? '');
    const isRepeat = running?.delay === delay;
    const depth = running ? running.depth + 1 : 0;
    const isCaused = isDirect || (running ? running.isCaused && !isRepeat && depth <= MAX_DEPTH : recentInputs > 0);
    const timer = { delay, depth, isDirect, isCaused, isRepeat, isRestarted: hasCleared };
    const run = (...args: unknown[]): void => {
      if (!repeats || !isDirect) pending.delete(id);
      running = timer;
      try {
        callback.apply(window, args);
      } finally {
        running = undefined;
        Object.assign(timer, { isRepeat: true, isCaused: isDirect });
      }
    };
    const id: unknown = Reflect.apply(original, window, [run, ms, ...rest]);
    count += 1;
    // A timer that sets itself again is polling, unless the input itself started it.
    if (isDirect || !isRepeat) pending.set(id, timer);
    return id;
  }

  function clear(original: typeof setTimeout, [id]: unknown[]): void {
    pending.delete(id);
    hasCleared ||= Boolean(id);
    queueMicrotask(() => {
      hasCleared = false;
    });
    Reflect.apply(original, window, [id]);
  }

  for (const name of ['setTimeout', 'setInterval', 'clearTimeout', 'clearInterval']) {
    const original: typeof setTimeout = Reflect.get(window, name);
    const proxy = new Proxy(original, {
      apply(_, self, args) {
        if (stopping.signal.aborted) return Reflect.apply(original, self, args);
        return name.startsWith('set') ? set(original, name === 'setInterval', args) : clear(original, args);
      },
    });
    Reflect.set(window, name, proxy);
    stopping.signal.addEventListener('abort', () => {
      if (Reflect.get(window, name) === proxy) Reflect.set(window, name, original);
    });
  }

  function onInput(): void {
    recentInputs += 1;
    // A timer of ours would be counted as the page's own.
    AbortSignal.timeout(AFTER_INPUT_MS).onabort = () => {
      recentInputs -= 1;
    };
  }
  for (const root of [window, this.getRootNode()])
    for (const type of INPUTS) root.addEventListener(type, onInput, { capture: true, signal: stopping.signal });

  return { report: () => ({ count, pending: [...pending.values()] }), stop: () => stopping.abort() };
}
