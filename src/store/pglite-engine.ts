import { existsSync } from 'node:fs';
import { PGlite, type PGliteOptions, type Results, types } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { diskFull, explainDiskFull } from '../base/disk.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { NewCluster } from './new-cluster.ts';
import { type FileSystemModule, PgliteDisk } from './pglite-disk.ts';

/** How PGlite signals an ordinary SQL error to its own loop. */
const SQL_ERROR_STATUS = 100;
const MAX_REASON_LENGTH = 300;

const START_PARAMETERS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
  // Emscripten's fdatasync does nothing, and its fallocate reserves no space.
  ...['fsync=on', 'wal_sync_method=fsync', 'file_extend_method=write_zeros'].flatMap((setting) => ['-c', setting]),
  // The usual 128 MB would be taken at once, and the system's cache holds the same pages.
  ...['-c', 'shared_buffers=16MB'],
];

interface Module extends FileSystemModule {
  FS: FileSystemModule['FS'] & { streams: unknown[]; close(stream: unknown): void };
  _PostgresMainLoopOnce(): void;
  stackRestore(pointer: number): unknown;
}

/** One run of Postgres on a folder, from its start until it is closed or crashes. */
export class PgliteEngine {
  readonly disk = new PgliteDisk();
  /** Set once Postgres has stopped by itself. Every query then throws this. */
  crash: AgentComputerError | undefined;
  #pglite: PGlite | undefined;
  #module: Module | undefined;
  #lastFatalError = '';

  static async open(folder: string, ifMissing: NewCluster = 'empty'): Promise<PgliteEngine> {
    const isNew = !existsSync(folder);
    if (isNew) await (await import('./new-cluster.ts')).unpackCluster(folder, ifMissing);
    const parsers = { [types.INT8]: (text: string) => text };
    const engine = new PgliteEngine();
    await engine.#start(folder, { extensions: { pg_trgm }, parsers, startParams: START_PARAMETERS });
    // `db status` would otherwise show the time of the build.
    if (isNew && ifMissing === 'migrated')
      await engine.query('update kysely_migration set "timestamp" = $1', [new Date().toISOString()]);
    return engine;
  }

  /** A commit is on the disk when this resolves. Run one query at a time. */
  async query(sql: string, parameters: readonly unknown[]): Promise<Results<unknown>> {
    if (this.crash || !this.#pglite) throw this.crash;
    this.disk.wasFull = false;
    try {
      return await this.#pglite.query(sql, [...parameters]).finally(() => this.disk.settle());
    } catch (error) {
      if (this.disk.failure) this.#stop(this.disk.failure);
      throw this.crash ?? explainDiskFull(error);
    }
  }

  async close(): Promise<void> {
    if (!this.crash) await keepingExitCode(async () => this.#pglite?.close());
    this.#closeFiles();
  }

  async #start(folder: string, options: PGliteOptions): Promise<this> {
    const attach = (module: Module): void => {
      this.#module = module;
      this.disk.attach(module);
    };
    const setup = async (_pglite: unknown, emscripten: { preRun?: unknown[] }) => ({
      emscriptenOpts: { ...emscripten, preRun: [...(emscripten.preRun ?? []), attach] },
    });
    const extensions = { ...options.extensions, disk: { name: 'disk', setup } };
    const onStderr = (line: string): boolean => {
      this.#lastFatalError = /(?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? this.#lastFatalError;
      return false;
    };
    try {
      this.#pglite = await keepingExitCode(() => PGlite.create(folder, { ...options, extensions, onStderr }));
      await this.disk.settle();
    } catch (error) {
      const crash = this.#stop(error);
      this.#closeFiles();
      throw crash;
    }
    if (this.#module) this.#endLoopOnCrash(this.#module);
    return this;
  }

  /**
   * PGlite's loop swallows whatever Postgres throws and calls it again, which after a panic goes on for ever. The loop
   * restores the stack before it looks at the error, so throwing from `stackRestore` is the only way to leave it.
   */
  #endLoopOnCrash(module: Module): void {
    const { _PostgresMainLoopOnce: runOnce, stackRestore } = module;
    module._PostgresMainLoopOnce = () => {
      if (this.crash) throw this.crash;
      const { exitCode } = process;
      try {
        runOnce();
      } catch (error) {
        process.exitCode = exitCode;
        if ((error as { status?: number }).status !== SQL_ERROR_STATUS) this.#stop(error);
        throw error;
      }
    };
    module.stackRestore = (pointer) => {
      if (this.crash) throw this.crash;
      return stackRestore(pointer);
    };
  }

  #stop(cause: unknown): AgentComputerError {
    const reason = (this.#lastFatalError || String((cause as Error).message)).slice(0, MAX_REASON_LENGTH);
    const message = `The built-in database has stopped: ${reason}.`;
    this.crash ??= this.disk.wasFull
      ? diskFull(cause)
      : new AgentComputerError('storage_unavailable', message, { retryAfterS: 5, cause });
    return this.crash;
  }

  /** A Postgres that has crashed must write nothing more, so its files are closed from outside. */
  #closeFiles(): void {
    const files = this.#module?.FS;
    for (const stream of files?.streams ?? []) {
      try {
        if (stream) files?.close(stream);
      } catch (error) {
        ignoreError('closing a file of a stopped database')(error);
      }
    }
    this.#module = undefined;
    this.#pglite = undefined;
    this.crash ??= new AgentComputerError('shutting_down', 'The database is closed.');
  }
}

/** Emscripten sets the process's exit code to that of Postgres, so this restores it. */
async function keepingExitCode<Value>(work: () => Promise<Value>): Promise<Value> {
  const { exitCode } = process;
  try {
    return await work();
  } finally {
    process.exitCode = exitCode;
  }
}
