import { AgentComputerError, hasCode } from '../../base/errors.ts';
import type { JobDependencies } from './dependencies.ts';
import { type JobRecord, type RunRecord, withJob } from './records.ts';
import { doWork, readEnding, type Witnessed } from './run-work.ts';
import { claimRun, endRun, type RunEnding, releaseRun } from './runs.ts';

const STARTS_AT_ONCE = 5;
const FOR_NOW = ['at_capacity', 'rate_limited', 'shutting_down', 'storage_unavailable', 'chain_unavailable'] as const;
const LOST = 'The server stopped while this run was starting.';
const NO_BATCH = 'Its batch was deleted, or the server stopped before storing it.';

/** Takes waiting runs for this node's computers, and sees each to its end, also those of a process that died. */
export class JobRunner {
  readonly #deps: JobDependencies;
  /** The runs that this process is at work on. */
  readonly #own = new Map<string, Promise<void>>();
  #isOpen = false;

  constructor(deps: JobDependencies) {
    this.#deps = deps;
  }

  open(): void {
    this.#isOpen = true;
  }

  /** Call it when the sessions have ended. It resolves once their runs have too. */
  async close(): Promise<void> {
    this.#isOpen = false;
    await Promise.all(this.#own.values());
  }

  /** Calls must not overlap, or one could take the run that another has just claimed for an abandoned one. */
  async upkeep(): Promise<void> {
    if (!this.#isOpen) return;
    await this.#settleAbandoned();
    await this.#startWaiting();
  }

  async #settleAbandoned(): Promise<void> {
    const { db, heartbeat, nodeId } = this.#deps;
    const own = new Set(this.#own.keys());
    const running = db.selectFrom('jobRuns').selectAll().where('status', '=', 'running');
    for (const run of await running.where(heartbeat.isOwnOrAbandoned()).execute()) {
      if (own.has(run.id)) continue;
      const job = await db.selectFrom('jobs').selectAll().where('id', '=', run.jobId).executeTakeFirst();
      if (!job || (await this.#settle(job, run))) continue;
      // This node's last process is surely gone. Another node may only be cut off and may yet hire, and a batch
      // that is not there may have run and been deleted. Neither is repeated.
      const isUntouched = run.nodeId === nodeId && !run.batchId;
      await withJob(this.#deps, job.id, (locked) =>
        isUntouched
          ? releaseRun(locked, run, LOST)
          : endRun(locked, run, { status: 'failed', reason: run.batchId ? NO_BATCH : LOST, facts: { batchId: null } }),
      );
    }
  }

  async #startWaiting(): Promise<void> {
    const { db, runtime, sessions, nodeId } = this.#deps;
    if (!runtime.hasCapacity()) return;
    let ready = db
      .selectFrom('jobRuns as run')
      .innerJoin('jobs', 'jobs.id', 'run.jobId')
      .select('jobs.id')
      .where('run.status', '=', 'waiting')
      .where('tier', 'in', runtime.tiers);
    if (!runtime.windowed.available)
      ready = ready.where((job) => job('windowed', '=', false).or('tier', '=', 'desktop'));
    const inOrder = ready.groupBy('jobs.id').orderBy(({ fn }) => fn.min('run.dueAt'));
    let starts = 0;
    for (const { id } of await inOrder.execute()) {
      if (starts === STARTS_AT_ONCE || sessions.isDraining || !this.#isOpen) return;
      const claimed = await withJob(this.#deps, id, async (locked) => ({
        job: locked.job,
        run: await claimRun(locked, nodeId),
      }));
      if (!claimed?.run) continue;
      starts++;
      const { id: runId } = claimed.run;
      const life = this.#run(claimed.job, claimed.run)
        // The run is then an abandoned one of this node's, and a later round settles it.
        .catch((err) => this.#deps.logger.warn({ err, jobId: id, runId }, 'could not record the end of a run'))
        .finally(() => this.#own.delete(runId));
      this.#own.set(runId, life);
    }
  }

  async #run(job: JobRecord, run: RunRecord): Promise<void> {
    let witnessed: Witnessed | undefined;
    try {
      witnessed = await doWork(this.#deps, job, run);
    } catch (error) {
      if (await this.#settle(job, run)) return;
      if (!(error instanceof AgentComputerError))
        this.#deps.logger.error({ err: error, runId: run.id }, 'a run did not start');
      await withJob(this.#deps, job.id, (locked) =>
        hasCode(error, ...FOR_NOW) ? releaseRun(locked, run, error.message) : endRun(locked, run, refusedBy(error)),
      );
      return;
    }
    await this.#settle(job, run, witnessed);
  }

  /** Ends a run whose work has ended. Resolves with false if nothing was hired for it. */
  async #settle(job: JobRecord, run: RunRecord, witnessed?: Witnessed): Promise<boolean> {
    const ending = await readEnding(this.#deps, job, run, witnessed);
    if (typeof ending === 'object') await withJob(this.#deps, job.id, (locked) => endRun(locked, run, ending));
    return ending !== 'not hired';
  }
}

function refusedBy(error: unknown): RunEnding {
  if (!(error instanceof AgentComputerError)) return { status: 'failed', reason: 'The server failed to start it.' };
  const reason = error.message;
  const cause = error.code === 'banned' ? 'banned' : error.code === 'unauthorized' ? 'key_revoked' : undefined;
  return { status: 'failed', reason, pause: cause && { cause, reason }, facts: { batchId: null } };
}
