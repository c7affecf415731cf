import { setTimeout as sleep } from 'node:timers/promises';
import { Bell } from '../base/bell.ts';
import type { Viewer } from '../media/frame-feed.ts';
import type { Frame } from '../ports/picture.ts';
import type { Demand } from './relay-messages.ts';

/** The public picture of a session on another node, for any number of viewers here. */
export class RemoteFrames {
  readonly #onViewers: () => void;
  readonly #bell = new Bell();
  readonly #viewers = new Set<Viewer>();
  #newest: Frame | undefined;

  constructor(onViewers: () => void) {
    this.#onViewers = onViewers;
  }

  get demand(): Pick<Demand, 'fps' | 'seenTs' | 'watchers'> {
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
    this.#bell.ring();
  }

  async *follow(viewer: Viewer): AsyncIterable<Frame> {
    const { fps, signal } = viewer;
    this.#viewers.add(viewer);
    this.#onViewers();
    try {
      for (let shown: Frame | undefined; !signal.aborted; ) {
        if (!this.#newest || this.#newest === shown) {
          await this.#bell.next(signal);
          continue;
        }
        shown = this.#newest;
        const interval = sleep(1000 / fps, undefined, { signal }).catch(() => {});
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
