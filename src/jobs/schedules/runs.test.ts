import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { engines, newDatabase } from '../../../test/support/databases.ts';
import { ensureOwner } from '../../accounts/accounts.ts';
import { newId } from '../../base/id.ts';
import { silentLogger } from '../../base/logger.ts';
import { planRuns, sweepRuns } from './planner.ts';
import { withJob } from './records.ts';
import { claimRun, endRun, MISSED, pauseRestoredJobs, queueRun, releaseRun } from './runs.ts';

const START = Date.parse('2027-01-01T00:00:30Z');
const MINUTE = 60_000;

// Only on Postgres do two transactions really race. PGlite, which has one connection, stands in where it is missing.
describe.each(engines.slice(-1))('the runs of a job on %s', (engine) => {
  let db;
  let accountId;
  beforeAll(async () => {
    db = await newDatabase(engine);
    accountId = await ensureOwner(db);
    const channel = { id: 'chn', accountId, kind: 'webhook', sealedTarget: '', failuresOnly: false };
    await db
      .insertInto('channels')
      .values({ ...channel, createdAt: new Date() })
      .execute();
  });

  /** A job that is due every minute, under a clock that the test moves. */
  async function newJob(limits = {}) {
    for (const table of ['jobs', 'deliveries']) await db.deleteFrom(table).execute();
    const id = newId('job');
    const job = { id, accountId, name: 'job', sealedSummary: '', tier: 'browser', windowed: false, timeZone: 'UTC' };
    const times = { nextRunAt: new Date(START + 30_000), plannedAt: new Date(START), createdAt: new Date(START) };
    const terms = { cron: '* * * * *', maxLateS: 40, maxFailures: 100, ...limits };
    await db
      .insertInto('jobs')
      .values({ ...job, ...times, ...terms })
      .execute();
    const clock = { now: START };
    const logger = { ...silentLogger, error: ({ err }) => expect.unreachable(err) };
    const store = { db, logger, metrics: { runEnded() {}, jobPaused() {} }, readTime: async () => new Date(clock.now) };
    const locked = (change) => withJob(store, id, change);
    return {
      clock,
      store,
      locked,
      plan: () => planRuns(store),
      claim: (nodeId) => locked((each) => claimRun(each, nodeId)),
      end: (run, status) => locked((each) => endRun(each, run, { status })),
      hook: () => locked((each) => queueRun(each, { trigger: 'hook', dueAt: each.now })),
      runs: () => db.selectFrom('jobRuns').selectAll().orderBy('number').execute(),
      record: () => db.selectFrom('jobs').selectAll().executeTakeFirst(),
      notices: (type) => db.selectFrom('deliveries').select('data').where('type', '=', type).execute(),
    };
  }

  const step = (...jumps) =>
    fc.record({
      jumpS: fc.constantFrom(0, 7, 25, 60, 61, 400, ...jumps),
      act: fc.constantFrom('nothing', 'succeeded', 'succeeded', 'failed', 'release', 'hook', 'stale end'),
    });

  /** Two nodes race at every step. Returns the runs that did work, in order. */
  async function play(job, steps) {
    const worked = [];
    let [current, stale] = [];
    for (const { jumpS, act } of steps) {
      job.clock.now += jumpS * 1000;
      await Promise.all([job.plan(), job.plan()]);
      if (act === 'hook') await job.hook();
      if (act === 'stale end' && stale) await job.end(stale, 'failed');
      if (current && act === 'release') await job.locked((locked) => releaseRun(locked, current, 'Busy.'));
      if (current && ['succeeded', 'failed'].includes(act)) {
        await Promise.all([job.end(current, act), job.end(current, act)]);
        worked.push(current);
        stale = current;
      }
      if (['release', 'succeeded', 'failed'].includes(act)) current = undefined;
      const claims = (await Promise.all([job.claim('one'), job.claim('other')])).filter(Boolean);
      expect(claims.length).toBeLessThanOrEqual(current ? 0 : 1);
      current ??= claims[0];
    }
    expect(await job.notices('run.ended')).toHaveLength(worked.length);
    return worked;
  }

  const options = { seed: 19, numRuns: 8 };

  test('every time that comes is run once or reported as missed, and no two runs overlap', async () => {
    const property = fc.asyncProperty(fc.array(step(), { minLength: 10, maxLength: 14 }), async (steps) => {
      const job = await newJob();
      const worked = await play(job, steps);
      const runs = await job.runs();
      const ofCron = runs.filter(({ trigger }) => trigger === 'cron');
      const timesPassed = Math.floor(job.clock.now / MINUTE) - Math.floor(START / MINUTE);
      expect(ofCron.reduce((sum, { count }) => sum + count, 0)).toBe(timesPassed);
      expect(runs.length - ofCron.length).toBe(steps.filter(({ act }) => act === 'hook').length);
      expect(await job.notices('run.missed')).toHaveLength(runs.filter(({ status }) => status === 'missed').length);
      expect(worked.map(({ number }) => number)).toEqual(worked.map(({ number }) => number).sort((a, b) => a - b));
      for (const run of worked.filter(({ trigger }) => trigger === 'cron'))
        expect(run.startedAt - run.dueAt).toBeLessThanOrEqual(40_000);
    });
    await fc.assert(property, options);
  });

  test('a clock that is set back doubles no time, and leaves the job due within a minute', async () => {
    const property = fc.asyncProperty(fc.array(step(-60, -130), { minLength: 10, maxLength: 14 }), async (steps) => {
      const job = await newJob();
      const times = (await play(job, steps)).filter(({ trigger }) => trigger === 'cron').map(({ dueAt }) => +dueAt);
      expect(new Set(times).size).toBe(times.length);
      expect((await job.record()).nextRunAt - job.clock.now).toBeLessThanOrEqual(MINUTE);
    });
    await fc.assert(property, options);
  });

  test('after a long outage the newest time runs, and the rest are one report', async () => {
    const job = await newJob();
    job.clock.now += 3 * 24 * 60 * MINUTE;
    await job.plan();
    expect(await job.runs()).toMatchObject([
      { status: 'missed', count: 1000, reason: MISSED.serverDown, dueAt: new Date(START + 30_000) },
      { status: 'waiting', dueAt: new Date(job.clock.now - 30_000) },
    ]);
    await sweepRuns(job.store);
    expect(await job.runs()).toHaveLength(2);
  });

  test('a restored job starts nothing, and its open run is for any node to settle', async () => {
    const job = await newJob();
    for (let count = 0; count < 2; count++) await job.hook();
    await job.claim('one');
    await pauseRestoredJobs(db);
    job.clock.now += MINUTE;
    await job.plan();
    expect(await job.runs()).toMatchObject([{ status: 'running', nodeId: null }, { status: 'missed' }]);
    expect((await job.record()).paused.cause).toBe('restored');
  });

  test('only failures in a row pause it, once, and what waits is then reported', async () => {
    const job = await newJob({ maxFailures: 2 });
    for (let count = 0; count < 6; count++) await job.hook();
    for (const status of ['failed', 'succeeded', 'failed', 'stopped', 'failed']) {
      expect((await job.record()).paused).toBeNull();
      await job.end(await job.claim('one'), status);
    }
    expect(await job.record()).toMatchObject({ paused: { cause: 'keeps_failing' }, nextRunAt: null });
    expect((await job.runs()).at(-1)).toMatchObject({ status: 'missed', reason: MISSED.paused });
    expect(await job.notices('job.paused')).toHaveLength(1);
  });
});
