import { toAtomic, toDecimal } from '../../base/amounts.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Bill, VerifiedOrder } from '../../commerce/billing.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Database } from '../../store/database.ts';
import { lockName } from '../../store/locks.ts';

type Deps = Pick<Dependencies, 'billing' | 'db'>;

export const CAP_REACHED = "The next minute would pass the batch's cap. Resume it with a higher one.";

/** One cap over all of a batch's computers. A minute is set aside here before it is billed. */
export class Spending {
  readonly #deps: Deps;
  readonly #batchId: string;

  constructor(deps: Deps, batchId: string) {
    this.#deps = deps;
    this.#batchId = batchId;
  }

  /** Returns an order whose bill pays no minute that the cap does not cover. */
  limit(order: VerifiedOrder, minuteUsd: string): VerifiedOrder {
    const reserve: VerifiedOrder['reserve'] = async (sessionId, report) => {
      const { db } = this.#deps;
      const entry = { sessionId, batchId: this.#batchId, minuteUsd: String(toAtomic(minuteUsd)), minutes: 0 };
      await db.insertInto('batchSessions').values(entry).execute();
      try {
        if (!(await this.setAside(sessionId, 1))) throw new AgentComputerError('session_cap_exceeded', CAP_REACHED);
        return this.#limitBill(await order.reserve(sessionId, report), sessionId);
      } catch (error) {
        await db.deleteFrom('batchSessions').where('sessionId', '=', sessionId).execute();
        throw error;
      }
    };
    return { ...order, reserve };
  }

  /** Makes sure that a session may last this many minutes in all, and says whether it may. Safe to repeat. */
  setAside(sessionId: string, minutes: number): Promise<boolean> {
    const batchId = this.#batchId;
    return this.#deps.db.transaction().execute(async (transaction) => {
      await lockName(transaction, `cap of ${batchId}`);
      const batch = transaction.selectFrom('batches').select('maxSpendUsd').where('id', '=', batchId);
      const { maxSpendUsd } = await batch.executeTakeFirstOrThrow();
      const entries = await listEntries(transaction, [batchId]);
      if (entries.some((entry) => entry.sessionId === sessionId && entry.minutes >= minutes)) return true;
      const wanted = entries.map((entry) => (entry.sessionId === sessionId ? { ...entry, minutes } : entry));
      if (maxSpendUsd !== null && sumUsd(wanted) > toAtomic(maxSpendUsd)) return false;
      await transaction.updateTable('batchSessions').set({ minutes }).where('sessionId', '=', sessionId).execute();
      return true;
    });
  }

  /** Frees what ended sessions set aside and were not billed, such as the minute that a crash gave back. */
  async settle(): Promise<void> {
    const { db, billing } = this.#deps;
    const ended = await db
      .selectFrom('batchSessions')
      .innerJoin('sessions', 'sessions.id', 'sessionId')
      .select('sessionId')
      .where((row) => row.and({ batchId: this.#batchId, isSettled: false }))
      .where('sessions.endedAt', 'is not', null)
      .execute();
    for (const [sessionId, { minutesBilled }] of await billing.totals(ended.map((entry) => entry.sessionId))) {
      const settled = { minutes: minutesBilled, isSettled: true };
      await db.updateTable('batchSessions').set(settled).where('sessionId', '=', sessionId).execute();
    }
  }

  #limitBill(bill: Bill, sessionId: string): Bill {
    return {
      beginMinute: async (index, onMayRunOn) =>
        (await this.setAside(sessionId, index + 1))
          ? bill.beginMinute(index, onMayRunOn)
          : { state: 'capped', cap: 'session_cap_exceeded', message: CAP_REACHED },
      warnOfCap: (index, lastIndex) => bill.warnOfCap(index, lastIndex),
      announce: (index) => bill.announce(index),
      prepare: (index) => bill.prepare(index),
      pay: (...payment) => bill.pay(...payment),
      readSettlement: (index) => bill.readSettlement(index),
    };
  }
}

/** Oldest first. */
export function listEntries(db: Database, batchIds: string[]) {
  return db.selectFrom('batchSessions').selectAll().where('batchId', 'in', batchIds).orderBy('position').execute();
}

export function sumUsd(entries: { minuteUsd: string; minutes: number }[]): bigint {
  return entries.reduce((sum, { minuteUsd, minutes }) => sum + BigInt(minuteUsd) * BigInt(minutes), 0n);
}

export function requireCapCoversMinute(maxSpendUsd: string | undefined, minuteUsd: string): void {
  if (maxSpendUsd === undefined || toAtomic(maxSpendUsd) >= toAtomic(minuteUsd)) return;
  const message = `maxSpendUsd does not cover one minute, which costs $${toDecimal(toAtomic(minuteUsd))}.`;
  throw new AgentComputerError('session_cap_exceeded', message);
}
