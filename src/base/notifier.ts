/** Lets code wait for a condition on state that others change, with no polling. */
export class Notifier {
  readonly #checks = new Set<() => void>();

  notifyAll(): void {
    for (const check of [...this.#checks]) check();
  }

  /** Resolves at the next notification, or when the signal aborts. The caller then reads the state again. */
  nextOrAbort(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#checks.delete(wake);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      this.#checks.add(wake);
      signal.addEventListener('abort', wake);
    });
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

  /**
   * Resolves with the result of `work`, or with undefined if `giveUp` holds or time runs out first. `work` is not
   * stopped.
   */
  async race<T>(
    work: Promise<T>,
    giveUp: () => boolean,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<{ value: T } | undefined> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
      this.notifyAll();
    };
    work.then(settle, settle);
    await this.until(() => isSettled || giveUp(), timeoutMs, signal);
    return isSettled ? { value: await work } : undefined;
  }
}
