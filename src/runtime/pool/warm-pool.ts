import { ignoreError } from '../../base/ignored-errors.ts';
import { anySignal, within } from '../../base/waiting.ts';
import { shuttingDown } from './capacity.ts';
import type { UnusedComputer } from './computer-source.ts';

/** A refill waits this long, so that it does not compete with the first page of the session that caused it. */
const REFILL_DELAY_MS = 750;
const MAX_RETRY_DELAY_MS = 60_000;

/** Keeps items started ahead of need. An item that was taken never returns to the pool. */
export class WarmPool<Item extends Pick<UnusedComputer, 'exited' | 'close'>> {
  readonly #size: number;
  readonly #start: (signal: AbortSignal, isSpare: boolean) => Promise<Item>;
  readonly #onFailure: (error: unknown) => void;
  readonly #closing = new AbortController();
  readonly #ready = new Set<Item>();
  /** Starts and closes that `close` must wait for. */
  readonly #work = new Set<Promise<unknown>>();
  #starting: Promise<Item> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failures = 0;

  constructor(
    size: number,
    start: (signal: AbortSignal, isSpare: boolean) => Promise<Item>,
    onFailure: (error: unknown) => void,
  ) {
    this.#size = size;
    this.#start = start;
    this.#onFailure = onFailure;
    this.#fill();
  }

  async warmed(): Promise<void> {
    this.#fill();
    while (this.#starting) await Promise.allSettled([this.#starting]);
  }

  async take(signal?: AbortSignal): Promise<Item> {
    anySignal(signal, this.#closing.signal).throwIfAborted();
    const [ready] = this.#ready;
    this.#fillAfter(REFILL_DELAY_MS);
    if (ready && this.#ready.delete(ready)) return ready;
    const starting = this.#starting ?? this.#track(this.#start(anySignal(signal, this.#closing.signal), false));
    this.#starting = undefined;
    try {
      await within(starting, Number.POSITIVE_INFINITY, signal);
      return await starting;
    } catch (error) {
      this.#track(starting.then((item) => item.close()));
      throw error;
    } finally {
      this.#fillAfter(REFILL_DELAY_MS);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(shuttingDown());
    clearTimeout(this.#timer);
    for (const item of this.#ready) this.#track(item.close());
    this.#ready.clear();
    while (this.#work.size > 0) await Promise.allSettled(this.#work);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#work.add(work);
    work.catch(ignoreError('starting or closing a spare')).then(() => this.#work.delete(work));
    return work;
  }

  #fillAfter(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#closing.signal.aborted) this.#timer = setTimeout(() => this.#fill(), ms).unref();
  }

  #fill(): void {
    if (this.#starting || this.#ready.size >= this.#size || this.#closing.signal.aborted) return;
    const starting = this.#track(this.#start(this.#closing.signal, true));
    this.#starting = starting;
    const isStillOurs = (): boolean => {
      if (this.#starting !== starting) return false;
      this.#starting = undefined;
      return true;
    };
    starting.then(
      (item) => isStillOurs() && this.#keep(item),
      (error: unknown) => isStillOurs() && this.#retry(error),
    );
  }

  #keep(item: Item): void {
    if (this.#closing.signal.aborted) return void this.#track(item.close());
    this.#failures = 0;
    this.#ready.add(item);
    item.exited.then(() => {
      if (!this.#ready.delete(item)) return;
      this.#track(item.close());
      this.#retry(new Error('A warm computer died.'));
    });
    this.#fill();
  }

  #retry(error: unknown): void {
    if (this.#closing.signal.aborted) return;
    this.#onFailure(error);
    this.#fillAfter(Math.min(MAX_RETRY_DELAY_MS, REFILL_DELAY_MS * 2 ** ++this.#failures));
  }
}
