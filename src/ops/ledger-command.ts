import { AgentComputerError } from '../base/errors.ts';
import { openCommerce } from '../commerce/index.ts';
import type { LedgerReport } from '../protocol/money.ts';
import { planMoney } from '../server/config/money.ts';
import { parseSettings, type ServerOptions } from '../server/config/settings.ts';
import { databaseLocation, openSealer, withDatabase } from '../server/config/storage.ts';
import { lockFolder } from '../store/folder-lock.ts';
import { migrationStatus } from '../store/migrator.ts';

/** Reconciles the books with the chains, with no server running. */
export async function checkLedgerOffline(options: ServerOptions): Promise<LedgerReport> {
  const settings = parseSettings(options);
  const { dataDir, minuteMs } = settings;
  const { chains } = planMoney(settings);
  // The local chains live in the data folder, wherever the database is.
  const needsLock = chains.kind === 'local' && databaseLocation(settings).kind === 'postgres';
  const unlock = needsLock ? await lockFolder(dataDir) : undefined;
  try {
    return await withDatabase(settings, async (db) => {
      if ((await migrationStatus(db)).some(({ appliedAt }) => !appliedAt)) {
        const message =
          'This database has no ledger, or an old one: check --data-dir and DATABASE_URL, or run "db migrate".';
        throw new AgentComputerError('invalid_setting', message);
      }
      const commerce = await openCommerce({ db, sealer: await openSealer(settings), dataDir, minuteMs, chains });
      return commerce.checkLedger().finally(commerce.close);
    });
  } finally {
    await unlock?.();
  }
}
