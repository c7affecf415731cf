import { sql } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import { damaged, type Manifest, readLines, tooNew, writePart } from './backup-folder.ts';
import {
  listTables,
  prepareToCopy,
  readRows,
  readSequences,
  type TableShape,
  withoutForeignKeys,
  writeRows,
  writeSequences,
} from './backup-rows.ts';
import type { Database } from './database.ts';
import { inManualTransaction } from './manual-transaction.ts';
import { migrateWithin, migrationStatus } from './migrator.ts';

type Snapshot = Pick<Manifest, 'createdAt' | 'migrations' | 'tables' | 'sequences'>;
type SavedTable = Manifest['tables'][number];

export function noDatabase(): AgentComputerError {
  return new AgentComputerError(
    'invalid_setting',
    'There is nothing to back up: check --data-dir or the Postgres URL.',
  );
}

/** Writes every table as it was at one moment. Servers may go on writing meanwhile. */
export function saveTables(db: Database, folder: string): Promise<Snapshot> {
  const snapshot = db.transaction().setIsolationLevel('repeatable read').setAccessMode('read only');
  return snapshot.execute(async (transaction) => {
    const createdAt = new Date().toISOString();
    await prepareToCopy(transaction);
    if (!(await migrationStatus(transaction)).some(({ appliedAt }) => appliedAt)) throw noDatabase();
    // The names come from the table itself, which also lists any migrations of a newer version.
    const applied = await sql<{ name: string }>`select name from kysely_migration order by name`.execute(transaction);
    const shapes = await listTables(transaction);
    // The lock makes a migration that begins now wait, because a snapshot does not protect against one.
    await sql`lock ${sql.join(shapes.map(({ name }) => sql.id(name)))} in access share mode`.execute(
      transaction.withoutPlugins(),
    );
    const tables: SavedTable[] = [];
    for (const shape of shapes) tables.push(await saveTable(transaction, folder, shape));
    const migrations = applied.rows.map(({ name }) => name);
    return { createdAt, migrations, tables, sequences: await readSequences(transaction) };
  });
}

async function saveTable(transaction: Database, folder: string, shape: TableShape): Promise<SavedTable> {
  let rows = 0;
  async function* text(): AsyncIterable<string> {
    for await (const lines of readRows(transaction, shape)) {
      rows += lines.length;
      yield `${lines.join('\n')}\n`;
    }
  }
  const part = await writePart(folder, `tables/${encodeURIComponent(shape.name)}.jsonl`, text());
  return { name: shape.name, columns: shape.columns.map(({ name }) => name), rows, ...part };
}

export interface Loaded {
  migrated: string[];
  /** The backup's tables that were not restored, because no migration of ours creates them. */
  leftOut: string[];
}

/**
 * Builds the schema that the backup had, fills it, and migrates it up. Nothing is kept unless `beforeCommit` succeeds
 * too.
 */
export function restoreTables(
  db: Database,
  folder: string,
  manifest: Manifest,
  beforeCommit: (transaction: Database) => Promise<void>,
): Promise<Loaded> {
  return inManualTransaction(db, async (transaction) => {
    const loaded = await loadTables(transaction, folder, manifest);
    await beforeCommit(transaction);
    return loaded;
  });
}

async function loadTables(transaction: Database, folder: string, manifest: Manifest): Promise<Loaded> {
  await prepareToCopy(transaction);
  const known = await migrationStatus(transaction);
  const unknown = manifest.migrations.find((name, index) => name !== known[index]?.name);
  if (unknown) throw tooNew(`${manifest.version}, with the migration ${unknown}`);
  const [existing] = await listTables(transaction);
  if (existing) {
    const message =
      `This database is not empty: it has the table "${existing.name}". ` +
      'Restore into a new data folder or a new Postgres database, before any server has started on it.';
    throw new AgentComputerError('conflict', message);
  }

  await migrateWithin(transaction, manifest.migrations.at(-1));
  const shapes = await listTables(transaction);
  await withoutForeignKeys(transaction, async () => {
    for (const shape of shapes) await loadTable(transaction, folder, shape, manifest);
  });
  await writeSequences(transaction, manifest.sequences);
  const migrated = await migrateWithin(transaction);
  // Without statistics the first queries would scan whole tables.
  for (const { name } of await listTables(transaction)) await sql`analyze ${sql.id(name)}`.execute(transaction);
  const names = manifest.tables.map(({ name }) => name);
  return { migrated, leftOut: names.filter((name) => !shapes.some((shape) => shape.name === name)) };
}

async function loadTable(transaction: Database, folder: string, shape: TableShape, manifest: Manifest): Promise<void> {
  const { name } = shape;
  const saved = manifest.tables.find((table) => table.name === name);
  if (!saved) throw damaged(`it lacks the table ${name}`);
  const columns = saved.columns.flatMap((wanted) => shape.columns.filter((column) => column.name === wanted));
  if (columns.length !== saved.columns.length || columns.length !== shape.columns.length) {
    throw damaged(`the columns of ${name} are not those that its migrations make`);
  }
  const rows = await writeRows(transaction, { name, columns }, readLines(folder, saved));
  if (rows !== saved.rows) throw damaged(`${saved.path} has ${rows} rows, not ${saved.rows}`);
}
