import { systemClock } from './clock.ts';
import { Notifier } from './notifier.ts';

/** Resolves with the result of `work`, or with undefined if time runs out first. `work` is not stopped. */
export function within<T>(
  work: Promise<T>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ value: T } | undefined> {
  return new Notifier().race(work, () => false, timeoutMs, signal);
}

/** Rejects as soon as the signal aborts, even if the promise ignores the signal. */
export function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits for `ms`, but resolves early if the signal aborts. */
export function sleepOrAbort(ms: number, signal: AbortSignal): Promise<void> {
  // The sleep rejects only because the signal aborted, which the caller can see for itself.
  return systemClock.sleep(ms, signal).catch(() => {});
}

/** Stands in for `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<Value = void>(): { promise: Promise<Value>; resolve(value: Value): void } {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}

/**
 * Aborts with a `TimeoutError` after `ms`, or with any of the signals. Use it in place of `AbortSignal.any` over
 * `AbortSignal.timeout`: Node 20 holds such a timeout weakly, so it can be collected and never fire.
 */
export function withTimeout(ms: number, ...signals: (AbortSignal | undefined)[]): AbortSignal {
  const timeout = new AbortController();
  const either = anySignal(timeout.signal, ...signals);
  const expire = (): void => {
    if (!either.aborted) timeout.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  };
  setTimeout(expire, ms).unref();
  return either;
}
