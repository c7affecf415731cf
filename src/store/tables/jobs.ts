import type { Generated } from 'kysely';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { Pause, Run } from '../../protocol/job.ts';
import type { NullableJson } from './columns.ts';

export interface JobTables {
  jobs: {
    id: string;
    accountId: string;
    /** The API key that last saved or resumed it. It runs only while that key works. */
    keyId: string | null;
    name: string;
    sealedSummary: string;
    sealedHookSecret: string | null;
    tier: Tier;
    windowed: boolean;
    cron: string | null;
    timeZone: string;
    maxLateS: number;
    maxFailures: number;
    /** Null if it is paused, or has no cron line. */
    nextRunAt: Date | null;
    /** When `nextRunAt` was worked out. A time in the future shows that the clock has been set back. */
    plannedAt: Date;
    paused: NullableJson<Pause>;
    failureStreak: Generated<number>;
    lastRunNumber: Generated<number>;
    createdAt: Date;
  };
  /** What a job hires. It can be megabytes, so it is kept apart from the row that is locked and listed. */
  jobWork: { jobId: string; sealedWork: string };
  /** The endings that the account was told of. A batch that is resumed ends again. */
  batchReports: { batchId: string; endedAt: Date };
  jobRuns: {
    id: string;
    jobId: string;
    number: number;
    trigger: Run['trigger'];
    /** The cron line's time, or the webhook's id. A job has one run for each. */
    onceKey: string | null;
    status: Run['status'];
    count: Generated<number>;
    /** It never quotes a page, because that text must go when its session is erased. */
    reason: string | null;
    /** The parameters or rows that its request brought, until it ends. */
    sealedInput: string | null;
    nodeId: string | null;
    sessionId: string | null;
    /** The event at which its session's work failed. */
    seq: number | null;
    /** Chosen before the batch is stored, so that a crash cannot lead to a second one. */
    batchId: string | null;
    /** The price of a minute, in millionths of a dollar. */
    minuteUsd: Generated<string>;
    minutesBilled: Generated<number>;
    /** In millionths of a dollar. */
    spentUsd: Generated<string>;
    testMoney: Generated<boolean>;
    dueAt: Date;
    /** A waiting run is missed after this time. */
    startBy: Date;
    /** Set after a start was refused for now. */
    retryAt: Date | null;
    startedAt: Date | null;
    endedAt: Date | null;
  };
}
