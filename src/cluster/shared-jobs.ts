import { Queue, Worker } from 'bullmq';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Logger } from '../base/logger.ts';
import { type Job, warningOnce } from '../base/repeat.ts';
import type { Cluster } from './cluster.ts';
import { REDIS_PREFIX, type RedisLink } from './redis.ts';

const QUEUE = 'chores';
const RETRIES = { attempts: 3, backoff: { type: 'exponential', delay: 1000 } };
const KEPT_EVENTS = 1000;
/** A dead node's job goes to another after about twice this time. */
const LOCK_MS = 10_000;

/**
 * Has one node at a time run each job, and another if that one fails or dies. What is owed (a webhook, an anchor, a
 * payment's outcome) stays in Postgres and a job carries no data, so one that is lost or run twice does no harm.
 */
export function openSharedJobs(redis: RedisLink, logger: Logger): Pick<Cluster, 'share' | 'close'> {
  const jobs = new Map<string, Job>();
  const prefix = REDIS_PREFIX;
  const queue = new Queue(QUEUE, { connection: redis.client, prefix, streams: { events: { maxLen: KEPT_EVENTS } } });
  const timing = { lockDuration: LOCK_MS, stalledInterval: LOCK_MS, runRetryDelay: 500 };
  const run = async ({ name }: { name: string }): Promise<void> => void (await jobs.get(name)?.());
  const worker = new Worker(QUEUE, run, { connection: redis.patient, prefix, concurrency: 10, ...timing });
  // The link reports an outage once, and these would repeat it for as long as it lasts.
  queue.on('error', ignoreError('queueing a job'));
  worker.on('error', ignoreError('fetching a job'));
  return {
    share(name, everyMs, job) {
      jobs.set(name, warningOnce(logger, job));
      // Every node asks each time. The delay and the shared id make one job of that.
      const once = { delay: everyMs / 2, deduplication: { id: name }, removeOnComplete: true, removeOnFail: true };
      return () => queue.add(name, null, { ...once, ...RETRIES }).catch(job);
    },
    async close() {
      await Promise.allSettled([queue.close(), worker.close(true)]);
    },
  };
}
