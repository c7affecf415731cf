import { z } from 'zod';
import { FileEntry } from './file.ts';

export const TokenUse = z.object({ inputTokens: z.int(), outputTokens: z.int(), cachedInputTokens: z.int() });
export type TokenUse = z.infer<typeof TokenUse>;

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
