import { AgentComputerError } from '../base/errors.ts';
import { parseSettings, type ServerOptions } from '../server/config/settings.ts';
import { withDatabase } from '../server/config/storage.ts';
import { migrateDown, migrateUp, migrationStatus, tablesLostByUndo } from '../store/migrator.ts';

export function databaseStatus(options: ServerOptions): ReturnType<typeof migrationStatus> {
  return withDatabase(parseSettings(options), migrationStatus);
}

export function migrateDatabase(options: ServerOptions): Promise<string[]> {
  return withDatabase(parseSettings(options), migrateUp);
}

/** Refuses to delete rows, which may be wallets or receipts, unless told to. */
export function undoMigration(options: ServerOptions, mayDeleteRows: boolean): Promise<string[]> {
  return withDatabase(parseSettings(options), async (db) => {
    const lost = mayDeleteRows ? [] : await tablesLostByUndo(db);
    if (lost.length === 0) return migrateDown(db);
    const message = `This would delete the rows of ${lost.join(', ')}. Back up first, then add --yes.`;
    throw new AgentComputerError('conflict', message);
  });
}
