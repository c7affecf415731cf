import type { FileEntry, IfExists } from '../protocol/file.ts';
import { type CallOptions, type Connection, readBytes } from './connection.ts';

/** A person's calls carry the fence that `takeOver` gave. */
export interface FenceOptions extends CallOptions {
  fence?: number;
}

interface WriteOptions extends FenceOptions {
  /** Says what to do when a different file has that name. The default, `refuse`, throws `conflict`. */
  ifExists?: IfExists;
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

  /** On a room this waits in the queue, so a member that holds a lease should write through the lease. */
  writeFile(name: string, body: string | Blob | BufferSource, options: WriteOptions = {}): Promise<FileEntry> {
    const { signal, ...query } = options;
    return this.#connection.call(`PUT /api/${this.#owner}/:id/files/:name+`, { name, body, query, signal });
  }

  deleteFile(name: string, options?: CallOptions): Promise<void> {
    return this.#connection.call(`DELETE /api/${this.#owner}/:id/files/:name+`, { ...options, name });
  }
}
