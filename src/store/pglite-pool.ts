import type { PostgresPool, PostgresPoolClient } from 'kysely';
import { ignoreError } from '../base/ignored-errors.ts';
import { Mutex } from '../base/mutex.ts';
import { hasFreeSpace } from './disk-space.ts';
import type { NewCluster } from './new-cluster.ts';
import { PgliteEngine } from './pglite-engine.ts';

/** A start holds the main thread for about a second, so one that fails is not repeated at once. */
const RESTART_PAUSE_MS = 5000;

/**
 * Lends PGlite's one connection to one borrower at a time, and makes its answers look like those of `pg`. Between loans
 * it does what Postgres's other processes would: it makes checkpoints, and starts Postgres again after a crash.
 */
export async function openPglitePool(folder: string, ifMissing?: NewCluster): Promise<PostgresPool> {
  let engine = await PgliteEngine.open(folder, ifMissing);
  const mutex = new Mutex();
  let failedStart: { at: number; error: unknown } | undefined;
  let checkpointedSegment: string | undefined;
  let isEnded = false;

  async function restart(): Promise<void> {
    if (failedStart && Date.now() - failedStart.at < RESTART_PAUSE_MS) throw failedStart.error;
    if (isEnded || !(await hasFreeSpace(folder))) throw engine.crash;
    await engine.close();
    engine = await PgliteEngine.open(folder).catch((error) => {
      failedStart = { at: Date.now(), error };
      throw error;
    });
  }

  /**
   * A checkpoint in each new segment of the log turns the previous one into a spare. The log then needs no more disk
   * space as it goes on, a checkpoint has little to write, and recovery has little to replay.
   */
  async function checkpointIfDue(): Promise<void> {
    const { walSegment } = engine.disk;
    const isDue = checkpointedSegment !== undefined && walSegment !== checkpointedSegment;
    checkpointedSegment = walSegment;
    if (!isDue) return;
    // The checkpoint blocks the process, so the borrower is answered first.
    await new Promise(setImmediate);
    await engine.query('checkpoint', []);
  }

  async function query(sql: string, parameters: readonly unknown[]): Promise<unknown> {
    const { rows, affectedRows = 0 } = await engine.query(sql, parameters);
    // Kysely reports a row count only for writes, and a read affects no rows.
    return { rows, rowCount: affectedRows, command: 'UPDATE' };
  }

  async function connect(): Promise<PostgresPoolClient> {
    const release = await mutex.acquire();
    try {
      if (engine.crash) await restart();
    } catch (error) {
      release();
      throw error;
    }
    // A checkpoint that fails loses nothing, and the next segment brings another.
    return {
      query: query as PostgresPoolClient['query'],
      release: () => checkpointIfDue().catch(ignoreError('making a checkpoint')).then(release),
    };
  }

  async function end(): Promise<void> {
    isEnded = true;
    await engine.close();
  }

  return { connect, end: () => mutex.run(end) };
}
