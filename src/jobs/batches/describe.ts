import { toDecimal } from '../../base/amounts.ts';
import { type BatchRow, type RowBatch, RowState } from '../../protocol/row-batch.ts';
import type { HireDependencies } from '../../sessions/hire.ts';
import { type BatchRecord, readColumns, unseal } from './records.ts';
import type { RowResult } from './row-states.ts';
import { listEntries, sumUsd } from './spending.ts';

type Deps = Pick<HireDependencies, 'billing' | 'db' | 'sealer' | 'sessions'>;

const ERASED = 'Its session was erased.';
const CUT_OFF = 'The server stopped, or was backed up, before this row was confirmed. Look for it in the app.';

export async function describeBatch(deps: Deps, record: BatchRecord): Promise<RowBatch> {
  const { db, billing, sessions } = deps;
  const { id, name, status, stopReason, parallel, maxSpendUsd, createdAt, endedAt } = record;
  const groups = await db
    .selectFrom('batchRows')
    .select(({ fn }) => ['state', fn.countAll<string>().as('count')])
    .where('batchId', '=', id)
    .groupBy('state')
    .execute();
  const countOf = (state: RowState): number => Number(groups.find((group) => group.state === state)?.count ?? 0);
  const counts = Object.fromEntries(RowState.options.map((state) => [state, countOf(state)])) as RowBatch['counts'];
  const total = groups.reduce((sum, { count }) => sum + Number(count), 0);
  const entries = await listEntries(db, [id]);
  const sessionIds = entries.map(({ sessionId }) => sessionId);
  const totals = await billing.totals(sessionIds);
  const billed = entries.map((entry) => ({ ...entry, minutes: totals.get(entry.sessionId)?.minutesBilled ?? 0 }));
  const openIds = endedAt ? [] : entries.filter(({ isSettled }) => !isSettled).map(({ sessionId }) => sessionId);
  const states = [...(await sessions.readStates(openIds))];
  const outcome = counts.succeeded === total ? 'succeeded' : stopReason?.code === 'stopped' ? 'stopped' : 'failed';
  return {
    id,
    name,
    status,
    outcome: endedAt && outcome,
    stopReason,
    total,
    counts,
    columns: readColumns(deps, record),
    parallel,
    maxSpendUsd,
    spentUsd: toDecimal(sumUsd(billed)),
    minutesBilled: billed.reduce((sum, { minutes }) => sum + minutes, 0),
    testMoney: billing.testMoney,
    sessionIds,
    needsHuman: states.flatMap(([sessionId, { needsHuman }]) =>
      needsHuman ? [{ sessionId, reason: needsHuman.reason }] : [],
    ),
    createdAt: createdAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}

/** Lists the rows that follow the line `after`. */
export async function listRows(
  deps: Pick<Deps, 'db' | 'sealer'>,
  batchId: string,
  { after, limit, state }: { after: number; limit: number; state?: RowState | undefined },
): Promise<BatchRow[]> {
  const rows = await deps.db
    .selectFrom('batchRows')
    .leftJoin('sessions', 'sessions.id', 'sessionId')
    .selectAll('batchRows')
    .select('sessions.erasedAt')
    .where((row) => row.and({ batchId, state }))
    .where('line', '>', after)
    .orderBy('line')
    .limit(limit)
    .execute();
  return rows.map(({ line, sealedCells, state, attempts, sealedResult, erasedAt, sessionId, seq, endedAt }) => ({
    row: line,
    cells: unseal<string[]>(deps, batchId, sealedCells),
    state,
    attempts,
    ...(sealedResult && !erasedAt
      ? unseal<RowResult>(deps, batchId, sealedResult)
      : { summary: erasedAt ? ERASED : state === 'unknown' ? CUT_OFF : null }),
    sessionId,
    seq,
    endedAt: endedAt?.toISOString() ?? null,
  }));
}
