import { toDecimal } from '../../base/amounts.ts';
import { newId } from '../../base/id.ts';
import { counted } from '../../base/text.ts';
import type { Pause } from '../../protocol/job.ts';
import { queueAccountNotice } from '../../sessions/notices/queue.ts';
import type { Database } from '../../store/database.ts';
import {
  type LockedJob,
  type RunRecord,
  readOpenRuns,
  secondsAfter,
  selectRuns,
  updateJob,
  updateRun,
} from './records.ts';

// The life of a run:  waiting ─▶ running ─▶ succeeded, failed or stopped
//                        │  ◀───────┘ (refused for now, before anything was hired)
//                        └─▶ missed

export const MISSED = {
  serverDown: 'No server was running at that time.',
  overlap: 'The run before it had not ended.',
  noComputer: 'No computer that could run it came free in time.',
  paused: 'The job was paused before it began.',
};

const RETRY_S = 5;
/** Within this time, times that are missed for the same reason are one entry and one notice. */
const FOLD_S = 3600;

type NewRun = Pick<RunRecord, 'trigger' | 'dueAt'> & Partial<Pick<RunRecord, 'onceKey' | 'sealedInput' | 'count'>>;

export async function queueRun(locked: LockedJob, run: NewRun): Promise<RunRecord> {
  const { transaction, job } = locked;
  await updateJob(locked, { lastRunNumber: job.lastRunNumber + 1 });
  const place = { jobId: job.id, number: job.lastRunNumber, startBy: secondsAfter(run.dueAt, job.maxLateS) };
  return transaction
    .insertInto('jobRuns')
    .values({ id: newId('run'), status: 'waiting', ...place, ...run })
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function missRun(locked: LockedJob, run: RunRecord, reason: string): Promise<void> {
  const { transaction, job, now } = locked;
  const { id: runId, trigger, count } = run;
  locked.afterCommit(({ logger, metrics }) => {
    metrics.runEnded('missed', count);
    logger.warn({ jobId: job.id, runId, count, reason }, 'run missed');
  });
  const last = await selectRuns(locked).where('number', '<', run.number).orderBy('number', 'desc').executeTakeFirst();
  const isAlike = last?.status === 'missed' && last.reason === reason && last.trigger === 'cron' && trigger === 'cron';
  if (isAlike && last.endedAt && now < secondsAfter(last.endedAt, FOLD_S)) {
    await updateRun(locked, last.id, { count: last.count + count });
    await transaction.deleteFrom('jobRuns').where('id', '=', runId).execute();
    return;
  }
  await updateRun(locked, runId, { status: 'missed', reason, sealedInput: null, endedAt: now });
  // A job that overlaps every other time has runs between its misses.
  const lately = selectRuns(locked).where((each) => each.and({ status: 'missed', reason, trigger: 'cron' }));
  const told = await lately
    .where('id', '!=', runId)
    .where('endedAt', '>', secondsAfter(now, -FOLD_S))
    .executeTakeFirst();
  const skipsMail = trigger === 'cron' && told !== undefined;
  const data = { jobId: job.id, jobName: job.name, runId, trigger, dueAt: run.dueAt.toISOString(), count, reason };
  await queueAccountNotice(transaction, job.accountId, { type: 'run.missed', data }, { skipsMail });
}

/** A run that was asked for keeps its place behind a long one. A time of the cron line does not. */
export async function missLateRuns(locked: LockedJob): Promise<void> {
  const { running, waiting } = await readOpenRuns(locked);
  for (const run of waiting) {
    if (run.startBy >= locked.now || (running && run.trigger !== 'cron')) continue;
    await missRun(locked, run, running ? MISSED.overlap : (run.reason ?? MISSED.noComputer));
  }
}

/** Gives a node the oldest waiting run, unless another is running. */
export async function claimRun(locked: LockedJob, nodeId: string): Promise<RunRecord | undefined> {
  await missLateRuns(locked);
  const { running, waiting } = await readOpenRuns(locked);
  const [run] = waiting;
  if (running || !run || isResting(run, locked.now)) return undefined;
  const claim = { status: 'running', nodeId, startedAt: locked.now, reason: null } as const;
  await updateRun(locked, run.id, claim);
  return { ...run, ...claim };
}

/** A time further off than any rest was written before the clock was set back. */
const isResting = ({ retryAt }: RunRecord, now: Date): boolean =>
  retryAt !== null && retryAt > now && retryAt <= secondsAfter(now, RETRY_S);

/** Says whether the run is still running under the claim that it was read with. */
export async function holdsClaim(locked: LockedJob, { id, nodeId, startedAt }: RunRecord): Promise<boolean> {
  const { running } = await readOpenRuns(locked);
  return running?.id === id && running.nodeId === nodeId && running.startedAt?.getTime() === startedAt?.getTime();
}

/** Puts back a run for which nothing was hired. */
export async function releaseRun(locked: LockedJob, run: RunRecord, reason: string): Promise<void> {
  if (!(await holdsClaim(locked, run))) return;
  const retryAt = secondsAfter(locked.now, RETRY_S);
  await updateRun(locked, run.id, { status: 'waiting', nodeId: null, batchId: null, startedAt: null, reason, retryAt });
  if (locked.job.paused && run.trigger !== 'manual') await missRun(locked, run, MISSED.paused);
}

export interface RunEnding {
  status: 'succeeded' | 'failed' | 'stopped';
  /** In the server's own words. */
  reason?: string;
  /** What its session said. It is sent in the notice, and not kept with the run. */
  quote?: string;
  /** Set if another run would fail in the same way. */
  pause?: Omit<Pause, 'at'>;
  facts?: Partial<Pick<RunRecord, 'sessionId' | 'seq' | 'batchId' | 'minutesBilled' | 'spentUsd' | 'testMoney'>>;
}

/** Of several callers, the first ends the run. */
export async function endRun(locked: LockedJob, run: RunRecord, ending: RunEnding): Promise<void> {
  if (!(await holdsClaim(locked, run))) return;
  const { transaction, job, now } = locked;
  const { status, reason = null, quote, pause, facts } = ending;
  await updateRun(locked, run.id, { ...facts, status, reason, sealedInput: null, endedAt: now });
  const behind = transaction.updateTable('jobRuns').where((row) => row.and({ jobId: job.id, status: 'waiting' }));
  await behind
    .where('trigger', '!=', 'cron')
    .set({ startBy: secondsAfter(now, job.maxLateS) })
    .execute();

  const { id: runId, trigger, sessionId, batchId, minutesBilled, spentUsd, testMoney } = { ...run, ...facts };
  const about = { jobId: job.id, jobName: job.name, runId, trigger, outcome: status, reason: quote ?? reason };
  const data = { ...about, sessionId, batchId, minutesBilled, spentUsd: toDecimal(spentUsd), testMoney };
  await queueAccountNotice(transaction, job.accountId, { type: 'run.ended', data }, { sessionId });
  locked.afterCommit(({ logger, metrics }) => {
    metrics.runEnded(status, 1);
    logger.info({ jobId: job.id, runId, sessionId, batchId, outcome: status }, 'run ended');
  });

  if (status === 'stopped') return;
  const failureStreak = status === 'failed' ? job.failureStreak + 1 : 0;
  await updateJob(locked, { failureStreak });
  if (pause) return pauseJob(locked, pause);
  if (failureStreak < job.maxFailures) return;
  await pauseJob(locked, { cause: 'keeps_failing', reason: `${counted(failureStreak, 'run')} failed in a row.` });
}

/** The server that was backed up may have gone on, or may still run, so nothing starts until a person says so. */
export async function pauseRestoredJobs(db: Database): Promise<void> {
  const now = new Date();
  const reason = 'It was restored from a backup. Resume it once no other server runs it.';
  const paused = JSON.stringify({ cause: 'restored', reason, at: now.toISOString() } satisfies Pause);
  await db.updateTable('jobs').set({ paused, nextRunAt: null }).where('paused', 'is', null).execute();
  const missed = { status: 'missed', reason: MISSED.paused, sealedInput: null, endedAt: now } as const;
  await db.updateTable('jobRuns').set(missed).where('status', '=', 'waiting').execute();
  await db.updateTable('jobRuns').set({ nodeId: null }).where('status', '=', 'running').execute();
}

/** A job that is paused already keeps its first reason. Whoever paused it needs no notice of that. */
export async function pauseJob(locked: LockedJob, { cause, reason }: Omit<Pause, 'at'>): Promise<void> {
  const { transaction, job, now } = locked;
  if (job.paused) return;
  await updateJob(locked, { paused: { cause, reason, at: now.toISOString() }, nextRunAt: null });
  for (const run of (await readOpenRuns(locked)).waiting) await missRun(locked, run, MISSED.paused);
  if (cause === 'asked') return;
  const data = { jobId: job.id, jobName: job.name, cause, reason };
  await queueAccountNotice(transaction, job.accountId, { type: 'job.paused', data });
  locked.afterCommit(({ logger, metrics }) => {
    metrics.jobPaused();
    logger.warn({ jobId: job.id, cause }, 'job paused');
  });
}
