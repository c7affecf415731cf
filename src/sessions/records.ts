import type { Selectable } from 'kysely';
import type { Account } from '../protocol/account.ts';
import type { Session } from '../protocol/session.ts';
import type { Database, Tables } from '../store/database.ts';

export type SessionRecord = Selectable<Tables['sessions']>;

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
  status?: Session['status'];
  /** The id of the last session of the page before. */
  cursor?: string;
  limit: number;
}

/** Newest first. */
export function listRecords(
  db: Database,
  { account, hirerAgentId, status, cursor, limit }: RecordFilter,
): Promise<SessionRecord[]> {
  let query = db.selectFrom('sessions').selectAll().orderBy('createdAt', 'desc').orderBy('id', 'desc').limit(limit);
  if (!account) query = query.where('visibility', '=', 'public');
  else if (hirerAgentId) query = query.where((row) => row.and({ accountId: account.id, hirerAgentId }));
  else
    query = query.where((row) =>
      row.or([row('accountId', '=', account.id), ...account.wallets.map((payer) => row('payer', '=', payer))]),
    );
  if (status) query = query.where('status', '=', status);
  if (cursor) {
    const last = db.selectFrom('sessions').select(['createdAt', 'id']).where('id', '=', cursor);
    query = query.where((row) => row(row.refTuple('createdAt', 'id'), '<', last.$asTuple('createdAt', 'id')));
  }
  return query.execute();
}
