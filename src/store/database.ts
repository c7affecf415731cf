import { CamelCasePlugin, Kysely } from 'kysely';
import { PoolerSafeDialect } from './dialect.ts';
import type { NewCluster } from './new-cluster.ts';
import type { AbuseTables } from './tables/abuse.ts';
import type { BatchTables } from './tables/batches.ts';
import type { ChainTables } from './tables/chains.ts';
import type { ChannelTables } from './tables/channels.ts';
import type { DashboardTables } from './tables/dashboard.ts';
import type { IdentityTables } from './tables/identity.ts';
import type { JobTables } from './tables/jobs.ts';
import type { KnowledgeTables } from './tables/knowledge.ts';
import type { LedgerTables } from './tables/ledger.ts';
import type { NodeTables } from './tables/nodes.ts';
import type { ProvenanceTables } from './tables/provenance.ts';
import type { RoomTables } from './tables/rooms.ts';
import type { SessionTables } from './tables/sessions.ts';

export type Tables = IdentityTables &
  SessionTables &
  ChannelTables &
  JobTables &
  ProvenanceTables &
  LedgerTables &
  ChainTables &
  DashboardTables &
  KnowledgeTables &
  NodeTables &
  RoomTables &
  BatchTables &
  AbuseTables;

/** Inside a transaction use only its own handle: PGlite has one connection, and the outer handle would wait for ever. */
export type Database = Kysely<Tables>;

/** `variable` is the one that held the URL, which an error names. */
export type DatabaseLocation = { kind: 'postgres'; url: string; variable: string } | { kind: 'pglite'; folder: string };

/** Close it with `destroy()`. A PGlite folder must be locked first: see `lockFolder`. */
export async function openDatabase(location: DatabaseLocation, ifMissing?: NewCluster): Promise<Database> {
  const pool =
    location.kind === 'postgres'
      ? await (await import('./postgres-pool.ts')).openPostgresPool(location.url, location.variable)
      : await (await import('./pglite-pool.ts')).openPglitePool(location.folder, ifMissing);
  const database = new Kysely<Tables>({
    dialect: new PoolerSafeDialect(pool, { isRemote: location.kind === 'postgres' }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
  // Kysely closes a pool only once it has used it.
  await database.connection().execute(async () => {});
  return database;
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === '23505';
}
