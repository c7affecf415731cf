import type { Failure } from './failure.ts';

const MAX_TRIES = 5;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 15_000;
export const OVERLOAD_PATIENCE_MS = 120_000;

/** Decides how long to wait between the tries of one request, and when to give up. */
export class Retries {
  readonly #patienceMs: number;
  #failures = 0;
  #passingFailures = 0;
  #giveUpAt: number | undefined;

  constructor(patienceMs: number) {
    this.#patienceMs = patienceMs;
  }

  /** Returns the delay before the next try, or else the failure to give up with. */
  plan(failure: Failure, now: number): number | Failure {
    const { kind, reason, retryAfterMs = 0 } = failure;
    if (kind !== 'overloaded' && kind !== 'passing' && kind !== 'unreachable') return failure;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, MAX_BACKOFF_MS) * (1 + Math.random() / 4);
    if (kind !== 'overloaded') {
      const isOver = ++this.#passingFailures === MAX_TRIES || this.#patienceMs === 0;
      return isOver ? { kind: 'final', reason } : backoffMs;
    }
    this.#giveUpAt ??= now + this.#patienceMs;
    if (retryAfterMs > this.#patienceMs) {
      return { kind: 'final', reason: `try again in ${Math.ceil(retryAfterMs / 1000)} s (${reason})` };
    }
    // A server that keeps asking for no delay is still given some.
    return now < this.#giveUpAt ? Math.max(retryAfterMs, backoffMs) : { kind: 'final', reason };
  }
}
