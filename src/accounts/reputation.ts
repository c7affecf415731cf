import type { Insertable, Selectable } from 'kysely';
import { AgentComputerError } from '../base/errors.ts';
import { type Database, isUniqueViolation, type Tables } from '../store/database.ts';

export type Registration = Selectable<Tables['registrations']>;
export type FeedbackRow = Selectable<Tables['feedback']>;

export function listRegistrations(db: Database, agentId: string): Promise<Registration[]> {
  return db.selectFrom('registrations').selectAll().where('agentId', '=', agentId).orderBy('registry').execute();
}

export function listRegisteredOn(db: Database, registry: string): Promise<Registration[]> {
  return db.selectFrom('registrations').selectAll().where('registry', '=', registry).execute();
}

export function findRegistration(db: Database, agentId: string, registry: string): Promise<Registration | undefined> {
  const row = db.selectFrom('registrations').selectAll().where('agentId', '=', agentId);
  return row.where('registry', '=', registry).executeTakeFirst();
}

export function saveRegistration(
  db: Database,
  registration: Insertable<Tables['registrations']>,
): Promise<Registration> {
  return db
    .insertInto('registrations')
    .values(registration)
    .onConflict((conflict) => conflict.columns(['agentId', 'registry']).doUpdateSet(registration))
    .returningAll()
    .executeTakeFirstOrThrow();
}

export async function addFeedback(db: Database, feedback: Insertable<Tables['feedback']>): Promise<FeedbackRow> {
  try {
    return await db.insertInto('feedback').values(feedback).returningAll().executeTakeFirstOrThrow();
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    throw new AgentComputerError('conflict', 'This receipt already has its feedback.');
  }
}

export function findFeedback(db: Database, receiptHash: string): Promise<FeedbackRow | undefined> {
  return db.selectFrom('feedback').selectAll().where('receiptHash', '=', receiptHash).executeTakeFirst();
}

/** Lists an agent's feedback, newest first. */
export function listFeedback(db: Database, agentId: string, limit: number, before?: string): Promise<FeedbackRow[]> {
  const all = db.selectFrom('feedback').selectAll().where('agentId', '=', agentId).orderBy('id', 'desc');
  return (before ? all.where('id', '<', before) : all).limit(limit).execute();
}

/** The score leaves out what the agent's own account says of it. */
export async function readScore(db: Database, agentId: string): Promise<{ count: number; average: number | null }> {
  const { count, average } = await db
    .selectFrom('feedback')
    .select(({ fn }) => [fn.countAll<string>().as('count'), fn.avg<string | null>('score').as('average')])
    .where((row) => row.and({ agentId, byOwner: false }))
    .executeTakeFirstOrThrow();
  return { count: Number(count), average: average === null ? null : Math.round(Number(average)) };
}
