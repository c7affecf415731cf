import type { Frame, Picture } from '../../ports/picture.ts';

type Capture = (publish: (picture: Picture) => void, signal: AbortSignal) => unknown;

/** Runs one capture loop while anyone listens, and sends each changed picture to every listener. */
export class FrameBroadcast {
  readonly #capture: Capture;
  readonly #listeners = new Set<(frame: Frame) => void>();
  #capturing: AbortController | undefined;
  #newest: Frame | undefined;

  constructor(capture: Capture) {
    this.#capture = capture;
  }

  listen(listener: (frame: Frame) => void): () => void {
    const own = (frame: Frame): void => listener(frame);
    this.#listeners.add(own);
    if (this.#newest) own(this.#newest);
    if (!this.#capturing) {
      this.#capturing = new AbortController();
      const { signal } = this.#capturing;
      this.#capture((picture) => signal.aborted || this.#publish(picture), signal);
    }
    return () => {
      if (this.#listeners.delete(own) && this.#listeners.size === 0) this.close();
    };
  }

  close(): void {
    this.#listeners.clear();
    this.#capturing?.abort();
    this.#capturing = undefined;
    this.#newest = undefined;
  }

  #publish(picture: Picture): void {
    if (this.#newest && Buffer.compare(picture.bytes, this.#newest.bytes) === 0) return;
    const frame = { ...picture, ts: Date.now() };
    this.#newest = frame;
    for (const listener of [...this.#listeners]) listener(frame);
  }
}
