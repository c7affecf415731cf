import { z } from 'zod';

const entry = { seq: z.int(), ts: z.int(), tabId: z.string() };

export const RequestEntry = z.object({
  ...entry,
  kind: z.literal('request'),
  method: z.string(),
  url: z.string(),
  type: z
    .string()
    .describe('What it was for, such as `document`, `fetch` or `image`. A `websocket` stands for its latest message'),
  status: z.int().optional().describe('Left out while there is no answer'),
  error: z.string().optional().describe('Why no answer came'),
});
export type RequestEntry = z.infer<typeof RequestEntry>;

export const ConsoleEntry = z.object({
  ...entry,
  kind: z.literal('console'),
  level: z.enum(['debug', 'info', 'log', 'warning', 'error', 'exception']).describe('`exception` is an uncaught one'),
  text: z.string(),
});
export type ConsoleEntry = z.infer<typeof ConsoleEntry>;

export type PageLogEntry = RequestEntry | ConsoleEntry;

export const PageLogQuery = z.object({
  kind: z.enum(['request', 'console']).optional().describe('Both by default'),
  only: z.literal('problems').optional().describe('Failed requests, console errors and exceptions'),
  find: z.string().min(1).max(500).optional().describe('Text in the address or the message, in any case'),
  after: z.coerce.number().int().min(0).optional().describe('The `seq` of the last entry that you have'),
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .max(500)
    .optional()
    .describe('50 by default: the newest, or with `after` the next'),
});
export type PageLogQuery = z.infer<typeof PageLogQuery>;

export const PageLog = z.object({
  entries: z.array(z.discriminatedUnion('kind', [RequestEntry, ConsoleEntry])).describe('Oldest first'),
  total: z.int().describe('How many of the kept entries match'),
});
export type PageLog = z.infer<typeof PageLog>;

export function describeEntry(logged: PageLogEntry): string {
  if (logged.kind === 'console') return `${logged.level}: ${JSON.stringify(logged.text)}`;
  return `${logged.method} ${logged.url} (${logged.error ?? (logged.status ? `status ${logged.status}` : 'no answer yet')})`;
}
