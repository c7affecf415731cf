import type { Driver } from '../ports/driver.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Result } from '../protocol/result.ts';

export interface Run {
  driver: Driver;
  /** Thoughts, notices and errors for the session's log. */
  report?: (event: EventBody<'log' | 'error'>) => void;
  signal?: AbortSignal;
}

/** Whatever decides the next action. */
export interface Brain {
  /**
   * Works until the job is done or cannot go on. An abort resolves at once, `incomplete`, with what was done so far.
   * It rejects only with `model_failed` or `human_timeout`, and then `detail.result` holds the result so far.
   * A later call goes on with the instructions given since.
   */
  run(run: Run): Promise<Result>;
  /** A follow-up. A run under way takes it up at its next step. Throws `no_model` if nothing here can read it. */
  instruct(instruction: string): void;
  /** How many of the newest instructions no run has taken up yet. @internal */
  countWaiting(): number;
}
