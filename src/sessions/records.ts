import type { Selectable } from 'kysely';
import type { SessionAcl } from '../accounts/permissions.ts';
import type { Account } from '../protocol/account.ts';
import type { Outcome, Session } from '../protocol/session.ts';
import type { Database, Tables } from '../store/database.ts';

export type SessionRecord = Selectable<Tables['sessions']>;

export async function insertRecord(db: Database, record: SessionRecord): Promise<void> {
  await db
    .insertInto('sessions')
    .values({ ...record, screen: null, result: null, error: null })
    .execute();
}

const json = (value: object | null | undefined): string | null | undefined => value && JSON.stringify(value);

/** Changes a session unless it has ended, and says whether it was still open. */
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

export async function findOpenRecord(
  db: Database,
  match: Partial<Pick<SessionRecord, 'id' | 'roomId' | 'status'>>,
): Promise<Pick<SessionRecord, 'id' | 'nodeId'> | undefined> {
  const open = db.selectFrom('sessions').select(['id', 'nodeId']).where('endedAt', 'is', null);
  return open.where((row) => row.and(match)).executeTakeFirst();
}

export interface RecordFilter {
  /** With no account, only public sessions are listed. */
  account: Account | null;
  /** With an agent, only the sessions that it hired are listed. */
  hirerAgentId: string | null;
  include?: 'public';
  status?: Session['status'] | 'ended';
  outcome?: Outcome;
  agentId?: string;
  roomId?: string;
  search?: string;
  /** The id of the last session of the page before. */
  cursor?: string;
  limit: number;
}

/**
 * Newest first. Each way to see a session reads one page from its own index, and the pages are merged: joined by `or`,
 * they would sort every session of a large account.
 */
export function listRecords(db: Database, filter: RecordFilter): Promise<SessionRecord[]> {
  const pages = waysToSee(filter).map((way) => {
    const page = matching(db, filter).where((row) => row.and(way));
    return db.selectFrom(page.as('page')).select(['id', 'createdAt']);
  });
  const merged = pages.reduce((all, page) => all.union(page));
  const newest = merged.orderBy('createdAt', 'desc').orderBy('id', 'desc').limit(filter.limit);
  return db
    .selectFrom(newest.as('newest'))
    .innerJoin('sessions', 'sessions.id', 'newest.id')
    .selectAll('sessions')
    .orderBy('newest.createdAt', 'desc')
    .orderBy('newest.id', 'desc')
    .execute();
}

function matching(db: Database, { status, outcome, agentId, roomId, search, cursor, limit }: RecordFilter) {
  const keys = db.selectFrom('sessions').select(['createdAt', 'id']);
  let query = keys.where('erasedAt', 'is', null).orderBy('createdAt', 'desc').orderBy('id', 'desc').limit(limit);
  if (status === 'ended') query = query.where('endedAt', 'is not', null);
  else if (status) query = query.where('status', '=', status);
  // The status implies this, but Postgres uses the small index of open sessions only if the query says it.
  if (status === 'live' || status === 'provisioning') query = query.where('endedAt', 'is', null);
  if (outcome) query = query.where('outcome', '=', outcome);
  if (agentId) query = query.where('agentId', '=', agentId);
  if (roomId) query = query.where('roomId', '=', roomId);
  if (search) query = query.where('task', 'ilike', `%${search.replace(/[\\%_]/g, '\\$&')}%`);
  if (cursor) {
    const last = keys.where('id', '=', cursor);
    query = query.where((row) => row(row.refTuple('createdAt', 'id'), '<', last.$asTuple('createdAt', 'id')));
  }
  return query;
}

function waysToSee({ account, hirerAgentId, include }: RecordFilter): Partial<SessionAcl>[] {
  const asPublic = !account || include ? [{ visibility: 'public' } as const] : [];
  if (!account) return asPublic;
  if (hirerAgentId) return [...asPublic, { accountId: account.id, hirerAgentId }];
  return [...asPublic, { accountId: account.id }, ...account.wallets.map((payer) => ({ payer }))];
}
