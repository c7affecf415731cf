import { type Processor, Queue, QueueEvents, Worker, type WorkerOptions } from 'bullmq';
import type { Logger } from '../base/logger.ts';
import { REDIS_PREFIX, type RedisLink } from './redis.ts';

const KEPT_EVENTS = 1000;
/** A dead node's job goes to another after about twice this. */
const LOCK_MS = 10_000;

/** This node's BullMQ objects. Jobs carry no data, so nothing of a hirer's ever lies in Redis's queues. */
export class Queues {
  readonly #redis: RedisLink;
  readonly #onError: (err: Error) => void;
  readonly #closers: (() => Promise<unknown>)[] = [];

  constructor(redis: RedisLink, logger: Logger) {
    this.#redis = redis;
    // The link reports an outage once; these would repeat it for as long as it lasts.
    this.#onError = (err) => logger.debug({ err }, 'a queue failed');
  }

  queue<Result>(name: string): Queue<null, Result> {
    const queue = new Queue<null, Result>(name, {
      connection: this.#redis.client,
      prefix: REDIS_PREFIX,
      streams: { events: { maxLen: KEPT_EVENTS } },
    });
    this.#closers.push(() => queue.close());
    return queue.on('error', this.#onError);
  }

  events(name: string): QueueEvents {
    const events = new QueueEvents(name, { connection: this.#redis.patient, prefix: REDIS_PREFIX });
    this.#closers.push(() => events.close());
    return events.on('error', this.#onError).setMaxListeners(0);
  }

  worker<Result>(name: string, work: Processor<null, Result>, options: Partial<WorkerOptions>): Worker<null, Result> {
    const worker = new Worker(name, work, {
      connection: this.#redis.patient,
      prefix: REDIS_PREFIX,
      lockDuration: LOCK_MS,
      stalledInterval: LOCK_MS,
      runRetryDelay: 500,
      ...options,
    });
    this.#closers.push(() => worker.close(true));
    return worker.on('error', this.#onError);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#closers.map((close) => close()));
  }
}
