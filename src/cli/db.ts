import { databaseStatus, migrateDatabase, undoMigration } from '../server/database-commands.ts';
import type { Invocation } from './program.ts';
import { print, printJson } from './terminal.ts';

export async function status({ options, settings }: Invocation): Promise<number> {
  const migrations = await databaseStatus(settings);
  const lines = migrations.map(
    ({ name, appliedAt }) => `${name.padEnd(24)}${appliedAt ? `applied ${appliedAt.toISOString()}` : 'pending'}`,
  );
  if (options.json) printJson({ migrations });
  else print(lines.join('\n'));
  return 0;
}

export async function migrate({ settings }: Invocation): Promise<number> {
  const applied = await migrateDatabase(settings);
  print(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
  return 0;
}

export async function down({ options, settings }: Invocation): Promise<number> {
  const undone = await undoMigration(settings, options.yes === true);
  print(undone.length > 0 ? `Undid ${undone.join(', ')}.` : 'No migration is applied.');
  return 0;
}
