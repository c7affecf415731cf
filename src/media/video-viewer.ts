import type { IvfFrame } from '../base/ivf-reader.ts';
import { Notifier } from '../base/notifier.ts';
import type { Screen } from '../ports/picture.ts';

/** One VP8 frame. Its time is that of its capture, in epoch milliseconds. */
export interface Packet extends IvfFrame {
  isKey: boolean;
  size: Screen;
}

/** How far a reader may fall behind before it skips ahead. A disk may stall for longer than a person would wait. */
const BACKLOG = {
  live: { ms: 500, bytes: 2 * 2 ** 20 },
  recorder: { ms: Number.POSITIVE_INFINITY, bytes: 16 * 2 ** 20 },
};

/** One reader's position in a video. Its frames always decode, because after any gap it begins again at a key frame. */
export class VideoViewer {
  readonly id: string | undefined;
  readonly kind: keyof typeof BACKLOG;
  readonly #onWant: () => void;
  readonly #changes = new Notifier();
  #queue: Packet[] = [];
  #queuedBytes = 0;
  #hasGap = true;
  #isReading = false;
  #hasLoss = false;
  #end: { error?: Error } | undefined;

  constructor(id: string | undefined, kind: keyof typeof BACKLOG, onWant: () => void) {
    this.id = id;
    this.kind = kind;
    this.#onWant = onWant;
  }

  /** A reader that is stalled does not ask for a key frame, which the other viewers would have to receive too. */
  get wantsKey(): boolean {
    return (this.#hasGap && this.#isReading) || this.#hasLoss;
  }

  /** Call this when the receiver has lost part of a frame. */
  reportLoss(): void {
    this.#hasLoss = true;
    this.#onWant();
  }

  offer(packet: Packet): void {
    const limit = BACKLOG[this.kind];
    const [oldest] = this.#queue;
    if (oldest && !this.#isReading && (packet.ts - oldest.ts > limit.ms || this.#queuedBytes > limit.bytes)) {
      this.#queue = [];
      this.#queuedBytes = 0;
      this.#hasGap = true;
    }
    if (this.#hasGap && !packet.isKey) return;
    this.#hasGap = false;
    if (packet.isKey) this.#hasLoss = false;
    this.#queue.push(packet);
    this.#queuedBytes += packet.data.length;
    this.#changes.notifyAll();
  }

  end(error?: Error): void {
    this.#end ??= { error };
    this.#changes.notifyAll();
  }

  /** Resolves with undefined once the video has ended or the signal has aborted. */
  async next(signal: AbortSignal): Promise<Packet | undefined> {
    while (!signal.aborted) {
      const packet = this.#queue.shift();
      if (packet) {
        this.#queuedBytes -= packet.data.length;
        return packet;
      }
      if (this.#end?.error) throw this.#end.error;
      if (this.#end) break;
      this.#isReading = true;
      if (this.#hasGap) this.#onWant();
      await this.#changes.nextOrAbort(signal);
      this.#isReading = false;
    }
    return undefined;
  }
}
