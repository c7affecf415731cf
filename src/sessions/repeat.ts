import type { Clock } from '../protocol/clock.ts';
import type { Logger } from '../protocol/logger.ts';

export type Chore = () => Promise<unknown>;

/** Does a chore now, and again after each pause, whether it failed or not. Resolves once it has stopped. */
export async function repeat(
  { clock, logger }: { clock: Clock; logger: Logger },
  everyMs: number,
  signal: AbortSignal,
  chore: Chore,
): Promise<void> {
  while (!signal.aborted) {
    await chore().catch((err) => logger.warn({ err }, 'upkeep failed'));
    await clock.sleep(everyMs, signal).catch(() => {});
  }
}
