const MAX_STEP_S = 0.25;

/** Calls `draw` on animation frames, only while something asks for one and the canvas can be seen. */
export class FrameLoop {
  /** Frames are at least this far apart. */
  gapMs = 0;
  paused = false;
  readonly #draw: (seconds: number) => void;
  readonly #watcher: IntersectionObserver;
  #request = 0;
  #lastMs = 0;
  #isWanted = false;
  #isSeen = false;

  constructor(canvas: Element, draw: (seconds: number) => void) {
    this.#draw = draw;
    this.#watcher = new IntersectionObserver((entries) => {
      this.#isSeen = entries.at(-1)?.isIntersecting ?? false;
      this.schedule();
    });
    this.#watcher.observe(canvas);
  }

  want(): void {
    this.#isWanted = true;
    this.schedule();
  }

  close(): void {
    this.paused = true;
    this.#watcher.disconnect();
    cancelAnimationFrame(this.#request);
  }

  get #shouldRun(): boolean {
    return this.#isWanted && this.#isSeen && !this.paused;
  }

  /** Asks for an animation frame if one is wanted. Call it after changing `paused`. */
  schedule(): void {
    if (this.#request === 0 && this.#shouldRun) this.#request = requestAnimationFrame(this.#tick);
  }

  readonly #tick = (nowMs: number): void => {
    this.#request = 0;
    if (this.#shouldRun && nowMs - this.#lastMs >= this.gapMs) {
      const seconds = Math.min((nowMs - this.#lastMs) / 1000, MAX_STEP_S);
      this.#lastMs = nowMs;
      this.#isWanted = false;
      this.#draw(seconds);
    }
    this.schedule();
  };
}
