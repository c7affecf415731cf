import { type MigrationResultSet, Migrator, sql } from 'kysely';
import { AgentComputerError, hasCode, messageOf } from '../base/errors.ts';
import { listTables } from './backup-rows.ts';
import type { Database } from './database.ts';
import { lockName } from './locks.ts';
import { inManualTransaction } from './manual-transaction.ts';
import { MIGRATIONS } from './migration-list.ts';

const MIGRATOR_TABLES = ['kysely_migration', 'kysely_migration_lock'];

function createMigrator(db: Database): Migrator {
  return new Migrator({ db, disableTransactions: true, provider: { getMigrations: async () => MIGRATIONS } });
}

function requireApplied({ error, results = [] }: MigrationResultSet): string[] {
  if (!error) return results.map((result) => result.migrationName);
  if (hasCode(error, 'storage_unavailable')) throw error;
  const message = messageOf(error).startsWith('corrupted migrations')
    ? 'This database was written by a newer version: upgrade Agent Computer, or undo its migrations with that version.'
    : `A migration failed, and the database is unchanged: ${messageOf(error)}`;
  throw new AgentComputerError('invalid_setting', message, { cause: error });
}

/**
 * Lists tables and views, except those of Postgres and its extensions. If the current schema is not `public`, the
 * operator chose it on purpose, so only that one is listed.
 */
async function listRelations(db: Database): Promise<{ name: string; isHere: boolean }[]> {
  const { rows } = await sql<{ name: string; isHere: boolean }>`
    select relname::text as name, nspname = current_schema() as is_here
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^(pg_|information_schema$)'
      and (nspname = current_schema() or coalesce(current_schema(), 'public') = 'public')
      and not exists (select from pg_depend where objid = pg_class.oid and deptype = 'e')
    order by relname like 'kysely%', relname`.execute(db);
  return rows;
}

/**
 * Refuses another program's database, and otherwise returns the migrations that it has had. Call this before the
 * migrator, which starts by creating its own two tables.
 */
async function refuseForeign(db: Database): Promise<string[]> {
  const relations = await listRelations(db);
  const hasHistory = relations.some(({ name, isHere }) => isHere && name === 'kysely_migration');
  // Another program may use the same migrator, so the names of the migrations decide.
  const applied = hasHistory ? (await sql<{ name: string }>`select name from kysely_migration`.execute(db)).rows : [];
  if (applied.some(({ name }) => name === Object.keys(MIGRATIONS)[0])) return applied.map(({ name }) => name);
  const foreign = relations.find(
    ({ name, isHere }) => applied.length > 0 || !(isHere && MIGRATOR_TABLES.includes(name)),
  );
  if (!foreign) return [];
  const message =
    `This database has the table "${foreign.name}" and none of Agent Computer's, so it was left untouched. ` +
    'Name an empty database in AGENT_COMPUTER_DATABASE_URL, or unset that and DATABASE_URL to use the built-in one.';
  throw new AgentComputerError('invalid_setting', message);
}

export async function migrationStatus(db: Database): Promise<{ name: string; appliedAt: Date | null }[]> {
  const migrations = await createMigrator(db).getMigrations();
  return migrations.map(({ name, executedAt }) => ({ name, appliedAt: executedAt ?? null }));
}

export async function migrateUp(db: Database): Promise<string[]> {
  const applied = await refuseForeign(db);
  // The migrator reads the whole catalogue before it finds nothing to do, which would slow every start.
  if (applied.toSorted().join() === Object.keys(MIGRATIONS).join()) return [];
  return inManualTransaction(db, (transaction) => migrateWithin(transaction));
}

/** Like `migrateUp`, or only as far as `name`, on a connection whose transaction the caller has begun. */
export function migrateWithin(transaction: Database, name?: string): Promise<string[]> {
  return migrate(transaction, (migrator) => (name ? migrator.migrateTo(name) : migrator.migrateToLatest()));
}

export function migrateDown(db: Database): Promise<string[]> {
  return inManualTransaction(db, (transaction) => migrate(transaction, (migrator) => migrator.migrateDown()));
}

/** The lock comes first, so that two nodes that start on an empty database do not both create the migrator's tables. */
async function migrate(
  transaction: Database,
  run: (migrator: Migrator) => Promise<MigrationResultSet>,
): Promise<string[]> {
  await lockName(transaction, 'migrations');
  await refuseForeign(transaction);
  return requireApplied(await run(createMigrator(transaction)));
}

/** Finds the tables whose rows `migrateDown` would delete, with a trial that is rolled back. */
export async function tablesLostByUndo(db: Database): Promise<string[]> {
  await refuseForeign(db);
  const newest = (await migrationStatus(db)).findLast((migration) => migration.appliedAt);
  const trial = await db.startTransaction().execute();
  try {
    const before = await tablesWithRows(trial);
    await MIGRATIONS[newest?.name ?? '']?.down?.(trial);
    const after = await tablesWithRows(trial);
    return before.filter((table) => !after.includes(table));
  } finally {
    await trial.rollback().execute();
  }
}

async function tablesWithRows(db: Database): Promise<string[]> {
  const names: string[] = [];
  for (const { name } of await listTables(db)) {
    if ((await sql`select 1 from ${sql.table(name)} limit 1`.execute(db)).rows.length > 0) names.push(name);
  }
  return names;
}
