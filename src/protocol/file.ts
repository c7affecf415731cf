import { z } from 'zod';
import { Sha256 } from './fields.ts';

export const MAX_FILE_BYTES = 100 * 1024 * 1024;

export const FileEntry = z.object({ name: z.string(), size: z.int(), sha256: Sha256 });
export type FileEntry = z.infer<typeof FileEntry>;

export type FileContent = Uint8Array | AsyncIterable<Uint8Array>;

/** A session's files. They outlast its computer. */
export interface Files {
  list(): Promise<FileEntry[]>;
  /** Throws `not_found`. */
  read(name: string): Promise<{ entry: FileEntry; content: AsyncIterable<Uint8Array> }>;
  /** Replaces a file of that name. Throws `too_large`. */
  put(name: string, content: FileContent): Promise<FileEntry>;
  /** Never replaces: the name is made safe, and numbered if it is taken. */
  add(suggestedName: string, content: FileContent): Promise<FileEntry>;
}
