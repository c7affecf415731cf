import { ignoreError } from '../base/ignored-errors.ts';
import { Notifier } from '../base/notifier.ts';
import { sleepOrAbort } from '../base/waiting.ts';
import type { Computer } from '../ports/computer.ts';
import type { Frame, Screen } from '../ports/picture.ts';
import { noticePicture } from './notice.ts';

export interface Viewer {
  /** The viewer's actor id, which is compared with that of the person who holds control. */
  id: string | undefined;
  fps: number;
  signal: AbortSignal;
  /** False for a thumbnail, which is not one of the session's watchers. */
  isWatcher?: boolean;
}

/** Exists while a person holds control, and until what they left on the screen has been masked. */
export interface Privacy {
  holderId: string;
  notice: Frame;
}

/** One computer's picture, for any number of viewers. A slow viewer skips to the newest frame. */
export class FrameFeed {
  readonly #changes = new Notifier();
  readonly #listeners = new Set<() => void>();
  #computer: Computer | undefined;
  #stopCapture: (() => void) | undefined;
  #newest: Frame | undefined;
  #privacy: Privacy | undefined;
  #handingBack: AbortController | undefined;
  #screen: Screen = { width: 0, height: 0 };
  #watchers = 0;

  /** While `privacy` is set, only its holder may see this frame. Read both without an `await` in between. */
  get newest(): Frame | undefined {
    return this.#newest;
  }

  get privacy(): Privacy | undefined {
    return this.#privacy;
  }

  get watchers(): number {
    return this.#watchers;
  }

  /** Viewers may already be waiting, as they do for a queued session. */
  attach(computer: Computer, screen: Screen): void {
    this.#computer = computer;
    this.#screen = screen;
    computer.onEvent((event) => {
      if (event.kind === 'control') this.#update();
    });
    this.#update();
  }

  detach(): void {
    this.#computer = undefined;
    this.#update();
  }

  /** Keeps the capture running, and reports each change of picture or privacy. Returns a function that stops it. */
  listen(onChange: () => void): () => void {
    const own = (): void => onChange();
    this.#listeners.add(own);
    this.#update();
    return () => {
      if (this.#listeners.delete(own)) this.#update();
    };
  }

  async *follow({ id, fps, signal, isWatcher = true }: Viewer): AsyncIterable<Frame> {
    const stop = this.listen(() => {});
    if (isWatcher) this.#watchers++;
    try {
      let shown: Frame | undefined;
      while (!signal.aborted) {
        const privacy = this.#privacy;
        const frame = privacy && privacy.holderId !== id ? privacy.notice : this.#newest;
        if (!frame || frame === shown) {
          await this.#changes.nextOrAbort(signal);
          continue;
        }
        shown = frame;
        const interval = sleepOrAbort(1000 / fps, signal);
        yield frame;
        await interval;
      }
    } finally {
      if (isWatcher) this.#watchers--;
      stop();
    }
  }

  #update(): void {
    const computer = this.#computer;
    const holder = computer?.control.state().holder;
    const isHeld = holder?.kind === 'person';
    if (isHeld) this.#makePrivate(holder.id);
    if (!computer || this.#listeners.size === 0) this.#pause();
    else if (this.#privacy && !isHeld) this.#handBack(computer);
    else this.#stopCapture ??= computer.onFrame((frame) => this.#show(frame));
  }

  #makePrivate(holderId: string): void {
    this.#handingBack?.abort();
    this.#handingBack = undefined;
    if (this.#privacy?.holderId === holderId) return;
    if (this.#privacy) this.#pause();
    this.#privacy = { holderId, notice: { ...noticePicture(this.#screen), ts: Date.now() } };
    this.#announce();
  }

  /**
   * The gate opens before the computer has masked what the person typed, and their last frames may still be on their
   * way. A screenshot waits for the handover, so the capture stays off until one has been taken.
   */
  #handBack(computer: Computer): void {
    if (this.#handingBack) return;
    this.#pause();
    this.#handingBack = new AbortController();
    const { signal } = this.#handingBack;
    const looking = computer.control.caller({ kind: 'caller', id: 'media' }).screenshot(signal);
    looking.catch(ignoreError('taking a picture after a hand-back')).then((picture) => {
      if (signal.aborted || !this.#computer) return;
      this.#handingBack = undefined;
      this.#privacy = undefined;
      if (picture) this.#show({ ...picture, ts: Date.now() });
      this.#update();
    });
  }

  #pause(): void {
    this.#stopCapture?.();
    this.#stopCapture = undefined;
    this.#newest = undefined;
  }

  #show(frame: Frame): void {
    this.#newest = frame;
    this.#announce();
  }

  #announce(): void {
    this.#changes.notifyAll();
    for (const listener of [...this.#listeners]) listener();
  }
}
