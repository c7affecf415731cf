import type { Ban, OverseenSession } from '../protocol/abuse.ts';
import type { Database } from '../store/database.ts';

function selectSessions(db: Database) {
  return db
    .selectFrom('sessions')
    .leftJoin('origins', 'origins.sessionId', 'sessions.id')
    .select(['id', 'agentId', 'agentName', 'tier', 'visibility', 'status', 'endReason', 'task', 'sessions.createdAt'])
    .select(['accountId', 'payer', 'origins.address']);
}

async function overseen(query: ReturnType<typeof selectSessions>): Promise<OverseenSession[]> {
  return (await query.execute()).map(({ agentId, agentName, task, createdAt, accountId, payer, address, ...rest }) => ({
    ...rest,
    agent: { id: agentId, name: agentName },
    task: rest.visibility === 'public' ? task : null,
    hirer: { account: accountId, wallet: payer, address },
    createdAt: createdAt.toISOString(),
  }));
}

export async function overseeSessions(db: Database, ids: string[]): Promise<OverseenSession[]> {
  return ids.length > 0 ? overseen(selectSessions(db).where('id', 'in', ids)) : [];
}

/** Lists everyone's open sessions, on every node, newest first. */
export function overseeOpenSessions(db: Database, limit: number, cursor?: string): Promise<OverseenSession[]> {
  const open = selectSessions(db)
    .where('endedAt', 'is', null)
    .orderBy('sessions.createdAt', 'desc')
    .orderBy('id', 'desc')
    .limit(limit);
  if (!cursor) return overseen(open);
  const last = db.selectFrom('sessions').select(['createdAt', 'id']).where('id', '=', cursor);
  return overseen(
    open.where((row) => row(row.refTuple('sessions.createdAt', 'id'), '<', last.$asTuple('createdAt', 'id'))),
  );
}

/** The open sessions that a ban ends. The owner's are never among them. */
export async function listBannedSessions(db: Database, { kind, subject }: Ban): Promise<string[]> {
  const owner = db.selectFrom('accounts').select('id').where('role', '=', 'owner');
  const signsInTo = db.selectFrom('accountWallets').select('accountId').where('address', '=', subject);
  const rows = await selectSessions(db)
    .where('endedAt', 'is', null)
    .where('accountId', 'is distinct from', owner)
    .where((row) => {
      if (kind === 'account') return row('accountId', '=', subject);
      if (kind === 'address') return row('origins.address', '=', subject);
      return row.or([row('payer', '=', subject), row('accountId', 'in', signsInTo)]);
    })
    .execute();
  return rows.map(({ id }) => id);
}
