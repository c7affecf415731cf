import { z } from 'zod';
import { FileEntry } from './file.ts';

export const TokenUse = z.object({ inputTokens: z.int(), outputTokens: z.int(), cachedInputTokens: z.int() });
export type TokenUse = z.infer<typeof TokenUse>;

/** Why a playbook did not run to its end, and whether it is safe to run it again. */
export const Failure = z.object({
  kind: z
    .enum(['refused', 'slow', 'changed', 'login_expired', 'unconfirmed', 'blocked', 'invalid', 'stopped'])
    .describe(
      '`refused`: the app said no. `slow`: it did not answer in time. `changed`: a target is gone or ambiguous. ' +
        '`login_expired`: a sign-in is needed, or was not accepted. ' +
        '`unconfirmed`: a check failed for no reason that the app gave. `blocked`: a challenge or the address policy. ' +
        '`invalid`: a fault of the playbook or its values. `stopped`: the run was ended from outside',
    ),
  step: z.int().describe('Counted from 1'),
  line: z.int().optional().describe('Left out if the playbook did not come as text'),
  reason: z.string(),
  delivered: z.boolean().describe('A submit reached the page, and no later check confirmed or refuted it'),
  committed: z
    .literal(true)
    .optional()
    .describe('A check confirmed an earlier submit, other than a sign-in, so another run would repeat that one'),
  alert: z
    .string()
    .optional()
    .describe("The page's own words. Watchers can read a session's result, so there it is left out"),
  evidence: z.string().optional().describe("The session's file that holds what the page showed, as JSON"),
});
export type Failure = z.infer<typeof Failure>;

export const Result = z.object({
  status: z.enum(['succeeded', 'failed', 'incomplete']),
  summary: z.string(),
  output: z.unknown().optional(),
  artifacts: z.array(FileEntry),
  steps: z.int(),
  usage: TokenUse.optional(),
  repairs: z
    .array(z.object({ step: z.int(), reason: z.string() }))
    .optional()
    .describe('Steps that a model repaired'),
  failure: Failure.optional().describe('Given when a playbook did not succeed'),
});
export type Result = z.infer<typeof Result>;

/** One run of the brain. A follow-up that arrives during a run joins it, so that run's result answers both. */
export const InstructionResult = z.object({
  instructions: z.array(
    z.object({
      seq: z.int().describe("Its event, or 0 for the hire's own task or playbook"),
      text: z.string().nullable().describe('Null for a playbook that came with no task'),
    }),
  ),
  result: Result.nullable().describe('Null while it runs, or if the session ended first'),
});
export type InstructionResult = z.infer<typeof InstructionResult>;
