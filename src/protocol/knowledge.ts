import { z } from 'zod';
import { IsoTime, storableText } from './fields.ts';

const Line = (maxChars: number) => storableText(maxChars).regex(/^[^\r\n]*$/, 'must be one line');

export const MEMORY_TYPES = ['user', 'feedback', 'project', 'reference'] as const;

export const MemoryNote = z.object({
  name: Line(100).describe('A short title. A note of the same name is replaced'),
  type: z
    .enum(MEMORY_TYPES)
    .describe(
      'user: who they are. feedback: how they want things done. project: work in hand. reference: where things are',
    ),
  description: Line(300).optional().describe('When it is of use'),
  body: storableText(4000),
});
export type MemoryNote = z.infer<typeof MemoryNote>;

export const Memory = MemoryNote.extend({ id: z.string(), updatedAt: IsoTime });
export type Memory = z.infer<typeof Memory>;

export const SkillListing = z.object({
  name: z.string(),
  description: z.string(),
  playbooks: z.array(z.string()),
  updatedAt: IsoTime,
});
export type SkillListing = z.infer<typeof SkillListing>;

/** The files of a skill's folder, keyed by path. */
export const SkillFiles = z.record(z.string().max(200), z.string().max(256_000));
export type SkillFiles = z.infer<typeof SkillFiles>;

export interface Skill {
  name: string;
  description: string;
  instructions: string;
  /** Each one's text, by its file's name. */
  playbooks: Record<string, string>;
}
