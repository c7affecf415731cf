import { sql } from 'kysely';
import type { SessionEvent } from '../protocol/event.ts';
import type { InstructionResult } from '../protocol/result.ts';
import type { Database } from '../store/database.ts';
import { parseEvent } from './event-log.ts';

/** This is the condition of the index `events_of_results`, word for word, so that Postgres uses it. */
const IS_RELEVANT = sql<boolean>`(body like '%"topic":"instruction"%' or body like '%"topic":"result"%')`;

/**
 * Pairs each result in a log with the instructions that it answers. `job` is the hire's own task or playbook, if it had
 * one, and counts as instruction 0. Instructions that have no result yet come last.
 */
export function pairResults(job: { text: string | null } | undefined, events: SessionEvent[]): InstructionResult[] {
  const pairs: InstructionResult[] = [];
  let waiting = job ? [{ seq: 0, ...job }] : [];
  for (const event of events) {
    if (event.kind !== 'log') continue;
    if (event.topic === 'instruction') waiting.push({ seq: event.seq, text: event.message });
    if (!event.result) continue;
    const { answers = event.seq, result } = event;
    pairs.push({ instructions: waiting.filter(({ seq }) => seq <= answers), result });
    waiting = waiting.filter(({ seq }) => seq > answers);
  }
  return waiting.length > 0 ? [...pairs, { instructions: waiting, result: null }] : pairs;
}

export async function readResultEvents(db: Database, sessionId: string): Promise<SessionEvent[]> {
  const query = db.selectFrom('events').select(['seq', 'body']).where('sessionId', '=', sessionId).where(IS_RELEVANT);
  return (await query.orderBy('seq').execute()).map(parseEvent);
}
