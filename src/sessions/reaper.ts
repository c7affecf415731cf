import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Bell } from '../protocol/bell.ts';
import { writeAnchors } from '../provenance/anchors.ts';
import type { Dependencies } from './dependencies.ts';
import { signEnding } from './ending.ts';
import { sweepRecordings } from './recording.ts';
import type { SessionRecord } from './records.ts';
import type { Sessions } from './sessions.ts';
import { deliverWebhooks } from './webhooks.ts';

const HEARTBEAT_MS = 5000;
const OUTBOX_MS = 500;
const ORPHANED_AFTER_MS = 25_000;
/** How far past its `maxDurationS` a session may be before the reaper ends it. The meter normally does, on time. */
const OVERDUE_MS = 5000;
const FAREWELL_MS = 5000;
const SWEEP_BATCH = 100;

export type Chore = () => Promise<void>;

/**
 * Closes what the last process left open, then keeps this node's sessions marked alive and ends those of nodes that
 * went silent. `chores` run on the same beat. Returns the way to stop.
 */
export async function startReaper(deps: Dependencies, sessions: Sessions, chores: Chore[]): Promise<Chore> {
  const { db, clock, billing, logger, notary, minuteMs } = deps;
  const stopping = new AbortController();
  const attempt = (chore: Chore): Promise<void> => chore().catch((err) => logger.warn({ err }, 'upkeep failed'));

  async function repeat(everyMs: number, ...work: Chore[]): Promise<void> {
    while (!stopping.signal.aborted) {
      for (const chore of work) await attempt(chore);
      await clock.sleep(everyMs, stopping.signal).catch(() => {});
    }
  }

  // Payments first, so that the receipts of the orphans show what the chain shows.
  await attempt(() => billing.recover());
  await closeOrphans(deps, sessions);
  const deliveries = new Set<Promise<void>>();
  const loops = Promise.all([
    repeat(OUTBOX_MS, () => deliverWebhooks(deps, deliveries)),
    // Apart from the rest: a slow chain must not make this node look dead.
    repeat(HEARTBEAT_MS, () => beat(deps, sessions)),
    notary &&
      repeat(OUTBOX_MS, () => writeAnchors({ db, notary, clock, logger, retryMs: minuteMs / 6 }, stopping.signal)),
    repeat(
      HEARTBEAT_MS,
      () => billing.recover(),
      () => closeOrphans(deps, sessions),
      () => sweepFiles(deps),
      () => sweepRecordings(deps),
      ...chores,
    ),
  ]);
  return async () => {
    stopping.abort();
    await loops;
    // For the sessions that the shutdown ended. What is left waits for the next start.
    const farewell = AbortSignal.timeout(FAREWELL_MS);
    await attempt(() => deliverWebhooks(deps, deliveries));
    if (notary) await attempt(() => writeAnchors({ db, notary, clock, logger, retryMs: 0 }, farewell));
    await Promise.race([Promise.all(deliveries), new Bell().next(farewell)]);
  };
}

async function beat({ db, clock, nodeId }: Dependencies, sessions: Sessions): Promise<void> {
  const ids = sessions.openIds();
  if (ids.length === 0) return;
  for (const session of ids.map((id) => sessions.open(id))) {
    const startedAt = session?.record.startedAt?.getTime() ?? clock.now();
    const limitMs = (session?.job.request.maxDurationS ?? 0) * 1000 + OVERDUE_MS;
    if (clock.now() > startedAt + limitMs) session?.end({ reason: 'max_duration' });
  }
  const rows = await db
    .updateTable('sessions')
    .set({ heartbeatAt: new Date(clock.now()) })
    .where('id', 'in', ids)
    .returning(['id', 'nodeId'])
    .execute();
  // Another node took this one for dead and closed these, so their computers must not run on.
  for (const row of rows) if (row.nodeId !== nodeId) sessions.open(row.id)?.end({ reason: 'node_lost' });
}

async function closeOrphans(deps: Dependencies, sessions: Sessions): Promise<void> {
  const { db, clock, nodeId } = deps;
  const silentSince = new Date(clock.now() - ORPHANED_AFTER_MS);
  const adopt = db
    .updateTable('sessions')
    .set({ nodeId, heartbeatAt: new Date(clock.now()) })
    .where('endedAt', 'is', null)
    .where((row) => row.or([row('nodeId', '=', nodeId), row('heartbeatAt', '<', silentSince)]));
  const open = await db.selectFrom('sessions').select('id').where('endedAt', 'is', null).execute();
  for (const { id } of open.filter((row) => !sessions.open(row.id))) {
    const orphan = await adopt.where('id', '=', id).returningAll().executeTakeFirst();
    if (orphan) await closeOrphan(deps, orphan);
  }
}

async function closeOrphan(deps: Dependencies, record: SessionRecord): Promise<void> {
  try {
    const statement = await deps.billing.closeBill(record.id, { refundLastMinute: true });
    const error = { code: 'node_lost', message: 'The server stopped during this session. Its last minute is credit.' };
    await signEnding(deps, record, { reason: 'node_lost', error }, statement);
    deps.logger.info({ sessionId: record.id }, 'closed a session that was left open');
  } catch (err) {
    deps.logger.error({ err, sessionId: record.id }, 'could not close a session that was left open');
  }
}

async function sweepFiles({ db, clock, filesDir, nodeId }: Dependencies): Promise<void> {
  const now = new Date(clock.now());
  const expired = await db
    .selectFrom('sessions')
    .select('id')
    .where('sweptAt', 'is', null)
    .where('retainedUntil', '<', now)
    .where('nodeId', '=', nodeId)
    .limit(SWEEP_BATCH)
    .execute();
  for (const { id } of expired) {
    await rm(join(filesDir, id), { recursive: true, force: true });
    await db.updateTable('sessions').set({ sweptAt: now }).where('id', '=', id).execute();
  }
}
