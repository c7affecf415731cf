import { AgentComputerError, type ErrorCode } from './errors.ts';

/** Counts open connections, in all or for each key, and refuses one too many. */
export class ConnectionLimit {
  readonly #open = new Map<string, number>();
  readonly #most: number;
  readonly #refusal: string;
  readonly #code: ErrorCode;

  constructor(most: number, refusal: string, code: ErrorCode = 'too_many_viewers') {
    this.#most = most;
    this.#refusal = refusal;
    this.#code = code;
  }

  count(key = ''): number {
    return this.#open.get(key) ?? 0;
  }

  /** Counts one connection until `closed` aborts. `allowance` raises or lowers the limit for this connection alone. */
  acquire(closed: AbortSignal, { key = '', allowance = 0 } = {}): void {
    if (this.count(key) >= this.#most + allowance) {
      throw new AgentComputerError(this.#code, this.#refusal, { retryAfterS: 10 });
    }
    if (closed.aborted) return;
    this.#open.set(key, this.count(key) + 1);
    closed.addEventListener('abort', () => {
      if (this.count(key) > 1) this.#open.set(key, this.count(key) - 1);
      else this.#open.delete(key);
    });
  }
}
