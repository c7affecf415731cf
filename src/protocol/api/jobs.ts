import { z } from 'zod';
import { Job, JobChanges, JobRequest, Run, RunRequest, RunStatus, SavedJob } from '../job.ts';
import { Next, NO_CONTENT, pageQuery, type RouteTable } from './route-spec.ts';

const RUN_CURSOR = /^\d{1,9}$/;
const READS = { access: 'account', admitsBanned: true } as const;
const HIRES = { access: 'account', scope: 'hire' } as const;
const SAVES = { ...HIRES, needsDiskSpace: true, carriesFiles: true } as const;

/** `:id` is a job's id or its name, except in the address of its hook. */
export const JOB_ROUTES = {
  'POST /api/jobs': {
    ...SAVES,
    summary: 'Save a job, which runs on a cron line, from a signed webhook or when asked',
    body: JobRequest,
    answers: { 201: SavedJob },
  },
  'GET /api/jobs': { ...READS, summary: 'Your jobs, by name', answers: { 200: z.object({ jobs: z.array(Job) }) } },
  'GET /api/jobs/:id': { ...READS, summary: 'One job, by its id or name', answers: { 200: Job } },
  'PATCH /api/jobs/:id': {
    ...SAVES,
    summary: 'Change a job. Each field that is given is replaced whole',
    body: JobChanges,
    answers: { 200: SavedJob },
  },
  'DELETE /api/jobs/:id': {
    ...HIRES,
    admitsBanned: true,
    summary: 'Stop a job, and delete it with its history. Its sessions and receipts stay',
    answers: NO_CONTENT,
  },
  'POST /api/jobs/:id/pause': {
    ...HIRES,
    summary: 'Start no more runs. One that has begun goes on',
    answers: { 200: Job },
  },
  'POST /api/jobs/:id/resume': { ...HIRES, summary: "Go on from the job's next time", answers: { 200: Job } },
  'POST /api/jobs/:id/runs': {
    ...SAVES,
    summary: 'Run a job now, even a paused one',
    body: RunRequest,
    answers: { 202: Run },
  },
  'GET /api/jobs/:id/runs': {
    ...READS,
    summary: "A job's runs, newest first",
    query: pageQuery(RUN_CURSOR).extend({ status: RunStatus.optional() }),
    answers: { 200: z.object({ runs: z.array(Run), next: Next }) },
  },
  'GET /api/jobs/:id/runs/:runId': { ...READS, summary: 'One run', answers: { 200: Run } },
  'POST /api/jobs/:id/hook': {
    summary: "Start a run with a request that the job's secret has signed, as Standard Webhooks says",
    access: 'public',
    documentedBody: RunRequest,
    answers: { 202: z.object({ runId: z.string() }) },
  },
} as const satisfies RouteTable;
