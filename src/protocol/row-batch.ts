import { z } from 'zod';
import { Dollars, IsoTime, storableText } from './fields.ts';
import { GivenFileFields, GivenFiles } from './given-file.ts';
import { HireRequest, Params, PlaybookSource } from './hire.ts';
import { Failure } from './result.ts';

// A batch runs a playbook or a task once for each row of a table. `batch.ts` is about several actions in one request.

export const BATCH_LIMITS = { rows: 10_000, columns: 200, cellChars: 10_000, chars: 10_000_000, parallel: 16 };

const TableFile = GivenFileFields.extend({
  sheet: storableText(100).optional().describe("The workbook's sheet, if several have the columns"),
}).refine(({ sheet: _sheet, ...file }) => GivenFiles.safeParse([file]).success, {
  error: 'needs a name, and one of text and base64, of at most 20 MB',
});

const Cell = z.union([z.string().max(BATCH_LIMITS.cellChars), z.number(), z.boolean(), z.null()]);

/** A CSV or XLSX file, or one object for each row. */
export const BatchRows = z.union(
  [
    TableFile,
    z
      .array(z.record(z.string().max(200), Cell))
      .min(1)
      .max(BATCH_LIMITS.rows),
  ],
  'must be a file as {name, text} or {name, base64}, or a list of objects whose values are text',
);
export type BatchRows = z.infer<typeof BatchRows>;

/** What a batch adds to a hire. A saved job takes the same fields. */
export const BatchFields = z.object({
  rows: BatchRows,
  ignoreColumns: z
    .array(z.string().max(200))
    .max(BATCH_LIMITS.columns)
    .optional()
    .describe('Columns that are meant for no parameter'),
  parallel: z.int().min(1).max(BATCH_LIMITS.parallel).default(1).describe('How many computers work at once'),
});

const SameAsHire = z.object(HireRequest.shape).omit({
  roomId: true,
  keepAlive: true,
  idleTimeoutS: true,
  queueTimeoutS: true,
  prepayMinutes: true,
  guidedLogin: true,
  visibility: true,
});

export const BatchRequest = z
  .strictObject({
    ...SameAsHire.shape,
    ...BatchFields.shape,
    name: storableText(200).optional().describe("By default the file's name"),
    params: Params.optional().describe('Values that are the same for every row'),
    payWith: z
      .literal('wallet', 'a batch runs unattended, so nobody is there to sign x402 payments. Pay from the wallet')
      .optional(),
    maxSpendUsd: Dollars.optional().describe('For the whole batch'),
    maxDurationS: HireRequest.shape.maxDurationS.describe('For each row'),
    reuse: z
      .boolean()
      .default(false)
      .describe('If you have a batch of the same job and rows, answer with that one, and resume it if it was stopped'),
  })
  .refine(({ task, playbook }) => task || playbook, {
    path: ['playbook'],
    error: 'a batch needs a playbook or a task',
  })
  .refine(({ startUrl }) => !startUrl?.includes('{{'), {
    path: ['startUrl'],
    error: 'is the same for all rows. Put an address that holds a cell in the playbook or the task',
  });
export type BatchRequest = z.output<typeof BatchRequest>;
export type BatchInput = z.input<typeof BatchRequest>;

export const RowState = z.enum(['waiting', 'running', 'succeeded', 'failed', 'unknown']);
export type RowState = z.infer<typeof RowState>;

export const BatchStatus = z.enum(['running', 'stopping', 'stopped', 'finished']);
export type BatchStatus = z.infer<typeof BatchStatus>;

export const StopReason = z.object({
  code: z.string().describe('`stopped`, `budget`, `login_expired`, `keeps_failing`, or the code of an error'),
  message: z.string(),
});
export type StopReason = z.infer<typeof StopReason>;

export const RowBatch = z.object({
  id: z.string(),
  name: z.string(),
  status: BatchStatus.describe('A batch that is `stopped` has rows left, and can be resumed'),
  outcome: z
    .enum(['succeeded', 'failed', 'stopped'])
    .nullable()
    .describe('Null while it runs. `succeeded` only if every row did, and `stopped` only if you stopped it'),
  stopReason: StopReason.nullable(),
  total: z.int(),
  counts: z.record(RowState, z.int()),
  columns: z.array(z.object({ name: z.string(), param: z.string().nullable() })),
  parallel: z.int(),
  maxSpendUsd: z.string().nullable(),
  spentUsd: z.string(),
  minutesBilled: z.int(),
  testMoney: z.boolean(),
  sessionIds: z.array(z.string()).describe('Its computers, oldest first. Each has a receipt with its rows'),
  needsHuman: z.array(z.object({ sessionId: z.string(), reason: z.string() })),
  createdAt: IsoTime,
  endedAt: IsoTime.nullable(),
});
export type RowBatch = z.infer<typeof RowBatch>;

export const BatchRow = z.object({
  row: z.int().describe('Its line in the file, as a spreadsheet numbers it. Objects are counted from 1'),
  cells: z.array(z.string()).describe("In the order of the batch's `columns`"),
  state: RowState.describe('`unknown`: a submit was delivered, and the row was not confirmed as a whole'),
  attempts: z.int(),
  summary: z.string().nullable(),
  output: z.unknown().optional(),
  files: z.array(z.string()).optional().describe('The files that it added to its session'),
  failure: Failure.optional(),
  sessionId: z.string().nullable(),
  seq: z.int().nullable().describe('The event of that session at which the row ended, or else began'),
  endedAt: IsoTime.nullable(),
});
export type BatchRow = z.infer<typeof BatchRow>;

export const ResumeRequest = z.strictObject({
  secrets: HireRequest.shape.secrets.describe("Replace the batch's secrets"),
  maxSpendUsd: Dollars.optional().describe('A new cap for the whole batch'),
  maxPriceUsd: Dollars.optional().describe('A new limit on the price of a minute'),
  maxPriceThree: HireRequest.shape.maxPriceThree,
  playbook: PlaybookSource.optional().describe("Replaces the batch's playbook. It must take the same columns"),
});
export type ResumeRequest = z.infer<typeof ResumeRequest>;

export const RetryRequest = ResumeRequest.extend({
  rows: z
    .array(
      z
        .int()
        .min(1)
        .max(2 ** 30),
    )
    .min(1)
    .max(BATCH_LIMITS.rows)
    .optional()
    .describe('Only these rows'),
  unknown: z.boolean().default(false).describe('Also repeats `unknown` rows, which may enter them twice'),
});
export type RetryRequest = z.output<typeof RetryRequest>;
