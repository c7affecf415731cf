import * as backups from '../ops/backup.ts';
import { databaseStatus, migrateDatabase, undoMigration } from '../ops/database-commands.ts';
import type { Invocation } from './program.ts';
import { print, printJson, say } from './terminal.ts';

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

const WITHOUT_KEY =
  'THE MASTER KEY IS NOT IN THIS BACKUP, and it cannot be restored without it. Keep a copy of ' +
  "AGENT_COMPUTER_MASTER_KEY, or of the data folder's master.key, somewhere else.";
const WITH_KEY = 'THE MASTER KEY IS IN THIS BACKUP. Whoever reads it can spend from the wallets and sign receipts.';

function describeContents({ tables, objects }: backups.Manifest): string {
  const rows = tables.reduce((sum, table) => sum + table.rows, 0);
  return `${rows} rows of ${tables.length} tables, and ${objects.count} stored objects`;
}

export async function backup({ args: [folder = ''], options, settings }: Invocation): Promise<number> {
  const manifest = await backups.backUp(settings, folder, {
    withMasterKey: options.withMasterKey === true,
    allowMissingFiles: options.allowMissingFiles === true,
  });
  print(`Backed up ${describeContents(manifest)}, to ${folder}.`);
  say(manifest.masterKey ? WITH_KEY : WITHOUT_KEY);
  return 0;
}

export async function restore({ args: [folder = ''], settings }: Invocation): Promise<number> {
  const { manifest, migrated, leftOut } = await backups.restore(settings, folder);
  print(`Restored ${describeContents(manifest)}, as of ${manifest.createdAt}.`);
  if (migrated.length > 0) print(`Applied ${migrated.join(', ')}.`);
  if (leftOut.length > 0) say(`Left out, because they are not Agent Computer's tables: ${leftOut.join(', ')}.`);
  say('The books know of no payment after that time. Start the server, then run "agent-computer ledger check".');
  return 0;
}
