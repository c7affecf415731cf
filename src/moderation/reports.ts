import { type Selectable, sql } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import type { Database, Tables } from '../store/database.ts';

const MAX_REPORTS = 5000;
const MAX_PER_ADDRESS = 20;
const MAX_PER_ADDRESS_HOURLY = 5;
const HOUR_S = 3600;

interface Counts {
  all: number;
  own: number;
  recent: number;
}

function objectionTo({ all, own, recent }: Counts): string | undefined {
  if (recent >= MAX_PER_ADDRESS_HOURLY) return `One address may send ${MAX_PER_ADDRESS_HOURLY} reports an hour.`;
  if (own >= MAX_PER_ADDRESS) return `${MAX_PER_ADDRESS} reports from this address are waiting for the operator.`;
  if (all >= MAX_REPORTS) return `${MAX_REPORTS} reports are waiting for the operator, which is the most.`;
  return undefined;
}

export function addReport(db: Database, report: { sessionId: string; text: string; address: string }): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    // The lock admits one writer at a time, so that racing reports cannot pass a limit.
    await sql`lock table reports in share row exclusive mode`.execute(transaction);
    const hourAgo = new Date(Date.now() - HOUR_S * 1000);
    const { all, own, recent } = await transaction
      .selectFrom('reports')
      .select(({ fn }) => {
        const ofAddress = fn.countAll<string>().filterWhere('address', '=', report.address);
        const ofLastHour = ofAddress.filterWhere('createdAt', '>', hourAgo);
        return [fn.countAll<string>().as('all'), ofAddress.as('own'), ofLastHour.as('recent')];
      })
      .executeTakeFirstOrThrow();
    const objection = objectionTo({ all: Number(all), own: Number(own), recent: Number(recent) });
    if (objection)
      throw new AgentComputerError('rate_limited', `${objection} Try again later.`, { retryAfterS: HOUR_S });
    await transaction.insertInto('reports').values(report).execute();
  });
}

/** Lists the open reports, oldest first. */
export async function listReports(db: Database, limit: number, after = '0'): Promise<Selectable<Tables['reports']>[]> {
  const rows = await db.selectFrom('reports').selectAll().where('id', '>', after).orderBy('id').limit(limit).execute();
  return rows.map((row) => ({ ...row, id: String(row.id) }));
}

/** Deletes a report, and says whether there was such a report. */
export async function closeReport(db: Database, id: string): Promise<boolean> {
  return (await db.deleteFrom('reports').where('id', '=', id).executeTakeFirst()).numDeletedRows > 0n;
}
