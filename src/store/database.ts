import {
  CamelCasePlugin,
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  PostgresDialect,
  type PostgresPool,
} from 'kysely';
import { AgentComputerError, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { AbuseTables } from './tables/abuse.ts';
import type { BatchTables } from './tables/batches.ts';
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
export async function openDatabase(location: DatabaseLocation): Promise<Database> {
  const pool =
    location.kind === 'postgres'
      ? await openPostgres(location)
      : await (await import('./pglite-pool.ts')).openPglitePool(location.folder);
  const database = new Kysely<Tables>({
    dialect: new PostgresDialect({ pool, ...(location.kind === 'postgres' && { onCreateConnection }) }),
    plugins: [new CamelCasePlugin({ maintainNestedObjectKeys: true })],
  });
  // Kysely closes a pool only once it has used it.
  await database.connection().execute(async () => {});
  return database;
}

/** A node that is cut off in the middle of a transaction would otherwise hold its rows until TCP gives up. */
async function onCreateConnection(connection: DatabaseConnection): Promise<void> {
  await connection.executeQuery(CompiledQuery.raw("set idle_in_transaction_session_timeout = '20s'"));
}

async function openPostgres({ url, variable }: { url: string; variable: string }): Promise<PostgresPool> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({ connectionString: url, max: 10, connectionTimeoutMillis: 10_000, keepAlive: true });
  // A broken connection is replaced on its next use. Without these listeners its error would end the process.
  pool.on('error', ignoreError('talking to Postgres'));
  pool.on('connect', (client) => client.on('error', ignoreError('talking to Postgres')));
  try {
    await pool.query('select 1');
  } catch (cause) {
    await pool.end();
    const reason = messageOf(cause) || 'connection refused';
    const message = `Cannot reach Postgres (${reason}): check ${variable}. One process can do without it.`;
    throw new AgentComputerError('invalid_setting', message, { cause });
  }
  const unavailable = (cause: unknown): never => {
    const message = "The server's database does not answer. Try again shortly.";
    throw new AgentComputerError('storage_unavailable', message, { retryAfterS: 5, cause });
  };
  return { connect: () => pool.connect().catch(unavailable), end: () => pool.end() };
}

export function isUniqueViolation(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === '23505';
}
