import { z } from 'zod';
import { Sha256 } from './fields.ts';

export const MAX_FILE_BYTES = 100 * 1024 * 1024;
export const MAX_FILES = 1000;
export const MAX_TOTAL_FILE_BYTES = 1024 * 1024 * 1024;

export const FileEntry = z.object({
  name: z.string().describe('With "/" after each folder'),
  size: z.int(),
  sha256: Sha256,
  private: z
    .literal(true)
    .optional()
    .describe('The file came from a takeover, so the log, the result and the receipt give an alias for its name'),
});
export type FileEntry = z.infer<typeof FileEntry>;

export const IfExists = z
  .enum(['refuse', 'rename', 'replace'])
  .describe(
    'When a different file has this name: answer 409 (the default), number the new file, or replace the old one',
  );
export type IfExists = z.infer<typeof IfExists>;

export const FILE_TEXT_CHARS = 50_000;

const FileFormat = z.enum(['text', 'pdf', 'xlsx', 'docx']);
export type FileFormat = z.infer<typeof FileFormat>;

export const FileTextQuery = z.object({
  from: z.coerce.number().int().min(0).optional().describe('The `next` of the part before'),
  maxChars: z.coerce.number().int().min(100).max(1_000_000).optional(),
});
export type FileTextQuery = z.infer<typeof FileTextQuery>;

export const PageNumber = z.coerce.number().int().min(1).max(1_000_000);

export const FileText = z.object({
  file: FileEntry,
  format: FileFormat,
  text: z.string(),
  next: z.int().optional().describe('Where the next part begins, if there is one'),
  pages: z.int().optional().describe('How many a PDF has'),
  scannedPages: z.array(z.int()).optional().describe('The pages in this part that can be read only as pictures'),
  note: z.string().optional(),
});
export type FileText = z.infer<typeof FileText>;

/** A file as watchers may see it. A private name gives way to an alias, by which the hirer can also fetch the file. */
export function publicFileEntry(entry: FileEntry): FileEntry {
  return entry.private ? { ...entry, name: `private-file-${entry.sha256.slice(0, 12)}` } : entry;
}
