import { z } from 'zod';
import { BatchRequest, BatchRow, ResumeRequest, RetryRequest, RowBatch, RowState } from '../row-batch.ts';
import { ID_CURSOR, Next, NO_CONTENT, pageQuery, type RouteTable } from './route-spec.ts';

const ROW_CURSOR = /^\d{1,9}$/;
const READS = { access: 'account', admitsBanned: true } as const;
const HIRES = { access: 'account', scope: 'hire' } as const;

export const BATCH_ROUTES = {
  'POST /api/batches': {
    summary: 'Run a playbook or a task once for each row of a table',
    ...HIRES,
    needsDiskSpace: true,
    body: BatchRequest,
    carriesFiles: true,
    answers: { 200: RowBatch, 201: RowBatch },
  },
  'GET /api/batches': {
    summary: 'Your batches, newest first',
    ...READS,
    query: pageQuery(ID_CURSOR),
    answers: { 200: z.object({ batches: z.array(RowBatch), next: Next }) },
  },
  'GET /api/batches/:id': { summary: "A batch's progress and cost", ...READS, answers: { 200: RowBatch } },
  'GET /api/batches/:id/rows': {
    summary: "A batch's rows, in the order of its table",
    ...READS,
    query: pageQuery(ROW_CURSOR).extend({ state: RowState.optional() }),
    answers: { 200: z.object({ rows: z.array(BatchRow), next: Next }) },
  },
  'GET /api/batches/:id/results.csv': {
    summary: 'Every row with its outcome and what it read, for a spreadsheet',
    ...READS,
    answers: { 200: 'text/csv' },
  },
  'POST /api/batches/:id/stop': {
    summary: 'Begin no more rows. One that has submitted is finished first',
    ...HIRES,
    admitsBanned: true,
    answers: { 200: RowBatch },
  },
  'POST /api/batches/:id/resume': {
    summary: 'Go on with the rows that are waiting',
    ...HIRES,
    body: ResumeRequest,
    answers: { 200: RowBatch },
  },
  'POST /api/batches/:id/retry': {
    summary: 'Run the failed rows again, with any that are waiting',
    ...HIRES,
    body: RetryRequest,
    answers: { 200: RowBatch },
  },
  'DELETE /api/batches/:id': {
    summary: 'Erase an ended batch and its sessions for good',
    ...HIRES,
    admitsBanned: true,
    answers: NO_CONTENT,
  },
} as const satisfies RouteTable;
