import { setMaxListeners } from 'node:events';
import { sweepNonces } from '../../accounts/wallet-sign-in.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { type Job, repeat } from '../../base/repeat.ts';
import { sleepOrAbort, untilAborted } from '../../base/waiting.ts';
import { reportEndedBatches } from '../../jobs/batch-notices.ts';
import { sweepBatches } from '../../jobs/batches/retention.ts';
import { planRuns, sweepRuns } from '../../jobs/schedules/planner.ts';
import type { JobRunner } from '../../jobs/schedules/runner.ts';
import { sweepOrigins } from '../../moderation/origins.ts';
import { writeAnchors } from '../../provenance/anchors.ts';
import { eraseExpired } from '../../sessions/erasure.ts';
import { sweepChannels } from '../../sessions/notices/channels.ts';
import { deliverNotices } from '../../sessions/notices/delivery.ts';
import { closeOrphans, endOverdueAndLost, stopUnpaid } from '../../sessions/orphans.ts';
import { finishLeftRecordings, RETRY_MS, sweepRecordings } from '../../sessions/recording.ts';
import { sweepFiles } from '../../sessions/stored-files.ts';
import { HEARTBEAT_MS } from '../../store/heartbeat.ts';
import { vacuumPglite } from '../../store/pglite-vacuum.ts';
import type { NodeState } from '../../store/tables/nodes.ts';
import { databaseLocation } from '../config/storage.ts';
import type { Services } from '../http/services.ts';
import { updateRegistrations } from '../registrar.ts';

const OFTEN_MS = 500;
const ORPHANS_MS = 2000;
const SWEEP_MS = 5000;
/** A job that runs later waits this long after a start, so that the first request does not queue behind it. */
const LATER_MS = 1500;
const REGISTRATIONS_MS = 60_000;
const RARE_MS = 600_000;
/** At shutdown, the last webhooks and anchors get this long. What is left waits for the next start. */
const SHUTDOWN_MS = 5000;

/** A job is run every so many milliseconds, by each node for itself or by one node for all. */
type JobEntry = [everyMs: number, runBy: 'each node' | 'one node' | 'one node, later', job: Job];

/**
 * Runs the server's upkeep, and returns a function that stops it. Each job has its own loop, so that a slow chain cannot
 * hold up the heartbeat.
 */
export function startScheduler(
  services: Services,
  ownerId: string,
  readState: () => NodeState,
  jobRunner: JobRunner,
): Job {
  const { db, clock, logger, notary, minuteMs, heartbeat, sessions, rooms, cluster, idempotency } = services;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const deliveries = new Set<Promise<void>>();
  const anchor = async (retryMs: number, signal: AbortSignal): Promise<void> =>
    notary && writeAnchors({ db, notary, clock, logger, retryMs }, signal);
  // A node that is down keeps a call waiting for seconds, which a shutdown need not sit out.
  const unlessStopping = (work: Promise<void>): Promise<void> =>
    untilAborted(work, stopping.signal).catch((error) => (stopping.signal.aborted ? undefined : Promise.reject(error)));
  const { chainWatch } = services;
  const { runJobs } = services.settings;
  const hasPglite = databaseLocation(services.settings).kind === 'pglite';

  const jobs: Record<string, JobEntry | false | undefined> = {
    heartbeat: [HEARTBEAT_MS, 'each node', () => heartbeat.beat(readState())],
    overdue: [HEARTBEAT_MS, 'each node', () => endOverdueAndLost(services, sessions)],
    unpaid: [OFTEN_MS, 'each node', () => stopUnpaid(services, sessions)],
    receipts: [ORPHANS_MS, 'each node', () => sessions.signWaiting()],
    orphans: [ORPHANS_MS, 'each node', () => closeOrphans(services, sessions)],
    'left recordings': [RETRY_MS, 'each node', () => finishLeftRecordings(services)],
    rooms: cluster.role !== 'api' && [SWEEP_MS, 'each node', () => rooms.upkeep()],
    batches: [OFTEN_MS, 'each node', () => services.batches.upkeep()],
    'old batches': [SWEEP_MS, 'one node, later', () => sweepBatches(services)],
    'ended batches': [ORPHANS_MS, 'one node', () => reportEndedBatches(services)],
    'due jobs': runJobs && [OFTEN_MS, 'one node', () => planRuns(services)],
    runs: runJobs && cluster.role !== 'api' && [OFTEN_MS, 'each node', () => jobRunner.upkeep()],
    'old runs': [RARE_MS, 'one node', () => sweepRuns(services)],
    webhooks: [OFTEN_MS, 'one node', () => deliverNotices(services, deliveries)],
    anchors: notary && [OFTEN_MS, 'one node', () => anchor(minuteMs / 6, stopping.signal)],
    payments: [SWEEP_MS, 'one node', () => services.billing.recover()],
    networks: chainWatch && [ORPHANS_MS, 'each node', () => unlessStopping(chainWatch.look())],
    'stuck transactions': chainWatch && [ORPHANS_MS, 'each node', () => unlessStopping(chainWatch.repair())],
    fees: [SWEEP_MS, 'one node, later', () => services.commerce.countFees(ownerId)],
    registrations: services.registry?.open && [REGISTRATIONS_MS, 'one node', () => updateRegistrations(services)],
    files: [SWEEP_MS, 'one node, later', () => sweepFiles(services)],
    logs: [SWEEP_MS, 'one node, later', () => eraseExpired(services)],
    recordings: [SWEEP_MS, 'one node, later', () => sweepRecordings(services)],
    answers: [SWEEP_MS, 'one node, later', () => idempotency.sweep()],
    credentials: [SWEEP_MS, 'one node, later', () => services.credentials.sweep()],
    channels: [SWEEP_MS, 'one node, later', () => sweepChannels(db)],
    nonces: [SWEEP_MS, 'one node, later', () => sweepNonces(db)],
    origins: [SWEEP_MS, 'one node, later', () => sweepOrigins(db)],
    quotas: [SWEEP_MS, 'one node, later', async () => services.hirerLimits.sweep?.()],
    nodes: [SWEEP_MS, 'one node, later', async () => idempotency.dropUnfinished(await heartbeat.removeDead())],
    vacuum: hasPglite && [SWEEP_MS, 'one node, later', () => vacuumPglite(db)],
  };
  const loops = Object.entries(jobs).map(async ([name, entry]) => {
    if (!entry) return undefined;
    const [everyMs, runBy, job] = entry;
    if (runBy === 'one node, later') await sleepOrAbort(LATER_MS, stopping.signal);
    return repeat(services, everyMs, stopping.signal, runBy === 'each node' ? job : cluster.share(name, everyMs, job));
  });

  return async () => {
    stopping.abort();
    await Promise.all(loops);
    // The sessions that the shutdown ended have webhooks and anchors too.
    const deadline = AbortSignal.timeout(SHUTDOWN_MS);
    const warn = (err: unknown): void => logger.warn({ err }, 'upkeep failed');
    await deliverNotices(services, deliveries).catch(warn);
    await anchor(0, deadline).catch(warn);
    await untilAborted(Promise.all(deliveries), deadline).catch(ignoreError('delivering the last webhooks'));
  };
}
