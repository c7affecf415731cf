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
