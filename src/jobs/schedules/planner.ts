import { openTimetable, type Timetable } from './cron.ts';
import {
  type JobStore,
  type LockedJob,
  readOpenRuns,
  secondsAfter,
  selectRuns,
  updateJob,
  withJob,
} from './records.ts';
import { MISSED, missLateRuns, missRun, queueRun } from './runs.ts';

const JOBS_AT_ONCE = 100;
/** An outage's missed times are counted up to this number. */
const MAX_COUNTED = 1000;
const KEPT_RUNS = 1000;
/** No younger run is forgotten, so a month's cost is whole and a webhook's id stays known. */
export const RECENT_S = 30 * 86_400;

/** Turns the times that have come into runs, and reports the runs that are too late. Any number of nodes may call it. */
export async function planRuns(store: JobStore): Promise<void> {
  const { db, logger } = store;
  const now = await store.readTime(db);
  const due = db
    .selectFrom('jobs')
    .select('id')
    .where('nextRunAt', 'is not', null)
    .where((job) => job('nextRunAt', '<=', now).or('plannedAt', '>', now))
    .orderBy('nextRunAt');
  const late = db
    .selectFrom('jobRuns')
    .select('jobId as id')
    .distinct()
    .where('status', '=', 'waiting')
    .where('startBy', '<', now);
  const found = [...(await due.limit(JOBS_AT_ONCE).execute()), ...(await late.execute())];
  for (const jobId of new Set(found.map(({ id }) => id))) {
    // One job's fault must not hold up those behind it.
    await withJob(store, jobId, planJob).catch((err) => logger.error({ err, jobId }, 'could not plan a job'));
  }
}

async function planJob(locked: LockedJob): Promise<void> {
  const { job, now } = locked;
  await missLateRuns(locked);
  if (!job.cron || !job.nextRunAt || (job.nextRunAt > now && job.plannedAt <= now)) return;
  const timetable = await openTimetable(job.cron, job.timeZone);
  const times = await withoutKnown(locked, listTimes(timetable, job.nextRunAt, now));
  // After the clock was set back, this comes before the old time. The keys of the runs keep them from doubling.
  await updateJob(locked, { nextRunAt: timetable.next(now), plannedAt: now });
  const newest = times.at(-1);
  if (!newest) return;

  const { running, waiting } = await readOpenRuns(locked);
  for (const run of waiting.filter(({ trigger }) => trigger === 'cron'))
    await missRun(locked, run, running ? MISSED.overlap : (run.reason ?? MISSED.noComputer));
  const isInTime = now <= secondsAfter(newest, job.maxLateS);
  const missed = isInTime ? times.slice(0, -1) : times;
  if (missed[0]) {
    const run = await queueRun(locked, { trigger: 'cron', dueAt: missed[0], count: missed.length });
    await missRun(locked, run, MISSED.serverDown);
  }
  if (isInTime) await queueRun(locked, { trigger: 'cron', dueAt: newest, onceKey: keyOf(newest) });
}

function listTimes(timetable: Timetable, first: Date, now: Date): Date[] {
  const times: Date[] = [];
  for (let time: Date | null = first; time && time <= now; time = timetable.next(time)) {
    if (times.length === MAX_COUNTED) return [...times, timetable.latest(now) ?? time];
    times.push(time);
  }
  return times;
}

const keyOf = (time: Date): string => `cron ${time.toISOString()}`;

async function withoutKnown(locked: LockedJob, times: Date[]): Promise<Date[]> {
  if (times.length === 0) return times;
  const known = await selectRuns(locked).where('onceKey', 'in', times.map(keyOf)).execute();
  const keys = new Set(known.map(({ onceKey }) => onceKey));
  return times.filter((time) => !keys.has(keyOf(time)));
}

/** Forgets the runs that are neither recent nor among a job's newest. Their sessions stay. */
export async function sweepRuns({ db, readTime }: JobStore): Promise<void> {
  await db
    .deleteFrom('jobRuns')
    .using('jobs')
    .whereRef('jobs.id', '=', 'jobRuns.jobId')
    .where((run) => run('number', '<=', run('lastRunNumber', '-', KEPT_RUNS)))
    .where('endedAt', '<', secondsAfter(await readTime(db), -RECENT_S))
    .execute();
}
