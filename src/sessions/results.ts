import type { Receipt } from '../protocol/receipt.ts';
import type { InstructionResult } from '../protocol/result.ts';
import { pairResults, readResultEvents } from '../provenance/results.ts';
import type { Database } from '../store/database.ts';
import type { SessionRecord } from './records.ts';

/** Each of a session's instructions with its result, from the log. */
export async function readResults(db: Database, record: SessionRecord): Promise<InstructionResult[]> {
  const job = record.hasJob ? { text: record.task } : undefined;
  return pairResults(job, await readResultEvents(db, record.id));
}

/** A receipt shows `result` beside `task`, so it must be that task's own and not a follow-up's. */
export function toReceiptResults(
  { hasJob, result }: SessionRecord,
  results: InstructionResult[],
): Pick<Receipt, 'result' | 'results'> {
  const hasFollowUp = results.some(({ instructions }) => instructions.some(({ seq }) => seq > 0));
  if (!hasFollowUp) return { result };
  return { result: hasJob ? (results[0]?.result ?? null) : result, results };
}
