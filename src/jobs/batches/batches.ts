import { Mutex } from '../../base/mutex.ts';
import { within } from '../../base/waiting.ts';
import type { HireDependencies } from '../../sessions/hire.ts';
import { RECORD_COLUMNS } from './records.ts';
import { BatchRunner } from './runner.ts';

/** At shutdown, a row that has submitted gets this long to be confirmed. */
const LAST_ROWS_MS = 8000;

/**
 * Which batches a node runs. An API node runs none. A server that a command started for itself runs only those that it
 * is asked about, since it would otherwise begin rows and stop in the middle of one.
 */
export type BatchDuty = 'all' | 'asked' | 'none';

/** The batches that run on this node. A batch runs on one node at a time, and another takes over if that one dies. */
export class Batches {
  readonly #deps: HireDependencies;
  readonly #duty: BatchDuty;
  readonly #running = new Map<string, { runner: BatchRunner; over: Promise<void> }>();
  readonly #asked = new Set<string>();
  readonly #turns = new Mutex();
  #isClosing = false;

  constructor(deps: HireDependencies, duty: BatchDuty) {
    this.#deps = deps;
    this.#duty = duty;
  }

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  /** Acts at once on a batch that was just started, resumed or stopped. Upkeep would come to it a little later. */
  async wake(id: string): Promise<void> {
    if (this.#duty === 'asked') this.#asked.add(id);
    await this.upkeep();
  }

  upkeep(): Promise<void> {
    return this.#turns.run(async () => {
      if (this.#duty === 'none' || this.#isClosing) return;
      await this.#followChanges();
      if (!this.#deps.sessions.isDraining) await this.#takeUpFree();
    });
  }

  /** The rows that are left stay stored, for another node or the next start. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const running = await this.#turns.run(async () => [...this.#running.values()]);
    const allOver = Promise.all(running.map(({ over }) => over));
    for (const { runner } of running) runner.windDown('shutdown');
    if (await within(allOver, LAST_ROWS_MS)) return;
    for (const { runner } of running) runner.cutOff('shutdown');
    // A computer that is still starting is not known to its runner yet.
    await Promise.all([this.#deps.sessions.close(), allOver]);
  }

  /** Finds the batches that were stopped through another node, or taken over by one. */
  async #followChanges(): Promise<void> {
    const { db, nodeId, sessions } = this.#deps;
    for (const [id, { runner }] of this.#running) {
      const batch = await db.selectFrom('batches').select(['status', 'nodeId']).where('id', '=', id).executeTakeFirst();
      if (batch?.nodeId !== nodeId) runner.cutOff('node_lost');
      else if (batch.status !== 'running') runner.windDown('stopped');
      else if (sessions.isDraining) runner.windDown('shutdown');
    }
  }

  async #takeUpFree(): Promise<void> {
    const { db, heartbeat, runtime, nodeId, logger } = this.#deps;
    const open = db.selectFrom('batches').select(['id', 'status', 'tier', 'windowed']).where('endedAt', 'is', null);
    for (const { id, status, tier, windowed } of await open
      .where(heartbeat.isOwnOrAbandoned())
      .orderBy('createdAt')
      .execute()) {
      if (this.#running.has(id) || (this.#duty === 'asked' && !this.#asked.has(id))) continue;
      const isAble = runtime.tiers.includes(tier) && (!windowed || tier !== 'browser' || runtime.windowed.available);
      if (status === 'running' && !(isAble && runtime.hasCapacity())) continue;
      // The update checks again, so that only one of several nodes takes the batch.
      const record = await db
        .updateTable('batches')
        .set({ nodeId })
        .where('id', '=', id)
        .where('endedAt', 'is', null)
        .where(heartbeat.isOwnOrAbandoned())
        .returning(RECORD_COLUMNS)
        .executeTakeFirst();
      if (!record) continue;
      const runner = new BatchRunner(this.#deps, record);
      const over = runner
        .run()
        .catch((err) => logger.warn({ err, batchId: id }, 'could not give up a batch'))
        .finally(() => this.#running.delete(id));
      this.#running.set(id, { runner, over });
    }
  }
}
