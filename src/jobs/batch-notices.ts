import { counted } from '../base/text.ts';
import type { RowBatch } from '../protocol/row-batch.ts';
import type { HireDependencies } from '../sessions/hire.ts';
import { queueAccountNotice } from '../sessions/notices/queue.ts';
import { describeBatch } from './batches/describe.ts';
import { selectBatches } from './batches/records.ts';

/** An ending that no server was up to report for this long is no news any more. */
const NEWS_MS = 7 * 86_400_000;
const AT_ONCE = 20;

export function describeRows({ total, counts: { succeeded, failed, unknown, waiting } }: RowBatch): string {
  const others = Object.entries({ failed, unknown, 'not run': waiting }).filter(([, count]) => count > 0);
  const parts = others.map(([state, count]) => `, ${count} ${state}`);
  return `${succeeded} of ${counted(total, 'row')} succeeded${parts.join('')}.`;
}

/** Tells each account's channels of the batches that have ended, once for each ending. */
export async function reportEndedBatches(deps: HireDependencies): Promise<void> {
  const { db, clock } = deps;
  const unreported = selectBatches(db)
    .where('endedAt', '>', new Date(clock.now() - NEWS_MS))
    .where(({ not, exists, selectFrom }) => {
      const reports = selectFrom('batchReports as report').select('report.batchId');
      return not(
        exists(reports.whereRef('report.batchId', '=', 'id').whereRef('report.endedAt', '=', 'batches.endedAt')),
      );
    });
  for (const record of await unreported.limit(AT_ONCE).execute()) {
    const batch = await describeBatch(deps, record);
    const { id: batchId, name, outcome, counts, stopReason, minutesBilled, spentUsd, testMoney } = batch;
    const { endedAt, accountId } = record;
    if (!endedAt || !outcome) continue;
    const run = await db.selectFrom('jobRuns').select('id').where('batchId', '=', batchId).executeTakeFirst();
    const reason = `${describeRows(batch)} ${stopReason?.message ?? ''}`.trim();
    const data = { batchId, name, runId: run?.id ?? null, outcome, reason, counts, minutesBilled, spentUsd, testMoney };
    await db.transaction().execute(async (transaction) => {
      const report = transaction.insertInto('batchReports').values({ batchId, endedAt });
      const { numInsertedOrUpdatedRows } = await report
        .onConflict((conflict) => conflict.doNothing())
        .executeTakeFirst();
      if (!numInsertedOrUpdatedRows) return;
      // A person hears of a job's batch through its run.
      await queueAccountNotice(transaction, accountId, { type: 'batch.ended', data }, { skipsMail: run !== undefined });
    });
  }
}
