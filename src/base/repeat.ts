import type { Clock } from './clock.ts';
import { messageOf } from './errors.ts';
import { ignoreError } from './ignored-errors.ts';
import type { Logger } from './logger.ts';

export type Job = () => Promise<unknown>;

/** Wraps a job so that a failure is logged once, and not again each time that an outage repeats it. */
export function warningOnce(logger: Logger, job: Job): Job {
  let lastProblem: string | undefined;
  return async () => {
    try {
      await job();
      lastProblem = undefined;
    } catch (err) {
      if (messageOf(err) !== lastProblem) logger.warn({ err }, 'upkeep failed');
      lastProblem = messageOf(err);
      throw err;
    }
  };
}

/** Runs a job now and after each pause, even if it fails. Resolves once the signal has stopped it. */
export async function repeat(
  { clock, logger }: { clock: Clock; logger: Logger },
  everyMs: number,
  signal: AbortSignal,
  job: Job,
): Promise<void> {
  const attempt = warningOnce(logger, job);
  while (!signal.aborted) {
    await attempt().catch(ignoreError('repeating a job'));
    await clock.sleep(everyMs, signal).catch(ignoreError('waiting to repeat a job'));
  }
}
