import { AgentComputerError } from '../base/errors.ts';
import * as backups from '../ops/backup.ts';
import { withDatabase } from '../server/config/storage.ts';
import type { Manifest } from '../store/backup-folder.ts';
import { migrateDown, migrateUp, migrationStatus, tablesLostByUndo } from '../store/migrator.ts';
import type { Invocation } from './invocation.ts';
import { formatTable, print, say } from './terminal.ts';

export async function status({ readSettings, answer }: Invocation): Promise<void> {
  const migrations = await withDatabase(readSettings(), migrationStatus);
  const rows = migrations.map(({ name, appliedAt }) => [
    name,
    appliedAt ? `applied ${appliedAt.toISOString()}` : 'pending',
  ]);
  answer({ migrations }, formatTable(rows));
}

export async function migrate({ readSettings }: Invocation): Promise<void> {
  const applied = await withDatabase(readSettings(), migrateUp);
  print(applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.');
}

/** Refuses to delete rows without `--yes`, because they may be wallets or receipts. */
export async function down({ switches, readSettings }: Invocation): Promise<void> {
  const undone = await withDatabase(readSettings(), async (db) => {
    const lost = switches.yes ? [] : await tablesLostByUndo(db);
    if (lost.length === 0) return migrateDown(db);
    const message = `This would delete the rows of ${lost.join(', ')}. Back up first, then add --yes.`;
    throw new AgentComputerError('conflict', message);
  });
  print(undone.length > 0 ? `Undid ${undone.join(', ')}.` : 'No migration is applied.');
}

const WITHOUT_KEY =
  'THE MASTER KEY IS NOT IN THIS BACKUP, and it cannot be restored without it. Keep a copy of ' +
  "AGENT_COMPUTER_MASTER_KEY, or of the data folder's master.key, somewhere else.";
const WITH_KEY = 'THE MASTER KEY IS IN THIS BACKUP. Whoever reads it can spend from the wallets and sign receipts.';

function describeContents({ tables, objects }: Manifest): string {
  const rows = tables.reduce((sum, table) => sum + table.rows, 0);
  return `${rows} rows of ${tables.length} tables, and ${objects.count} stored objects`;
}

export async function backup({ args: [folder = ''], switches, readSettings }: Invocation): Promise<void> {
  const { manifest, missing } = await backups.backUp(readSettings(), folder, switches);
  print(`Backed up ${describeContents(manifest)}, to ${folder}.`);
  for (const line of missing) say(`Not in this backup: ${line}.`);
  say(manifest.masterKey ? WITH_KEY : WITHOUT_KEY);
}

export async function restore({ args: [folder = ''], readSettings }: Invocation): Promise<void> {
  const { manifest, migrated, leftOut } = await backups.restore(readSettings(), folder);
  print(`Restored ${describeContents(manifest)}, as of ${manifest.createdAt}.`);
  if (migrated.length > 0) print(`Applied ${migrated.join(', ')}.`);
  if (leftOut.length > 0) say(`Left out, because they are not Agent Computer's tables: ${leftOut.join(', ')}.`);
  say('The books know of no payment after that time. Start the server, then run "agent-computer ledger check".');
}
