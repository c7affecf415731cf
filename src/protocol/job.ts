import { z } from 'zod';
import { ComputerSettings } from './computer-settings.ts';
import { IsoTime, Name } from './fields.ts';
import { HireRequest, Params } from './hire.ts';
import { Failure } from './result.ts';
import { BatchFields } from './row-batch.ts';
import { PlaybookName } from './saved-playbook.ts';

const HireFields = z.strictObject(HireRequest.shape);

/** The parts of a hire that cannot work with nobody there, each with the reason. */
const ATTENDED: [field: string, isUsed: (hire: z.output<typeof HireFields>) => unknown, reason: string][] = [
  [
    'payWith',
    ({ payWith }) => payWith === 'x402',
    "a job runs unattended, so nobody is there to sign x402 payments. Pay from the account's wallet",
  ],
  [
    'secrets',
    ({ secrets }) => secrets,
    'a job keeps none of its own. Store them in the account, and name them in storedSecrets',
  ],
  ['keepAlive', ({ keepAlive }) => keepAlive, "a job's session ends with its work"],
  ['guidedLogin', ({ guidedLogin }) => guidedLogin, 'needs a person. Log in once, and give the job that profile'],
  ['roomId', ({ roomId }) => roomId, 'a job hires a computer of its own'],
  ['queueTimeoutS', ({ queueTimeoutS }) => queueTimeoutS, "a run waits for a computer for the job's maxLateS"],
];

const JobHire = HireFields.superRefine((hire, context) => {
  for (const [field, isUsed, message] of ATTENDED)
    if (isUsed(hire)) context.addIssue({ code: 'custom', path: [field], message });
});

const JobFields = z.strictObject({
  name: Name.refine((name) => !/^job_[0-9a-f]{24}$/.test(name), 'must not look like an id'),
  hire: JobHire.describe('What each run hires, as in POST /api/sessions'),
  savedPlaybook: PlaybookName.nullable().describe("In place of the hire's `playbook`. Each run reads it anew"),
  rows: BatchFields.shape.rows.nullable().describe('With these, each run is a batch that enters them all'),
  ignoreColumns: BatchFields.shape.ignoreColumns,
  parallel: BatchFields.shape.parallel.unwrap(),
  cron: z.string().trim().min(1).max(200).nullable().describe('Such as "30 2 * * MON-FRI"'),
  timeZone: ComputerSettings.shape.timeZone.unwrap().describe("The cron line's. UTC by default"),
  hook: z.boolean().describe('`true` makes a new secret with which a signed webhook starts a run'),
  maxLateS: z.int().min(1).max(86_400).describe('A run that cannot start within this time is missed. 300 by default'),
  maxFailures: z.int().min(1).max(100).describe('This many failed runs in a row pause the job. 3 by default'),
});

export const JobChanges = JobFields.partial();
export type JobChanges = z.output<typeof JobChanges>;

export const JobRequest = JobChanges.required({ name: true, hire: true });
export type JobRequest = z.output<typeof JobRequest>;
export type JobInput = z.input<typeof JobRequest>;

export const RunRequest = z.strictObject({
  params: Params.optional().describe("Replace the job's own for this run. They are text, and cannot name a secret"),
  rows: BatchFields.shape.rows.optional().describe("Replace the job's own for this run"),
});
export type RunRequest = z.infer<typeof RunRequest>;

export const RunStatus = z.enum(['waiting', 'running', 'succeeded', 'failed', 'stopped', 'missed']);
export type RunStatus = z.infer<typeof RunStatus>;

const Cost = z.object({ minutesBilled: z.int(), spentUsd: z.string(), testMoney: z.boolean() });

export const Run = z.object({
  id: z.string(),
  jobId: z.string(),
  number: z.int().describe("Counts up within the job, and is the list's cursor"),
  trigger: z.enum(['cron', 'hook', 'manual']),
  status: RunStatus,
  count: z.int().describe('How many times of the cron line a missed run stands for. Otherwise 1'),
  reason: z.string().nullable().describe('Why it waits, failed or was missed, or how its rows fared'),
  failure: Failure.nullable().describe("Its playbook's"),
  sessionId: z
    .string()
    .nullable()
    .describe('The session has the replay, the files and the receipt. Null once it is deleted'),
  seq: z.int().nullable().describe('The event of that session at which the work failed'),
  batchId: z.string().nullable().describe('Set in place of `sessionId` if the job has rows'),
  ...Cost.shape,
  dueAt: IsoTime,
  startedAt: IsoTime.nullable(),
  endedAt: IsoTime.nullable(),
});
export type Run = z.infer<typeof Run>;

export const Pause = z.object({
  cause: z.enum(['asked', 'keeps_failing', 'login_expired', 'banned', 'key_revoked', 'restored']),
  reason: z.string(),
  at: IsoTime,
});
export type Pause = z.infer<typeof Pause>;

/** The part of a job's work that is shown again. The rest may hold keys, and is not. */
export const JobWork = z.object({
  task: z.string().optional(),
  savedPlaybook: z.string().optional(),
  hasPlaybook: z.boolean(),
  rows: z.object({ name: z.string(), count: z.int() }).optional(),
  startUrl: z.string().optional(),
  params: Params.optional(),
  profile: z.string().optional(),
  storedSecrets: z.array(z.string()).optional(),
  maxSpendUsd: z.string().optional().describe('For each run'),
});
export type JobWork = z.infer<typeof JobWork>;

export const Job = z.object({
  id: z.string(),
  name: z.string(),
  work: JobWork,
  cron: z.string().nullable(),
  timeZone: z.string(),
  hookUrl: z.string().nullable(),
  maxLateS: z.int(),
  maxFailures: z.int(),
  paused: Pause.nullable(),
  nextRunAt: IsoTime.nullable(),
  failureStreak: z.int().describe('The newest runs that failed in a row'),
  lastRun: Run.nullable(),
  recent: Cost.extend({ succeeded: z.int(), failed: z.int(), missed: z.int() }).describe('Over the last 30 days'),
  createdAt: IsoTime,
});
export type Job = z.infer<typeof Job>;

export const SavedJob = Job.extend({ hookSecret: z.string().optional().describe('Shown only when it is made') });
export type SavedJob = z.infer<typeof SavedJob>;
