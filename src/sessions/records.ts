import type { ExpressionBuilder, Selectable } from 'kysely';
import type { Account } from '../protocol/account.ts';
import type { Session } from '../protocol/session.ts';
import type { Database, Tables } from '../store/database.ts';

export type SessionRecord = Selectable<Tables['sessions']>;

/** Enough to say who may see a session. */
export type Standing = Pick<SessionRecord, 'id' | 'accountId' | 'hirerAgentId' | 'roomId' | 'payer' | 'visibility'>;

export async function insertRecord(db: Database, record: SessionRecord): Promise<void> {
  await db
    .insertInto('sessions')
    .values({ ...record, screen: null, result: null, error: null })
    .execute();
}

const json = (value: object | null | undefined): string | null | undefined => value && JSON.stringify(value);

/** An ended session never changes. Says whether this one was still open. */
export async function updateRecord(db: Database, id: string, changes: Partial<SessionRecord>): Promise<boolean> {
  const { screen, result, error, ...plain } = changes;
  const { numUpdatedRows } = await db
    .updateTable('sessions')
    .set({ ...plain, screen: json(screen), result: json(result), error: json(error) })
    .where('id', '=', id)
    .where('endedAt', 'is', null)
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

export function findRecord(db: Database, id: string): Promise<SessionRecord | undefined> {
  return db.selectFrom('sessions').selectAll().where('id', '=', id).executeTakeFirst();
}

export interface RecordFilter {
  /** With no account, the public sessions. */
  account: Account | null;
  /** Only those that this agent hired. */
  hirerAgentId: string | null;
  include?: 'public';
  status?: Session['status'] | 'ended';
  agentId?: string;
  roomId?: string;
  search?: string;
  /** The id of the last session of the page before. */
  cursor?: string;
  limit: number;
}

/** Newest first. */
export function listRecords(db: Database, filter: RecordFilter): Promise<SessionRecord[]> {
  const { status, agentId, roomId, search, cursor, limit } = filter;
  let query = db.selectFrom('sessions').selectAll().orderBy('createdAt', 'desc').orderBy('id', 'desc').limit(limit);
  query = query.where((row) => row.or(waysToSee(row, filter)));
  if (status === 'ended') query = query.where('endedAt', 'is not', null);
  else if (status) query = query.where('status', '=', status);
  // Says what follows from the status, so that the small index of open sessions is used.
  if (status === 'live' || status === 'provisioning') query = query.where('endedAt', 'is', null);
  if (agentId) query = query.where('agentId', '=', agentId);
  if (roomId) query = query.where('roomId', '=', roomId);
  if (search) query = query.where('task', 'ilike', `%${search.replace(/[\\%_]/g, '\\$&')}%`);
  if (cursor) {
    const last = db.selectFrom('sessions').select(['createdAt', 'id']).where('id', '=', cursor);
    query = query.where((row) => row(row.refTuple('createdAt', 'id'), '<', last.$asTuple('createdAt', 'id')));
  }
  return query.execute();
}

function waysToSee(row: ExpressionBuilder<Tables, 'sessions'>, { account, hirerAgentId, include }: RecordFilter) {
  const asPublic = !account || include ? [row('visibility', '=', 'public')] : [];
  if (!account) return asPublic;
  if (hirerAgentId) return [...asPublic, row.and({ accountId: account.id, hirerAgentId })];
  return [...asPublic, row('accountId', '=', account.id), ...account.wallets.map((payer) => row('payer', '=', payer))];
}
