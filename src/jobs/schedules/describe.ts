import { sql } from 'kysely';
import { toDecimal } from '../../base/amounts.ts';
import type { Job, JobWork, Run, RunStatus } from '../../protocol/job.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import type { JobDependencies } from './dependencies.ts';
import { RECENT_S } from './planner.ts';
import { type JobRecord, type RunRecord, secondsAfter } from './records.ts';
import { openPart } from './work.ts';

const iso = (time: Date | null): string | null => time?.toISOString() ?? null;

/** Why a session's work was not done, in its own words. */
export function quoteSession({
  result,
  error,
  endReason,
}: Pick<SessionRecord, 'result' | 'error' | 'endReason'>): string | undefined {
  return error?.message ?? (result?.status === 'failed' || endReason === 'finished' ? result?.summary : undefined);
}

/** Builds runs as the API shows them. */
export async function describeRuns({ db }: JobDependencies, runs: RunRecord[]): Promise<Run[]> {
  if (runs.length === 0) return [];
  const ofRuns = db
    .selectFrom('sessions')
    .select(['id', 'partOf', 'result', 'error', 'endReason'])
    .where('erasedAt', 'is', null);
  const ids = runs.map(({ id }) => id);
  const sessions = new Map((await ofRuns.where('partOf', 'in', ids).execute()).map((each) => [each.partOf, each]));
  return runs.map((run) => {
    const { id, jobId, number, trigger, status, count, minutesBilled, testMoney } = run;
    const session = sessions.get(id);
    const failed = status === 'failed' ? session : undefined;
    return {
      ...{ id, jobId, number, trigger, status, count },
      reason: (failed && quoteSession(failed)) ?? run.reason,
      failure: failed?.result?.failure ?? null,
      sessionId: session?.id ?? null,
      seq: session ? run.seq : null,
      batchId: run.batchId,
      minutesBilled,
      spentUsd: toDecimal(run.spentUsd),
      testMoney,
      dueAt: run.dueAt.toISOString(),
      startedAt: iso(run.startedAt),
      endedAt: iso(run.endedAt),
    };
  });
}

async function readRecent({ db, readTime, billing }: JobDependencies, ids: string[]) {
  const countOf = (status: RunStatus) =>
    sql<number>`coalesce(sum(count) filter (where status = ${status}), 0)::integer`;
  // Test money from before the server took real money is no part of a real total, and the other way round.
  const spent = sql<string>`coalesce(sum(spent_usd) filter (where test_money = ${billing.testMoney}), 0)::text`;
  const rows = await db
    .selectFrom('jobRuns')
    .select(['jobId', countOf('succeeded').as('succeeded'), countOf('failed').as('failed')])
    .select([
      countOf('missed').as('missed'),
      spent.as('spent'),
      sql<number>`sum(minutes_billed)::integer`.as('minutes'),
    ])
    .where('jobId', 'in', ids)
    .where('endedAt', '>', secondsAfter(await readTime(db), -RECENT_S))
    .groupBy('jobId')
    .execute();
  return new Map(rows.map((row) => [row.jobId, row]));
}

/** What a job is doing says more than the time that waits behind it, so a running run comes before the newest. */
function readLastRuns({ db }: JobDependencies, ids: string[]): Promise<RunRecord[]> {
  const number = sql<number>`coalesce(
    (select number from job_runs where job_id = jobs.id and status = 'running'),
    (select max(number) from job_runs where job_id = jobs.id))`;
  return db
    .selectFrom('jobs')
    .innerJoin('jobRuns as run', (join) => join.onRef('run.jobId', '=', 'jobs.id').on('run.number', '=', number))
    .selectAll('run')
    .where('jobs.id', 'in', ids)
    .execute();
}

/** Builds jobs as the API shows them. */
export async function describeJobs(deps: JobDependencies, jobs: JobRecord[]): Promise<Job[]> {
  if (jobs.length === 0) return [];
  const ids = jobs.map(({ id }) => id);
  const recent = await readRecent(deps, ids);
  const lastRuns = await describeRuns(deps, await readLastRuns(deps, ids));
  return jobs.map((job) => {
    const { id, name, cron, timeZone, maxLateS, maxFailures, paused, failureStreak } = job;
    const { succeeded = 0, failed = 0, missed = 0, minutes = 0, spent = '0' } = recent.get(id) ?? {};
    const cost = { minutesBilled: minutes, spentUsd: toDecimal(spent), testMoney: deps.billing.testMoney };
    return {
      ...{ id, name, cron, timeZone, maxLateS, maxFailures, paused, failureStreak },
      work: openPart<JobWork>(deps, id, 'summary', job.sealedSummary),
      hookUrl: job.sealedHookSecret && `${deps.issuer}/api/jobs/${id}/hook`,
      nextRunAt: iso(job.nextRunAt),
      lastRun: lastRuns.find(({ jobId }) => jobId === id) ?? null,
      recent: { succeeded, failed, missed, ...cost },
      createdAt: job.createdAt.toISOString(),
    };
  });
}
