import { openCommerce } from '../commerce/index.ts';
import type { LedgerQuery, LedgerReport } from '../protocol/money.ts';
import { planMoney } from '../server/config/money.ts';
import { invalidSetting } from '../server/config/setting.ts';
import type { Settings } from '../server/config/settings.ts';
import { openSealer, withDatabase } from '../server/config/storage.ts';
import type { Database } from '../store/database.ts';
import { migrationStatus } from '../store/migrator.ts';

const NO_LEDGER =
  'This database has no ledger, or an old one: check --data-dir or the Postgres URL, or run "db migrate".';

/** Reconciles the books with the chains, with no server running. */
export async function checkLedgerOffline(settings: Settings, query: LedgerQuery): Promise<LedgerReport> {
  const { dataDir, minuteMs } = settings;
  const { chains } = planMoney(settings);
  async function check(db: Database): Promise<LedgerReport> {
    if ((await migrationStatus(db)).some(({ appliedAt }) => !appliedAt)) throw invalidSetting(NO_LEDGER);
    const commerce = await openCommerce({ db, sealer: await openSealer(settings), dataDir, minuteMs, chains });
    return commerce.checkLedger(query).finally(commerce.close);
  }
  return withDatabase(settings, check, { usesLocalChains: chains.kind === 'local' });
}
