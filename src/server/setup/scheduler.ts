import { setMaxListeners } from 'node:events';
import { Notifier } from '../../base/notifier.ts';
import { type Job, repeat } from '../../base/repeat.ts';
import { writeAnchors } from '../../provenance/anchors.ts';
import { DatabaseHealth } from '../../sessions/database-health.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import { eraseExpired } from '../../sessions/erasure.ts';
import { beat, closeOrphans, stopUnpaid } from '../../sessions/orphans.ts';
import { finishLeftRecordings, RETRY_MS, sweepRecordings } from '../../sessions/recording.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import { sweepFiles } from '../../sessions/stored-files.ts';
import { deliverWebhooks } from '../../sessions/webhooks.ts';

const HEARTBEAT_MS = 5000;
const ORPHANS_MS = 2000;
const OUTBOX_MS = 500;
const FAREWELL_MS = 5000;

export interface Upkeep {
  /** What each node does for itself. */
  own: Job[];
  /** What any one node can do for all, by name. */
  shared: Record<string, Job>;
  /** With several nodes: turns a shared chore into the way to have one of them do it. */
  share?: ((name: string, everyMs: number, job: Job) => Job) | undefined;
}

/**
 * Keeps this node's sessions marked alive, ends those that the last process or a silent node left open, and does the
 * upkeep. None of it holds up the server's start. Each chore has its own loop, so that a slow chain cannot make this node look dead.
 * Returns the way to stop.
 */
export async function startScheduler(deps: Dependencies, sessions: Sessions, upkeep: Upkeep): Promise<Job> {
  const { db, clock, billing, logger, notary, minuteMs } = deps;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const contact = new DatabaseHealth(clock);
  const attempt = (job: Job): Promise<unknown> => job().catch((err) => logger.warn({ err }, 'upkeep failed'));
  const every = (ms: number, job: Job): Promise<void> => repeat(deps, ms, stopping.signal, job);
  const forAll = (name: string, ms: number, job: Job): Promise<void> => every(ms, upkeep.share?.(name, ms, job) ?? job);
  const anchor = async (retryMs: number, signal: AbortSignal): Promise<void> =>
    notary && writeAnchors({ db, notary, clock, logger, retryMs }, signal);

  const deliveries = new Set<Promise<void>>();
  const loops = Promise.all([
    every(HEARTBEAT_MS, () => beat(deps, sessions, contact)),
    every(OUTBOX_MS, () => stopUnpaid(deps, sessions, contact)),
    every(ORPHANS_MS, () => sessions.signWaiting()),
    every(ORPHANS_MS, () => closeOrphans(deps, sessions, contact)),
    every(RETRY_MS, () => finishLeftRecordings(deps)),
    ...upkeep.own.map((job) => every(HEARTBEAT_MS, job)),
    forAll('webhooks', OUTBOX_MS, () => deliverWebhooks(deps, deliveries)),
    notary && forAll('anchors', OUTBOX_MS, () => anchor(minuteMs / 6, stopping.signal)),
    forAll('payments', HEARTBEAT_MS, () => billing.recover()),
    forAll('files', HEARTBEAT_MS, () => sweepFiles(deps)),
    forAll('logs', HEARTBEAT_MS, () => eraseExpired(deps)),
    forAll('recordings', HEARTBEAT_MS, () => sweepRecordings(deps)),
    ...Object.entries(upkeep.shared).map(([name, chore]) => forAll(name, HEARTBEAT_MS, chore)),
  ]);
  return async () => {
    stopping.abort();
    await loops;
    // For the sessions that the shutdown ended. What is left waits for the next start.
    const farewell = AbortSignal.timeout(FAREWELL_MS);
    await attempt(() => deliverWebhooks(deps, deliveries));
    await attempt(() => anchor(0, farewell));
    await Promise.race([Promise.all(deliveries), new Notifier().nextOrAbort(farewell)]);
  };
}
