import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { PGlite, types } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import type { PostgresPool, PostgresPoolClient } from 'kysely';

/** Lends PGlite's one connection to one borrower at a time, and makes its answers look like those of `pg`. */
export async function openPglitePool(folder: string): Promise<PostgresPool> {
  if (!existsSync(folder)) await createCluster(folder);
  const pglite = await PGlite.create(folder, {
    extensions: { pg_trgm },
    parsers: { [types.INT8]: (text: string) => text },
  });
  let lastLoan = Promise.resolve();

  async function query(sql: string, parameters: readonly unknown[]): Promise<unknown> {
    const { rows, affectedRows = 0 } = await pglite.query(sql, [...parameters]);
    // Kysely reports a row count only for writes, and a read affects no rows.
    return { rows, rowCount: affectedRows, command: 'UPDATE' };
  }

  async function connect(): Promise<PostgresPoolClient> {
    const previous = lastLoan;
    let release = (): void => {};
    lastLoan = new Promise((resolve) => {
      release = resolve;
    });
    await previous;
    return { query: query as PostgresPoolClient['query'], release };
  }

  return { connect, end: () => connect().then((loan) => pglite.close().finally(loan.release)) };
}

/** Made aside and then renamed, because a first start that is interrupted leaves a cluster that never opens. */
async function createCluster(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  await rename(draft, folder);
}
