import { AgentComputerError } from '../../base/errors.ts';

const MAX_WAITING = 200;
const RETRY_AFTER_S = 5;

/** Frees a slot. Safe to repeat. */
export type Release = () => void;

interface Waiter {
  admit(release: Release): void;
  refuse(reason: unknown): void;
}

/** Counts the slots in use, and queues for a free one in order of arrival. */
export class Capacity {
  readonly #slots: number;
  readonly #waiting = new Set<Waiter>();
  #taken = 0;
  #isClosed = false;

  constructor(slots: number) {
    this.#slots = slots;
  }

  hasFreeSlot(): boolean {
    return !this.#isClosed && this.#taken < this.#slots;
  }

  take(): Release {
    if (this.#isClosed) throw shuttingDown();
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
      next?.admit(this.take());
    };
  }

  async queue(signal?: AbortSignal): Promise<Release> {
    signal?.throwIfAborted();
    if (this.hasFreeSlot() || this.#isClosed) return this.take();
    if (this.#waiting.size >= MAX_WAITING)
      throw atCapacity(`${MAX_WAITING} sessions are waiting already. Try again soon.`);
    return new Promise((resolve, reject) => {
      const abort = (): void => waiter.refuse(signal?.reason);
      const leaving =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T): void => {
          this.#waiting.delete(waiter);
          signal?.removeEventListener('abort', abort);
          settle(outcome);
        };
      const waiter: Waiter = { admit: leaving(resolve), refuse: leaving(reject) };
      this.#waiting.add(waiter);
      signal?.addEventListener('abort', abort, { once: true });
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const waiter of this.#waiting) waiter.refuse(shuttingDown());
  }
}

export function shuttingDown(): AgentComputerError {
  return new AgentComputerError('shutting_down', 'The runtime is closing, and starts no more computers.');
}

function atCapacity(message: string): AgentComputerError {
  return new AgentComputerError('at_capacity', message, { retryAfterS: RETRY_AFTER_S });
}
