import type { Logger } from '../base/logger.ts';
import { type Job, warningOnce } from '../base/repeat.ts';
import type { Upkeep } from '../server/setup/scheduler.ts';
import type { Queues } from './queues.ts';

const RETRIES = { attempts: 3, backoff: { type: 'exponential', delay: 1000 } };

/**
 * Has one node at a time do each chore, and another if that one fails or dies. What is owed (a webhook, an anchor, a
 * payment's outcome) and its attempts stay in Postgres, so a chore that is lost or done twice does no harm.
 */
export function sharedJobs(queues: Queues, logger: Logger): NonNullable<Upkeep['share']> {
  const jobs = new Map<string, Job>();
  const queue = queues.queue<void>('chores');
  const work = async ({ name }: { name: string }): Promise<void> => {
    await jobs.get(name)?.();
  };
  queues.worker('chores', work, { concurrency: 10 });

  return (name, everyMs, job) => {
    jobs.set(name, warningOnce(logger, job));
    // Every node asks on every beat. The delay and the shared id make one job of that.
    const once = { delay: everyMs / 2, deduplication: { id: name }, removeOnComplete: true, removeOnFail: true };
    return () => queue.add(name, null, { ...once, ...RETRIES }).catch(job);
  };
}
