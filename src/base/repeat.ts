import type { Clock } from './clock.ts';
import { messageOf } from './errors.ts';
import type { Logger } from './logger.ts';

export type Job = () => Promise<unknown>;

/** Logs a chore's failure, but not its repeats, which an outage would bring for as long as it lasts. */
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

/** Does a chore now, and again after each pause, whether it failed or not. Resolves once it has stopped. */
export async function repeat(
  { clock, logger }: { clock: Clock; logger: Logger },
  everyMs: number,
  signal: AbortSignal,
  job: Job,
): Promise<void> {
  const attempt = warningOnce(logger, job);
  while (!signal.aborted) {
    await attempt().catch(() => {});
    await clock.sleep(everyMs, signal).catch(() => {});
  }
}
