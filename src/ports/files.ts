import type { FileEntry, IfExists } from '../protocol/file.ts';

export type FileContent = Uint8Array | AsyncIterable<Uint8Array>;

export interface PutOptions {
  /** The default is `refuse`, which throws `conflict`. */
  ifExists?: IfExists | undefined;
  /** Marks a new name as private. A file that is replaced keeps the mark that it had. */
  isPrivate?: boolean;
}

/** A session's files. They outlast its computer. */
export interface Files {
  list(): Promise<FileEntry[]>;
  /** Takes a name or an alias. Throws `not_found`. */
  read(name: string): Promise<{ entry: FileEntry; content: AsyncIterable<Uint8Array> }>;
  /** Throws `conflict` or `too_large`. Storing the same bytes under the same name again changes nothing. */
  put(name: string, content: FileContent, options?: PutOptions): Promise<FileEntry>;
  /** Stores a file without replacing any: the name is made safe, and numbered if it is taken. */
  add(suggestedName: string, content: FileContent, options?: Pick<PutOptions, 'isPrivate'>): Promise<FileEntry>;
}
