/** Lets code wait for a condition on state that others change, with no polling. */
export class Changes {
  readonly #checks = new Set<() => void>();

  notify(): void {
    for (const check of [...this.#checks]) check();
  }

  /** Resolves true once the condition holds, or false when the time is up. Rejects with the signal's reason. */
  until(condition: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    if (signal?.aborted) return Promise.reject(signal.reason);
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve, reject) => {
      const finish = (settle: () => void): void => {
        clearTimeout(timer);
        this.#checks.delete(check);
        signal?.removeEventListener('abort', abort);
        settle();
      };
      const check = (): void => {
        if (condition()) finish(() => resolve(true));
      };
      const abort = (): void => finish(() => reject(signal?.reason));
      const expire = (): void => finish(() => resolve(condition()));
      const timer = Number.isFinite(timeoutMs) ? setTimeout(expire, Math.max(0, timeoutMs)) : undefined;
      this.#checks.add(check);
      signal?.addEventListener('abort', abort, { once: true });
    });
  }

  /** The outcome of `work`, or undefined if `giveUp` holds or the time is up first. The work itself goes on. */
  async race<T>(
    work: Promise<T>,
    giveUp: () => boolean,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<{ value: T } | undefined> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
      this.notify();
    };
    work.then(settle, settle);
    await this.until(() => isSettled || giveUp(), timeoutMs, signal);
    return isSettled ? { value: await work } : undefined;
  }
}

/** The outcome of `work`, or undefined if the time is up first. */
export function within<T>(
  work: Promise<T>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<{ value: T } | undefined> {
  return new Changes().race(work, () => false, timeoutMs, signal);
}

/** Rejects as soon as the signal aborts, even if the promise pays it no heed. */
export function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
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

/** For work whose failure is expected and changes nothing, such as a call to a tab that has just closed. */
export function ignore(): undefined {
  return undefined;
}
