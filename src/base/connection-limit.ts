import { AgentComputerError } from './errors.ts';

/** Counts the connections that this node holds open, by whatever they are limited for. */
export class ConnectionLimit {
  readonly #taken = new Map<string, number>();
  readonly #most: number;
  readonly #refusal: string;

  constructor(most: number, refusal: string) {
    this.#most = most;
    this.#refusal = refusal;
  }

  /** The seat is given back when `signal` aborts. */
  acquire(key: string, signal: AbortSignal): void {
    if ((this.#taken.get(key) ?? 0) >= this.#most) {
      throw new AgentComputerError('too_many_viewers', this.#refusal, { retryAfterS: 10 });
    }
    if (signal.aborted) return;
    this.#add(key, 1);
    signal.addEventListener('abort', () => this.#add(key, -1), { once: true });
  }

  #add(key: string, change: number): void {
    const count = (this.#taken.get(key) ?? 0) + change;
    if (count > 0) this.#taken.set(key, count);
    else this.#taken.delete(key);
  }
}
