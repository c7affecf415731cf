import type { AccountCaller } from '../../accounts/caller.ts';
import { parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Job, JobChanges, JobRequest, Run, RunStatus, SavedJob } from '../../protocol/job.ts';
import { newWebhookSecret } from '../../sessions/notices/webhooks.ts';
import { isUniqueViolation } from '../../store/database.ts';
import { lockName } from '../../store/locks.ts';
import { requireNextTime } from './cron.ts';
import type { JobDependencies } from './dependencies.ts';
import { describeJobs, describeRuns } from './describe.ts';
import { type JobRecord, type LockedJob, readOpenRuns, selectRuns, updateJob, withJob } from './records.ts';
import { stopWork } from './run-work.ts';
import { pauseJob } from './runs.ts';
import { checkWork, findFaultyParam, noSuchJob, readWork, sealPart, summarizeWork, type Work } from './work.ts';

const MAX_JOBS = 100;
const ASKED = { cause: 'asked', reason: 'You paused it.' } as const;

/** One account's jobs. */
export class Jobs {
  readonly #deps: JobDependencies;
  readonly #caller: AccountCaller;
  readonly #keyId: string | null;

  constructor(deps: JobDependencies, caller: AccountCaller) {
    this.#deps = deps;
    this.#caller = caller;
    this.#keyId = parentOf(caller.credential)?.id ?? null;
  }

