import type { Driver } from '../ports/driver.ts';
import type { EventBody } from '../protocol/event.ts';
import type { Result } from '../protocol/result.ts';

export interface Run {
  driver: Driver;
  /** Receives thoughts, notices and errors for the session's log. */
  report?: (event: EventBody<'log' | 'error'>) => void;
  signal?: AbortSignal;
  /**
   * A playbook awaits this just before each step that may enter something and so cannot be repeated. If it rejects, the
   * step is not done and the run fails.
   */
  beforeSubmit?: (at: { step: number; line?: number }) => Promise<void>;
  /** Is told of time that is lost to an overload of the operator's model. Returns whether it goes unbilled. @internal */
  excuseWait?: (from: number, until: number) => boolean;
}

export interface Brain {
  /**
   * Works until the job is done or cannot go on. An abort resolves at once, `incomplete`, with what was done so far.
   * It rejects only with `model_failed` or `human_timeout`, and then `detail.result` holds the result so far.
   * A later call goes on with the instructions given since.
   */
  run(run: Run): Promise<Result>;
  /** Queues a follow-up, which a run takes up at its next step. Throws `no_model` if the brain has no model. */
  instruct(instruction: string): void;
  /** Counts the instructions that no run has taken up yet. @internal */
  countWaiting(): number;
}
