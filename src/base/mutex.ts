/** Runs tasks one at a time, in the order given. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(task);
    // The caller gets the task's error through `result`, and the next task runs either way.
    this.#last = result.catch(() => {});
    return result;
  }

  /** Takes the mutex for work that is not one call. Resolves with a function that releases it. */
  acquire(): Promise<() => void> {
    return new Promise((onAcquired) => this.run(() => new Promise<void>((release) => onAcquired(release))));
  }
}
