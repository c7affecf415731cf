import { AgentComputerError } from '../../base/errors.ts';
import { anySignal, deferred, untilAborted } from '../../base/waiting.ts';

const MAX_WAITING = 200;
const RETRY_AFTER_S = 5;

/** Frees a slot. Safe to repeat. */
export type Release = () => void;

/** Counts the slots in use, and queues for a free one in order of arrival. */
export class Capacity {
  readonly #slots: number;
  readonly #waiting = new Set<(release: Release) => void>();
  readonly #closing = new AbortController();
  #taken = 0;

  constructor(slots: number) {
    this.#slots = slots;
  }

  hasFreeSlot(): boolean {
    return !this.#closing.signal.aborted && this.#taken < this.#slots;
  }

  take(): Release {
    this.#closing.signal.throwIfAborted();
    if (!this.hasFreeSlot()) {
      throw atCapacity(
        `All ${this.#slots} computers are in use. Try again soon, or set queueTimeoutS to wait for one.`,
      );
    }
    this.#taken += 1;
    let isReleased = false;
    return () => {
      if (isReleased) return;
      isReleased = true;
      this.#taken -= 1;
      const [next] = this.#waiting;
      if (next && this.#waiting.delete(next)) next(this.take());
    };
  }

  async queue(signal?: AbortSignal): Promise<Release> {
    signal?.throwIfAborted();
    if (this.hasFreeSlot() || this.#closing.signal.aborted) return this.take();
    if (this.#waiting.size >= MAX_WAITING)
      throw atCapacity(`${MAX_WAITING} sessions are waiting already. Try again soon.`);
    const { promise: admitted, resolve: admit } = deferred<Release>();
    this.#waiting.add(admit);
    return untilAborted(admitted, anySignal(signal, this.#closing.signal)).catch((reason: unknown) => {
      this.#waiting.delete(admit);
      // A slot that was given just as the waiter left goes to the next one.
      admitted.then((release) => release());
      throw reason;
    });
  }

  close(): void {
    this.#waiting.clear();
    this.#closing.abort(shuttingDown());
  }
}

export function shuttingDown(): AgentComputerError {
  return new AgentComputerError('shutting_down', 'The runtime is closing, and starts no more computers.');
}

function atCapacity(message: string): AgentComputerError {
  return new AgentComputerError('at_capacity', message, { retryAfterS: RETRY_AFTER_S });
}
