import { z } from 'zod';
import { IsoTime, storableText } from './fields.ts';

export const PlaybookName = storableText(100).refine(
  (name) => !/[/\r\n]/.test(name),
  'must be one line, with no slash',
);

export const PlaybookListing = z.object({
  name: z.string(),
  steps: z.int(),
  params: z.record(z.string(), z.string().nullable()).describe("Each one's default, or null if it must be given"),
  updatedAt: IsoTime,
});
export type PlaybookListing = z.infer<typeof PlaybookListing>;
