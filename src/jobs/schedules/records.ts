import { type Selectable, sql } from 'kysely';
import type { Logger } from '../../base/logger.ts';
import type { RunStatus } from '../../protocol/job.ts';
import type { Database, Tables } from '../../store/database.ts';

export type JobRecord = Selectable<Tables['jobs']>;
export type RunRecord = Selectable<Tables['jobRuns']>;

export type EndedStatus = Exclude<RunStatus, 'waiting' | 'running'>;

/** The counts that jobs add to the operator's metrics. */
export interface JobMetrics {
  runEnded(status: EndedStatus, count: number): void;
  jobPaused(): void;
}

export interface JobStore {
  db: Database;
  logger: Logger;
  metrics: JobMetrics;
  readTime(db: Database): Promise<Date>;
}

/** The database's clock decides, so that nodes whose clocks differ still agree on what is due. */
export async function readDatabaseTime(db: Database): Promise<Date> {
  return (await db.selectNoFrom(sql<Date>`clock_timestamp()`.as('now')).executeTakeFirstOrThrow()).now;
}

/** A job whose row is locked. Every change to a job or its runs is made through one, so changes never interleave. */
export interface LockedJob {
  transaction: Database;
  job: JobRecord;
  now: Date;
  /** Log lines and counts wait for the commit, so that they never tell of what was rolled back. */
  afterCommit(report: (store: JobStore) => void): void;
}

/** Resolves with undefined if the job has been deleted. */
export async function withJob<Value>(
  store: JobStore,
  id: string,
  change: (locked: LockedJob) => Promise<Value>,
): Promise<Value | undefined> {
  const reports: ((store: JobStore) => void)[] = [];
  const value = await store.db.transaction().execute(async (transaction) => {
    const job = await transaction.selectFrom('jobs').selectAll().where('id', '=', id).forUpdate().executeTakeFirst();
    if (!job) return undefined;
    const now = await store.readTime(transaction);
    return change({ transaction, job, now, afterCommit: (report) => reports.push(report) });
  });
  for (const report of reports) report(store);
  return value;
}

export async function updateJob({ transaction, job }: LockedJob, changes: Partial<JobRecord>): Promise<void> {
  Object.assign(job, changes);
  const { paused } = changes;
  const row = { ...changes, paused: paused && JSON.stringify(paused) };
  await transaction.updateTable('jobs').set(row).where('id', '=', job.id).execute();
}

export async function updateRun({ transaction }: LockedJob, id: string, changes: Partial<RunRecord>): Promise<void> {
  await transaction.updateTable('jobRuns').set(changes).where('id', '=', id).execute();
}

export function selectRuns({ transaction, job }: Pick<LockedJob, 'transaction' | 'job'>) {
  return transaction.selectFrom('jobRuns').selectAll().where('jobId', '=', job.id);
}

/** Lists the runs that wait or run, oldest first. */
export async function readOpenRuns(locked: LockedJob): Promise<{ running?: RunRecord; waiting: RunRecord[] }> {
  const runs = await selectRuns(locked).where('status', 'in', ['waiting', 'running']).orderBy('number').execute();
  return {
    running: runs.find(({ status }) => status === 'running'),
    waiting: runs.filter(({ status }) => status === 'waiting'),
  };
}

export const secondsAfter = (time: Date, seconds: number): Date => new Date(time.getTime() + seconds * 1000);
