import { z } from 'zod';
import { ConsoleEntry, RequestEntry } from './page-log.ts';
import { Failure } from './result.ts';

export const EVIDENCE_FOLDER = 'failures/';

/** What the page showed when a playbook's step failed. Secrets are scrubbed from it, and masked in its picture. */
export const Evidence = z.object({
  failure: Failure,
  url: z.string().optional(),
  title: z.string().optional(),
  text: z.string().optional().describe("The page's text"),
  alerts: z.array(z.object({ text: z.string(), isError: z.boolean() })),
  requests: z.array(RequestEntry).describe('Those of the run that failed, or had no answer yet'),
  console: z.array(ConsoleEntry).describe('Errors and exceptions'),
  picture: z.string().optional().describe("Its name among the session's files"),
});
export type Evidence = z.infer<typeof Evidence>;