  async list(): Promise<Job[]> {
    return describeJobs(this.#deps, await this.#own().orderBy('name').execute());
  }

  async require(idOrName: string): Promise<JobRecord> {
    const named = this.#own().where((job) => job('id', '=', idOrName).or('name', '=', idOrName));
    return named.executeTakeFirstOrThrow(noSuchJob);
  }

  async get(idOrName: string): Promise<Job> {
    const [job] = await describeJobs(this.#deps, [await this.require(idOrName)]);
    return job as Job;
  }

  async create(request: JobRequest): Promise<SavedJob> {
    const { db, readTime } = this.#deps;
    const { name, cron = null, timeZone = 'UTC', hook, maxLateS = 300, maxFailures = 3, ...work } = request;
    const id = newId('job');
    const accountId = this.#caller.account.id;
    const { sealedWork, columns } = await this.#prepareWork(id, work, cron);
    const { hookSecret, sealedHookSecret } = this.#prepareHook(id, hook);
    const now = await readTime(db);
    const times = { nextRunAt: cron ? await requireNextTime(cron, timeZone, now) : null, plannedAt: now };
    const given = { name, cron, timeZone, maxLateS, maxFailures, sealedHookSecret, ...columns };
    const saving = db.transaction().execute(async (transaction) => {
      await lockName(transaction, `jobs of ${accountId}`);
      if ((await this.#own(transaction).execute()).length >= MAX_JOBS)
        throw new AgentComputerError('conflict', `An account keeps at most ${MAX_JOBS} jobs: delete one first.`);
      const job = { id, accountId, keyId: this.#keyId, ...given, ...times, createdAt: now };
      await transaction.insertInto('jobs').values(job).execute();
      await transaction.insertInto('jobWork').values({ jobId: id, sealedWork }).execute();
    });
    await saving.catch(explainTakenName);
    return { ...(await this.get(id)), hookSecret };
  }

  async update(idOrName: string, changes: JobChanges): Promise<SavedJob> {
    const { id, cron: oldCron } = await this.require(idOrName);
    const { name, cron, timeZone, hook, maxLateS, maxFailures, ...workChanges } = changes;
    const needsCheck = Object.keys(workChanges).length > 0 || (cron && !oldCron);
    const whole = needsCheck ? { ...(await readWork(this.#deps, id)), ...workChanges } : undefined;
    const work = whole && (await this.#prepareWork(id, whole, cron === undefined ? oldCron : cron));
    const { hookSecret, sealedHookSecret } = this.#prepareHook(id, hook);
    const saving = withJob(this.#deps, id, async (locked) => {
      const { transaction, job } = locked;
      const line = { cron: cron === undefined ? job.cron : cron, timeZone: timeZone ?? job.timeZone };
      const isNewLine = line.cron !== job.cron || line.timeZone !== job.timeZone;
      const given = { name, maxLateS, maxFailures, sealedHookSecret, ...line, ...work?.columns };
      await updateJob(locked, { ...given, keyId: this.#keyId });
      if (isNewLine) await planNextRun(locked);
      if (work)
        await transaction.updateTable('jobWork').set({ sealedWork: work.sealedWork }).where('jobId', '=', id).execute();
    });
    await saving.catch(explainTakenName);
    return { ...(await this.get(id)), hookSecret };
  }

  async pause(idOrName: string): Promise<Job> {
    const { id } = await this.require(idOrName);
    await withJob(this.#deps, id, (locked) => pauseJob(locked, ASKED));
    return this.get(id);
  }

  /** The times that passed during the pause are neither run nor reported. */
  async resume(idOrName: string): Promise<Job> {
    const { id } = await this.require(idOrName);
    await withJob(this.#deps, id, async (locked) => {
      await updateJob(locked, { keyId: this.#keyId });
      if (!locked.job.paused) return;
      await updateJob(locked, { paused: null, failureStreak: 0 });
      await planNextRun(locked);
    });
    return this.get(id);
  }

  /** The work stops first, so that a new job of the same name cannot overlap it. */
  async remove(idOrName: string): Promise<void> {
    const { id } = await this.require(idOrName);
    const running = await withJob(this.#deps, id, async (locked) => {
      await pauseJob(locked, ASKED);
      return (await readOpenRuns(locked)).running;
    });
    if (running) await stopWork(this.#deps, running);
    await this.#deps.db.deleteFrom('jobs').where('id', '=', id).execute();
  }

  async listRuns(
    idOrName: string,
    { status, cursor, limit }: { status?: RunStatus; cursor?: string; limit: number },
  ): Promise<{ runs: Run[]; next: string | undefined }> {
    let query = selectRuns({ transaction: this.#deps.db, job: await this.require(idOrName) });
    if (status) query = query.where('status', '=', status);
    if (cursor) query = query.where('number', '<', Number(cursor));
    const found = await query
      .orderBy('number', 'desc')
      .limit(limit + 1)
      .execute();
    const runs = await describeRuns(this.#deps, found.slice(0, limit));
    return { runs, next: found.length > limit ? String(runs.at(-1)?.number) : undefined };
  }

  async getRun(idOrName: string, runId: string): Promise<Run> {
    const ofJob = selectRuns({ transaction: this.#deps.db, job: await this.require(idOrName) });
    const [run] = await describeRuns(this.#deps, await ofJob.where('id', '=', runId).execute());
    if (run) return run;
    throw new AgentComputerError('not_found', 'This job has no such run.');
  }

  async #prepareWork(id: string, work: Work, cron: string | null) {
    if (!work.rows && work.rows !== null && (work.parallel || work.ignoreColumns))
      throw invalidField(work.parallel ? 'parallel' : 'ignoreColumns', 'needs rows.');
    const rows = await checkWork(this.#deps, this.#caller.account, work).catch((error: unknown): undefined => {
      // With no cron line, every run is asked for, and may bring the parameters that the job lacks.
      const param = findFaultyParam(error);
      if (cron || work.rows || !param || Object.hasOwn(work.hire.params ?? {}, param)) throw error;
    });
    const { tier, windowed = false } = work.hire;
    const sealedSummary = sealPart(this.#deps, id, 'summary', summarizeWork(work, rows));
    return { sealedWork: sealPart(this.#deps, id, 'work', work), columns: { sealedSummary, tier, windowed } };
  }

  #prepareHook(id: string, hook: boolean | undefined): { hookSecret?: string; sealedHookSecret?: string | null } {
    if (!hook) return { sealedHookSecret: hook === false ? null : undefined };
    const hookSecret = newWebhookSecret();
    return { hookSecret, sealedHookSecret: sealPart(this.#deps, id, 'hook', hookSecret) };
  }

  #own(db = this.#deps.db) {
    return db.selectFrom('jobs').selectAll().where('accountId', '=', this.#caller.account.id);
  }
}

async function planNextRun(locked: LockedJob): Promise<void> {
  const { job, now } = locked;
  const next = job.cron ? await requireNextTime(job.cron, job.timeZone, now) : null;
  await updateJob(locked, { nextRunAt: job.paused ? null : next, plannedAt: now });
}

function explainTakenName(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  throw new AgentComputerError('conflict', 'You already have a job of that name. Change that one, or choose another.');
}
