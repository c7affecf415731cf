import { closeSync, existsSync, fsync, fsyncSync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import { cannotSyncFolders, isDiskFull } from '../base/disk.ts';

/** An open file of Emscripten's, with Node's descriptor for it. */
interface Stream {
  nfd: number;
  path: string;
  node: { mode: number };
}

type Operation = (...parameters: never[]) => unknown;

/** The parts of PGlite's Emscripten module that touch the disk. They are private, so PGlite's version is pinned. */
export interface FileSystemModule {
  FS: { isDir(mode: number): boolean };
  NODEFS: {
    stream_ops: Record<string, Operation>;
    node_ops: Record<string, Operation>;
    tryFSOperation(operation: () => unknown): unknown;
    realPath(node: unknown): string;
  };
}

const WAL_SEGMENT = /(^|\/)[0-9A-F]{24}$/;

/**
 * Gives PGlite the `fsync` that its file system lacks. Postgres runs on the main thread, so a commit's sync is
 * deferred, and `settle` does it on another thread before the query is answered. If Postgres changes anything else on
 * the disk first, the deferred sync runs at once, so the disk sees everything in the order that Postgres chose.
 */
export class PgliteDisk {
  /** Whether a write has failed because the disk was full. */
  wasFull = false;
  /** A sync that failed. The system may have dropped those writes, so only recovery from the log is safe after it. */
  failure: unknown;
  walSegment: string | undefined;
  #deferredFd: number | undefined;
  /** Folders in which a file was made since they were last synced. */
  readonly #grownFolders = new Set<string>();

  attach({ FS, NODEFS }: FileSystemModule): void {
    const { stream_ops: streams, node_ops: nodes, tryFSOperation } = NODEFS;
    NODEFS.tryFSOperation = (operation) =>
      tryFSOperation(() => {
        try {
          return operation();
        } catch (error) {
          this.wasFull ||= isDiskFull(error);
          throw error;
        }
      });
    const syncDeferredBefore = (operations: Record<string, Operation>, name: string): void => {
      const operation = operations[name];
      operations[name] = (...parameters) => {
        this.#syncDeferred();
        return operation?.(...parameters);
      };
    };
    for (const name of ['write', 'setattr', 'close']) syncDeferredBefore(streams, name);
    for (const name of ['mknod', 'setattr', 'rename', 'unlink', 'rmdir', 'symlink']) syncDeferredBefore(nodes, name);
    const { mknod } = nodes;
    nodes.mknod = (...parameters) => {
      this.#grownFolders.add(NODEFS.realPath(parameters[0]));
      return mknod?.(...parameters);
    };
    streams.fsync = ({ nfd, path, node }: Stream) => {
      this.#syncDeferred();
      if (WAL_SEGMENT.test(path)) {
        this.walSegment = path;
        this.#deferredFd = nfd;
      } else {
        this.#syncNow(nfd, FS.isDir(node.mode));
        this.#syncGrownFolders();
      }
      return 0;
    };
  }

  /** Resolves once everything that Postgres believes to be on the disk is there. No query may run meanwhile. */
  async settle(): Promise<void> {
    const deferredFd = this.#deferredFd;
    this.#deferredFd = undefined;
    if (deferredFd !== undefined) await promisify(fsync)(deferredFd).catch((error) => this.#fail(error));
  }

  #syncDeferred(): void {
    const deferredFd = this.#deferredFd;
    this.#deferredFd = undefined;
    if (deferredFd !== undefined) this.#syncNow(deferredFd, false);
  }

  /** Postgres expects the sync of a new table's file to keep its name too, which not every file system does. */
  #syncGrownFolders(): void {
    for (const folder of this.#grownFolders) {
      if (process.platform === 'win32' || !existsSync(folder)) continue;
      const descriptor = openSync(folder, 'r');
      try {
        this.#syncNow(descriptor, true);
      } finally {
        closeSync(descriptor);
      }
    }
    this.#grownFolders.clear();
  }

  #syncNow(descriptor: number, isFolder: boolean): void {
    try {
      fsyncSync(descriptor);
    } catch (error) {
      if (!isFolder || !cannotSyncFolders(error)) this.#fail(error);
    }
  }

  /** Emscripten does not hand this kind of error to Postgres, so throwing it stops Postgres at once. */
  #fail(error: unknown): never {
    this.wasFull ||= isDiskFull(error);
    this.failure = error;
    throw error;
  }
}
