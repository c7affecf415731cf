import { setTimeout as sleep } from 'node:timers/promises';
import { Bell } from '../protocol/bell.ts';
import type { Computer, Frame } from '../protocol/computer.ts';

export interface Viewer {
  /** Who is looking, as the control gate would name them. */
  id: string | undefined;
  fps: number;
  signal: AbortSignal;
}

/** One computer's picture, for any number of viewers. A slow viewer skips to the newest frame. */
export class FrameFeed {
  readonly #bell = new Bell();
  #computer: Computer | undefined;
  #stopCapture: (() => void) | undefined;
  #newest: Frame | undefined;
  #viewers = 0;

  /** Viewers may already be waiting, as they do for a queued session. */
  attach(computer: Computer): void {
    this.#computer = computer;
    computer.onEvent((event) => {
      if (event.kind === 'control') this.#bell.ring();
    });
    this.#captureWhileWatched();
  }

  detach(): void {
    this.#computer = undefined;
    this.#captureWhileWatched();
  }

  async *follow({ id, fps, signal }: Viewer): AsyncIterable<Frame> {
    this.#viewers++;
    this.#captureWhileWatched();
    try {
      let shown: Frame | undefined;
      while (!signal.aborted) {
        const frame = this.#newest;
        if (!frame || frame === shown || !this.#maySee(id)) {
          await this.#bell.next(signal);
          continue;
        }
        shown = frame;
        const interval = sleep(1000 / fps, undefined, { signal }).catch(() => {});
        yield frame;
        await interval;
      }
    } finally {
      this.#viewers--;
      this.#captureWhileWatched();
    }
  }

  /** While a person holds control, only they get pictures. */
  #maySee(viewerId: string | undefined): boolean {
    const holder = this.#computer?.control.state().holder;
    return holder?.kind !== 'person' || holder.id === viewerId;
  }

  #captureWhileWatched(): void {
    if (this.#computer && this.#viewers > 0) {
      this.#stopCapture ??= this.#computer.onFrame((frame) => {
        this.#newest = frame;
        this.#bell.ring();
      });
      return;
    }
    this.#stopCapture?.();
    this.#stopCapture = undefined;
    this.#newest = undefined;
  }
}
