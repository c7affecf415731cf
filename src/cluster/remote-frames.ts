import { Notifier } from '../base/notifier.ts';
import { sleepOrAbort } from '../base/waiting.ts';
import type { Viewer } from '../media/frame-feed.ts';
import type { Frame } from '../ports/picture.ts';
import type { Subscription } from './relay-messages.ts';

/** The public picture of a session on another node, for any number of viewers here. */
export class RemoteFrames {
  readonly #onViewers: () => void;
  readonly #changes = new Notifier();
  readonly #viewers = new Set<Viewer>();
  #newest: Frame | undefined;

  constructor(onViewers: () => void) {
    this.#onViewers = onViewers;
  }

  get subscription(): Pick<Subscription, 'fps' | 'seenTs' | 'watchers'> {
    const viewers = [...this.#viewers];
    return {
      fps: viewers.reduce((most, { fps }) => Math.max(most, fps), 0),
      seenTs: this.#newest?.ts ?? null,
      watchers: viewers.filter(({ isWatcher = true }) => isWatcher).length,
    };
  }

  hear(frame: Frame): void {
    if (this.#viewers.size === 0 || frame.ts === this.#newest?.ts) return;
    this.#newest = frame;
    this.#changes.notifyAll();
  }

  async *follow(viewer: Viewer): AsyncIterable<Frame> {
    const { fps, signal } = viewer;
    this.#viewers.add(viewer);
    this.#onViewers();
    try {
      for (let shown: Frame | undefined; !signal.aborted; ) {
        if (!this.#newest || this.#newest === shown) {
          await this.#changes.nextOrAbort(signal);
          continue;
        }
        shown = this.#newest;
        const interval = sleepOrAbort(1000 / fps, signal);
        yield shown;
        await interval;
      }
    } finally {
      this.#viewers.delete(viewer);
      if (this.#viewers.size === 0) this.#newest = undefined;
      this.#onViewers();
    }
  }
}
