import { type Job, type Queue, type QueueEvents, WaitingError, type Worker } from 'bullmq';
import { newId } from '../base/id.ts';
import { ignore } from '../base/waiting.ts';
import { Tier } from '../protocol/computer-settings.ts';
import type { Queues } from './queues.ts';

const WAIT_MS = 1000;
/** A promised place is free again after this long, if its hire never comes. */
const PROMISE_MS = 5000;

const queueOf = (tier: Tier): string => `place-${tier}`;

export interface Place {
  nodeId: string;
  /** Goes with the hire, so that the node knows that it has come. */
  promiseId: string;
}

/** Asks for places: one queue for each tier, from which only nodes with a free place take. */
export class Placement {
  readonly #queues = new Map<Tier, { queue: Queue<null, string>; events: QueueEvents }>();

  constructor(queues: Queues) {
    for (const tier of Tier.options) {
      this.#queues.set(tier, { queue: queues.queue(queueOf(tier)), events: queues.events(queueOf(tier)) });
    }
  }

  /** Undefined if no node took it in time, or Redis is down. */
  async ask(tier: Tier): Promise<Place | undefined> {
    const { queue, events } = this.#queues.get(tier) ?? {};
    const promiseId = newId('plc');
    const kept = { age: PROMISE_MS / 1000 };
    const options = { jobId: promiseId, removeOnComplete: kept, removeOnFail: kept };
    const job = await queue?.add('place', null, options).catch(ignore);
    if (!job || !events) return undefined;
    const nodeId = await job.waitUntilFinished(events, WAIT_MS).catch(() => job.remove().then(ignore, ignore));
    return nodeId ? { nodeId, promiseId } : undefined;
  }
}

/** A runtime node's side: it takes a job only while it has a place that is neither used nor promised. */
export class PlaceOffers {
  readonly #freePlaces: () => number;
  readonly #workers: Worker<null, string>[];
  readonly #promised = new Map<string, NodeJS.Timeout>();

  constructor(queues: Queues, nodeId: string, tiers: readonly Tier[], freePlaces: () => number) {
    this.#freePlaces = freePlaces;
    const take = async (job: Job<null, string>, token?: string): Promise<string> => {
      if (this.#isFull) {
        // It filled up while this job was being fetched.
        this.review();
        await job.moveToWait(token);
        throw new WaitingError();
      }
      const id = job.id ?? '';
      this.#promised.set(id, setTimeout(() => this.release(id), PROMISE_MS).unref());
      this.review();
      return nodeId;
    };
    this.#workers = tiers.map((tier) => queues.worker(queueOf(tier), take, {}));
  }

  /** Call when the promised hire has been answered. */
  release(promiseId: string): void {
    clearTimeout(this.#promised.get(promiseId));
    this.#promised.delete(promiseId);
    this.review();
  }

  /** Call when the number of free places may have changed. */
  review(): void {
    for (const worker of this.#workers) {
      if (this.#isFull) worker.pause(true).catch(ignore);
      else if (worker.isPaused()) worker.resume().catch(ignore);
    }
  }

  get #isFull(): boolean {
    return this.#freePlaces() <= this.#promised.size;
  }
}
