import type { FileEntry, FileText, FileTextQuery, IfExists } from '../protocol/file.ts';
import { type CallOptions, type Connection, readBytes } from './connection.ts';
import { ApiError } from './errors.ts';

/** A person's calls carry the fence that `takeOver` gave. */
export interface FenceOptions extends CallOptions {
  fence?: number;
}

interface WriteOptions extends FenceOptions {
  /** Says what to do when a different file has that name. The default, `refuse`, throws `conflict`. */
  ifExists?: IfExists;
}

export interface NewFile {
  name: string;
  content: string | Blob | BufferSource;
}

/** Sessions and rooms keep files in the same way, so both handles extend this one. */
export class FolderHandle {
  readonly #connection: Connection<'id'>;
  readonly #owner: 'sessions' | 'rooms';

  /** @internal */
  constructor(connection: Connection<'id'>, owner: 'sessions' | 'rooms') {
    this.#connection = connection;
    this.#owner = owner;
  }

  async files(options?: CallOptions): Promise<FileEntry[]> {
    return (await this.#connection.call(`GET /api/${this.#owner}/:id/files`, options)).files;
  }

  readFile(name: string, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    return this.#connection.read(`GET /api/${this.#owner}/:id/files/:name+`, readBytes, { ...options, name });
  }

  /** Reads a part of a text, PDF, XLSX or DOCX file. While the answer has `next`, pass that as `from` for more. */
  readText(name: string, { signal, ...query }: FileTextQuery & CallOptions = {}): Promise<FileText> {
    return this.#connection.call(`GET /api/${this.#owner}/:id/file-text/:name+`, { name, query, signal });
  }

  /** Returns a JPEG of a PDF's page, counted from 1. */
  readPage(name: string, page: number, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    const input = { ...options, name, query: { page } };
    return this.#connection.read(`GET /api/${this.#owner}/:id/file-picture/:name+`, readBytes, input);
  }

  /** On a room this waits in the queue, so a member that holds a lease should write through the lease. */
  writeFile(name: string, body: string | Blob | BufferSource, options: WriteOptions = {}): Promise<FileEntry> {
    const { signal, ...query } = options;
    return this.#connection.call(`PUT /api/${this.#owner}/:id/files/:name+`, { name, body, query, signal });
  }

  /** Writes them in order. The error of the first that fails names those that were saved. */
  async writeFiles(files: NewFile[], options?: WriteOptions): Promise<FileEntry[]> {
    const saved: FileEntry[] = [];
    for (const { name, content } of files) {
      const entry = await this.writeFile(name, content, options).catch((error: unknown) => {
        const names = saved.map((each) => each.name).join(', ');
        if (names && error instanceof ApiError) error.message += ` Saved before that: ${names}.`;
        throw error;
      });
      saved.push(entry);
    }
    return saved;
  }

  deleteFile(name: string, options?: CallOptions): Promise<void> {
    return this.#connection.call(`DELETE /api/${this.#owner}/:id/files/:name+`, { ...options, name });
  }
}
