import { type MigrationResultSet, Migrator, sql } from 'kysely';
import { AgentComputerError, messageOf } from '../protocol/errors.ts';
import type { Database } from './database.ts';
import { MIGRATIONS } from './migration-list.ts';

function migratorOf(db: Database, disableTransactions = false): Migrator {
  return new Migrator({ db, disableTransactions, provider: { getMigrations: async () => MIGRATIONS } });
}

function namesOf({ error, results = [] }: MigrationResultSet): string[] {
  if (!error) return results.map((result) => result.migrationName);
  const message = messageOf(error).startsWith('corrupted migrations')
    ? 'This database was written by a newer version: upgrade Agent Computer, or undo its migrations with that version.'
    : `A migration failed, and the database is unchanged: ${messageOf(error)}`;
  throw new AgentComputerError('invalid_setting', message, { cause: error });
}

export async function migrationStatus(db: Database): Promise<{ name: string; appliedAt: Date | null }[]> {
  const migrations = await migratorOf(db).getMigrations();
  return migrations.map(({ name, executedAt }) => ({ name, appliedAt: executedAt ?? null }));
}

/** Applies what is missing, and returns the names. */
export async function migrateUp(db: Database): Promise<string[]> {
  return namesOf(await migratorOf(db).migrateToLatest());
}

/** Like `migrateUp`, or only as far as `name`, on a connection whose transaction the caller has begun. */
export async function migrateWithin(connection: Database, name?: string): Promise<string[]> {
  const migrator = migratorOf(connection, true);
  return namesOf(await (name ? migrator.migrateTo(name) : migrator.migrateToLatest()));
}

/** Undoes the newest migration, and returns its name. */
export async function migrateDown(db: Database): Promise<string[]> {
  return namesOf(await migratorOf(db).migrateDown());
}

/** The tables whose rows `migrateDown` would delete, found by a trial that is rolled back. */
export async function tablesLostByUndo(db: Database): Promise<string[]> {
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
  const { rows: tables } = await sql<{ name: string }>`
    select tablename as name from pg_tables where schemaname = current_schema() and tablename not like 'kysely%'
  `.execute(db);
  const names: string[] = [];
  for (const { name } of tables) {
    if ((await sql`select 1 from ${sql.table(name)} limit 1`.execute(db)).rows.length > 0) names.push(name);
  }
  return names;
}
