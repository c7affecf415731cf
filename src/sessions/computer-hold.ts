import type { Clock } from '../base/clock.ts';

/** Holds a computer at a minute's boundary. It can let the computer run on for a while, and counts that time. */
export class ComputerHold {
  readonly #clock: Clock;
  readonly #pause: () => () => void;
  #resume: () => void;
  #running: { since: number; timer: AbortController } | undefined;
  #ranMs = 0;

  constructor(clock: Clock, pause: () => () => void) {
    this.#clock = clock;
    this.#pause = pause;
    this.#resume = pause();
  }

  /** Lets the computer run, and holds it again once it has run for `limitMs` in all. */
  runOn(limitMs: number): void {
    if (this.#running || this.#ranMs >= limitMs) return;
    const timer = new AbortController();
    this.#running = { since: this.#clock.now(), timer };
    this.#resume();
    this.#clock.sleep(limitMs - this.#ranMs, timer.signal).then(
      () => this.holdAgain(),
      // The sleep rejects only when `holdAgain` has come first.
      () => {},
    );
  }

  /** Returns how long the computer has run since the boundary. */
  holdAgain(): number {
    if (this.#running) {
      this.#running.timer.abort();
      this.#ranMs += this.#clock.now() - this.#running.since;
      this.#running = undefined;
      this.#resume = this.#pause();
    }
    return this.#ranMs;
  }

  release(): void {
    this.#resume();
  }
}
