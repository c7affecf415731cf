import { setMaxListeners } from 'node:events';
import { text } from 'node:stream/consumers';
import { type Job, repeat } from '../base/repeat.ts';
import { createRateLimits } from '../moderation/rate-limits.ts';
import type { Ending } from '../protocol/endings.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { SessionRecord } from '../sessions/records.ts';
import { sharedHirerLimits } from '../sessions/shared-hirer-limits.ts';
import { exclusiveOn } from '../store/locks.ts';
import type { NodeState } from '../store/tables/nodes.ts';
import type { Cluster, ClusterSettings } from './cluster.ts';
import { Directory } from './directory.ts';
import { createFleet } from './fleet.ts';
import { createLiveStateWriter, readLiveStates } from './live-states.ts';
import { NodeLinks, nodeUnavailable } from './node-links.ts';
import { END_PATH } from './peer-headers.ts';
import { openRedis } from './redis.ts';
import { relayOnDemand } from './relay.ts';
import { subscriptionChannel } from './relay-messages.ts';
import { createRemoteWatcher } from './remote-session.ts';
import { NodeRouter } from './router.ts';
import { openSharedJobs } from './shared-jobs.ts';

const DIRECTORY_MS = 2000;
/** Changes of this node's state within this time go out as one heartbeat. */
const CHANGE_MS = 50;
const LIVE_STATE_MS = 250;
const RECHECK_MS = 1000;

export interface ClusterPlan {
  isRuntime: boolean;
  redisUrl: string;
  secret: string;
  terms: NodeState['terms'];
}

export type NodeDependencies = Pick<Dependencies, 'db' | 'clock' | 'logger' | 'nodeId' | 'sealer' | 'heartbeat'>;

/** Opens this node's part in a service of several. The module is loaded only when `REDIS_URL` is set. */
export async function openSeveralNodes(
  plan: ClusterPlan,
  deps: NodeDependencies,
  settings: ClusterSettings,
): Promise<Cluster> {
  const { db, logger, nodeId, sealer, heartbeat } = deps;
  const links = new NodeLinks(plan.secret, logger);
  const directory = new Directory(deps, (id) => links.drop(id));
  // A difference is only a warning, because a change of settings reaches the nodes one by one.
  for (const { id, terms } of await directory.refresh()) {
    const flags = Object.keys(plan.terms).filter((flag) => terms[flag] !== plan.terms[flag]);
    if (flags.length > 0 && id !== nodeId) logger.warn({ otherNodeId: id, flags }, 'another node has other settings');
  }

  const redis = await openRedis(plan.redisUrl, logger);
  const jobs = openSharedJobs(redis, logger);
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const loops: Promise<void>[] = [];
  const every = (ms: number, job: Job): unknown => loops.push(repeat(deps, ms, leaving.signal, job));

  async function endElsewhere(record: SessionRecord, ending: Ending): Promise<void> {
    const request = { method: 'POST', path: END_PATH.replace(':id', record.id), body: JSON.stringify(ending) };
    // The name localhost passes the Host check, whatever name the node has.
    const { answer } = await links.send(await directory.requireAddress(record.nodeId), {
      ...request,
      headers: { host: 'localhost' },
    });
    const problem = await text(answer);
    if (answer.statusCode !== 204) throw nodeUnavailable(true, problem);
  }

  return {
    role: plan.isRuntime ? 'runtime' : 'api',
    router: new NodeRouter({ deps, directory, links, settings, isRuntime: plan.isRuntime }),
    rateLimits: createRateLimits(settings, redis.client),
    hirerLimits: sharedHirerLimits(db, sealer),
    exclusive: exclusiveOn(db),
    fleet: plan.isRuntime ? undefined : createFleet(directory),
    share: jobs.share,
    readStatus: () => ({
      redis: redis.client.status === 'ready',
      runtimeNodes: directory.peers.filter(({ computers }) => computers).length,
    }),
    createRemoteSessions: (sessionDeps) => ({
      watch: createRemoteWatcher(sessionDeps, redis),
      readStates: (ids) => readLiveStates(redis, ids),
      end: endElsewhere,
    }),

    async join({ credentials, sessions }, readState) {
      let announced = '';
      const announceChanges = async (): Promise<void> => {
        const state = JSON.stringify(readState());
        if (state !== announced) await heartbeat.beat(readState());
        announced = state;
      };
      await announceChanges();
      every(CHANGE_MS, announceChanges);
      every(DIRECTORY_MS, () => directory.refresh());
      every(RECHECK_MS, () => credentials.recheck());
      if (!plan.isRuntime) return;
      const writeStates = createLiveStateWriter(redis);
      every(LIVE_STATE_MS, () => writeStates(new Map(sessions.allOpen().map((open) => [open.record.id, open.state]))));
      await redis.subscribe(subscriptionChannel(nodeId), relayOnDemand(redis, sessions), leaving.signal);
    },

    async close() {
      leaving.abort();
      redis.stopRetrying();
      await Promise.all(loops);
      links.close();
      await jobs.close();
      redis.close();
    },
  };
}
