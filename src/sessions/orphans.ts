import { END_CAUSES } from '../protocol/endings.ts';
import { type DatabaseHealth, SILENT_MS } from './database-health.ts';
import type { Dependencies } from './dependencies.ts';
import { signEnding } from './ending.ts';
import type { SessionRecord } from './records.ts';
import type { Sessions } from './sessions.ts';

/** How far past its `maxDurationS` a session may be before the heartbeat ends it. The meter normally does, on time. */
const OVERDUE_MS = 5000;
const CLOSED_AT_ONCE = 5;

const LOST = {
  cause: 'node_lost',
  error: { code: 'node_lost', message: 'The server stopped during this session. Its last minute is credit.' },
} as const;

/** Marks this node's sessions alive. */
export async function beat(
  { db, clock, nodeId }: Dependencies,
  sessions: Sessions,
  contact: DatabaseHealth,
): Promise<void> {
  for (const session of sessions.allOpen()) {
    const startedAt = session.record.startedAt?.getTime() ?? clock.now();
    const limitMs = session.hire.request.maxDurationS * 1000 + OVERDUE_MS;
    if (clock.now() > startedAt + limitMs) session.end({ cause: 'max_duration' });
  }
  // Sent even with no session, since it also shows whether the database answers.
  const marking = db
    .updateTable('sessions')
    .set({ heartbeatAt: new Date(clock.now()) })
    .where('id', 'in', ['', ...sessions.ownIds()])
    .returning(['id', 'nodeId']);
  const rows = await contact.beat(() => marking.execute());
  // Another node took this one for dead and closed these, so their computers must not run on.
  for (const row of rows) if (row.nodeId !== nodeId) sessions.findOpen(row.id)?.end(LOST);
}

/** With no database no minute can be paid, and an ordinary ending would wait for it with the computer still running. */
export async function stopUnpaid(
  { clock, logger }: Dependencies,
  sessions: Sessions,
  contact: DatabaseHealth,
): Promise<void> {
  if (!contact.isLost) return;
  for (const session of sessions.allOpen()) {
    const { id: sessionId, paidUntil } = session.record;
    if (paidUntil && paidUntil.getTime() > clock.now()) continue;
    if (!session.ending) logger.warn({ sessionId }, 'stopping a computer: the database does not answer');
    session.end(LOST);
    await session.computer?.close();
  }
}

/** Ends, with receipts, what this node's last process left open, and the sessions of nodes that went silent. */
export async function closeOrphans(deps: Dependencies, sessions: Sessions, contact: DatabaseHealth): Promise<void> {
  const { db, clock, nodeId } = deps;
  const silentSince = new Date(contact.canDeclareNodesDead ? clock.now() - SILENT_MS : 0);
  const candidates = db
    .selectFrom('sessions')
    .select('id')
    .where('endedAt', 'is', null)
    .where((row) => row.or([row('nodeId', '=', nodeId), row('heartbeatAt', '<', silentSince)]));
  const rows = await candidates.execute();
  const own = new Set(sessions.ownIds());
  const ids = rows.map(({ id }) => id).filter((id) => !own.has(id));

  async function closeEach(): Promise<void> {
    for (let id = ids.pop(); id; id = ids.pop()) {
      // Asked again as the row changes, so that of several nodes one takes it.
      const orphan = await db
        .updateTable('sessions')
        .set({ nodeId, heartbeatAt: new Date(clock.now()) })
        .where('id', '=', id)
        .where('endedAt', 'is', null)
        .where((row) => row.or([row('nodeId', '=', nodeId), row('heartbeatAt', '<', silentSince)]))
        .returningAll()
        .executeTakeFirst();
      if (orphan) await sessions.closeOrphan(orphan);
    }
  }
  await Promise.all(Array.from({ length: CLOSED_AT_ONCE }, closeEach));
}

export async function signOrphan(deps: Dependencies, record: SessionRecord): Promise<void> {
  try {
    const statement = await deps.billing.closeBill(record.id, { refundLastMinute: END_CAUSES[LOST.cause].refunds });
    await signEnding(deps, record, LOST, statement);
  } catch (err) {
    deps.logger.error({ err, sessionId: record.id }, 'could not close a session that was left open');
  }
}
