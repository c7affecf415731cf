import type { Dependencies } from './dependencies.ts';
import { NODE_LOST } from './ending.ts';
import type { Sessions } from './sessions.ts';

type Deps = Pick<Dependencies, 'clock' | 'db' | 'heartbeat' | 'logger' | 'nodeId'>;

/** How far past its `maxDurationS` a session may be before upkeep ends it. The meter normally ends it on time. */
const OVERDUE_MS = 5000;
const CLOSED_AT_ONCE = 5;

/** Ends the sessions that are past their time, and those that another node has closed because it took this one for dead. */
export async function endOverdueAndLost({ db, clock, nodeId }: Deps, sessions: Sessions): Promise<void> {
  const open = sessions.allOpen();
  for (const session of open) {
    const startedAt = session.record.startedAt?.getTime() ?? clock.now();
    const limitMs = session.hire.request.maxDurationS * 1000 + OVERDUE_MS;
    if (clock.now() > startedAt + limitMs) session.end({ cause: 'max_duration' });
  }
  if (open.length === 0) return;
  const lost = db
    .selectFrom('sessions')
    .select('id')
    .where('id', 'in', sessions.ownIds())
    .where('nodeId', '<>', nodeId);
  for (const { id } of await lost.execute()) sessions.findOpen(id)?.end(NODE_LOST);
}

/** With no database no minute can be paid, and an ordinary ending would wait for it with the computer still running. */
export async function stopUnpaid({ clock, logger, heartbeat }: Deps, sessions: Sessions): Promise<void> {
  if (!heartbeat.health.isLost) return;
  for (const session of sessions.allOpen()) {
    const { id: sessionId, paidUntil } = session.record;
    if (paidUntil && paidUntil.getTime() > clock.now()) continue;
    if (!session.ending) logger.warn({ sessionId }, 'stopping a computer: the database does not answer');
    session.end(NODE_LOST);
    await session.computer?.close();
  }
}

/** Ends, with receipts, what this node's last process left open, and the sessions of nodes that went silent. */
export async function closeOrphans(deps: Deps, sessions: Sessions): Promise<void> {
  const { db, nodeId, heartbeat } = deps;
  const open = db.selectFrom('sessions').select('id').where('endedAt', 'is', null);
  const rows = await open.where(heartbeat.isOwnOrAbandoned()).execute();
  const own = new Set(sessions.ownIds());
  const ids = rows.map(({ id }) => id).filter((id) => !own.has(id));

  async function closeEach(): Promise<void> {
    for (let id = ids.pop(); id; id = ids.pop()) {
      // The update checks again, so that only one of several nodes takes the session.
      const orphan = await db
        .updateTable('sessions')
        .set({ nodeId })
        .where('id', '=', id)
        .where('endedAt', 'is', null)
        .where(heartbeat.isOwnOrAbandoned())
        .returningAll()
        .executeTakeFirst();
      if (orphan) await sessions.closeOrphan(orphan);
    }
  }
  await Promise.all(Array.from({ length: CLOSED_AT_ONCE }, closeEach));
}
