import { setMaxListeners } from 'node:events';
import { text } from 'node:stream/consumers';
import { type Job, repeat } from '../base/repeat.ts';
import type { Ending } from '../protocol/endings.ts';
import type { NodeState } from '../protocol/node-state.ts';
import type { ClusterPlan } from '../server/config/cluster.ts';
import type { Settings } from '../server/config/settings.ts';
import { createRateLimits, type RateLimits } from '../server/http/rate-limits.ts';
import type { Upkeep } from '../server/setup/scheduler.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import type { SessionRecord } from '../sessions/records.ts';
import type { RemoteSessions, Sessions } from '../sessions/sessions.ts';
import { type Exclusive, exclusiveOn } from '../store/locks.ts';
import { Directory } from './directory.ts';
import { createFleet } from './fleet.ts';
import { liveStateWriter, readLiveStates } from './live-states.ts';
import { NodeLinks, nodeUnavailable } from './node-links.ts';
import { END_PATH, peerHeader } from './peer-headers.ts';
import { Placement, PlaceOffers } from './placement.ts';
import { Queues } from './queues.ts';
import { openRedis, type RedisLink } from './redis.ts';
import { Relay } from './relay.ts';
import { type Subscription, subscriptionChannel } from './relay-messages.ts';
import { remoteSessions } from './remote-session.ts';
import { Router } from './router.ts';
import { sharedHirerLimits } from './shared-hirer-limits.ts';
import { sharedJobs } from './shared-jobs.ts';

const ANNOUNCE_MS = 2000;
/** Changes within this time go out as one. */
const CHANGE_MS = 50;
const LIVE_STATE_MS = 250;
const RECHECK_MS = 1000;

type Base = Pick<Dependencies, 'db' | 'clock' | 'logger' | 'nodeId' | 'sealer'>;

export async function openCluster(plan: ClusterPlan, base: Base, settings: Settings): Promise<Cluster> {
  const cluster = new Cluster(plan, base, settings, await openRedis(plan.redisUrl, base.logger));
  await cluster.compareTerms().catch(async (error) => {
    await cluster.close();
    throw error;
  });
  return cluster;
}

/** This node's part in a service of several. It is loaded only when `REDIS_URL` is set. */
export class Cluster {
  readonly directory: Directory;
  readonly fleet: ReturnType<typeof createFleet>;
  readonly limits: RateLimits;
  readonly exclusive: Exclusive;
  readonly share: Upkeep['share'];
  readonly #plan: ClusterPlan;
  readonly #base: Base;
  readonly #redis: RedisLink;
  readonly #links: NodeLinks;
  readonly #queues: Queues;
  readonly #hirerLimits: ReturnType<typeof sharedHirerLimits>;
  readonly #leaving = new AbortController();
  readonly #loops: Promise<void>[] = [];
  #offers: PlaceOffers | undefined;

  constructor(plan: ClusterPlan, base: Base, settings: Settings, redis: RedisLink) {
    this.#plan = plan;
    this.#base = base;
    this.#redis = redis;
    this.#links = new NodeLinks(plan.secret, base.logger);
    this.#queues = new Queues(redis, base.logger);
    this.#hirerLimits = sharedHirerLimits(base.db, base.sealer);
    this.directory = new Directory(base, (id) => this.#links.drop(id));
    this.fleet = createFleet(this.directory);
    this.exclusive = exclusiveOn(base.db);
    this.share = sharedJobs(this.#queues, base.logger);
    const own = createRateLimits(settings, redis.client);
    this.limits = plan.isRuntime ? { ...own, addressOf: (c) => peerHeader(c, 'client') ?? own.addressOf(c) } : own;
    setMaxListeners(0, this.#leaving.signal);
  }

  get isApi(): boolean {
    return !this.#plan.isRuntime;
  }

  get hasRedis(): boolean {
    return this.#redis.client.status === 'ready';
  }

  get chores(): Record<string, Job> {
    return { nodes: () => this.directory.sweep(), 'hirer places': () => this.#hirerLimits.sweep() };
  }

  /** Only a warning, because a change of settings reaches the nodes one by one. */
  async compareTerms(): Promise<void> {
    for (const { id, terms } of await this.directory.fresh()) {
      const flags = Object.keys(this.#plan.terms).filter((flag) => terms[flag] !== this.#plan.terms[flag]);
      if (flags.length === 0 || id === this.#base.nodeId) continue;
      this.#base.logger.warn({ otherNodeId: id, flags }, 'another node has other settings');
    }
  }

  elsewhere(deps: Dependencies): RemoteSessions {
    return {
      limits: this.#hirerLimits,
      watch: remoteSessions(deps, this.#redis),
      states: (ids) => readLiveStates(this.#redis, ids),
      end: (record, ending) => this.#end(record, ending),
    };
  }

  router(deps: Dependencies): Router {
    const { directory, limits } = this;
    return new Router({
      deps,
      directory,
      limits,
      links: this.#links,
      placement: new Placement(this.#queues),
      isRuntime: this.#plan.isRuntime,
      releasePromise: (id) => this.#offers?.release(id),
    });
  }

  /** Call once this node answers requests: from now on others may send it some. */
  async join(deps: Dependencies, sessions: Sessions, stateOf: () => NodeState): Promise<void> {
    const { signal } = this.#leaving;
    const every = (ms: number, chore: Job): unknown => this.#loops.push(repeat(deps, ms, signal, chore));
    const announce = (): Promise<void> => this.directory.announce(stateOf());
    await announce();
    every(ANNOUNCE_MS, announce);
    every(RECHECK_MS, () => deps.credentials.recheck());
    if (this.isApi) return;

    const freePlaces = (): number => {
      const { computers, isDraining } = stateOf();
      return computers && !isDraining && deps.runtime.hasCapacity() ? computers.places - computers.sessions : 0;
    };
    const offers = new PlaceOffers(this.#queues, deps.nodeId, deps.runtime.tiers, freePlaces);
    this.#offers = offers;
    let announced = '';
    every(CHANGE_MS, async () => {
      offers.review();
      const state = JSON.stringify(stateOf());
      if (state === announced) return;
      announced = state;
      await announce();
    });

    const writeStates = liveStateWriter(this.#redis);
    every(LIVE_STATE_MS, () => writeStates(new Map(sessions.allOpen().map((open) => [open.record.id, open.state]))));
    await this.#relayOnDemand(sessions);
  }

  async close(): Promise<void> {
    this.#leaving.abort();
    this.#redis.stopRetrying();
    await Promise.all(this.#loops);
    await this.directory.leave().catch((err) => this.#base.logger.warn({ err }, 'could not leave the list of nodes'));
    this.#links.close();
    await this.#queues.close();
    this.#redis.close();
  }

  #relayOnDemand(sessions: Sessions): Promise<void> {
    const relays = new WeakMap<OpenSession, Relay>();
    const hear = (message: Buffer): void => {
      const demand: Subscription = JSON.parse(message.toString());
      const session = sessions.findOpen(demand.sessionId);
      if (!session) return;
      const relay = relays.get(session) ?? new Relay(this.#redis, session);
      relays.set(session, relay);
      relay.hear(demand);
    };
    return this.#redis.subscribe(subscriptionChannel(this.#base.nodeId), hear, this.#leaving.signal);
  }

  async #end({ id, nodeId }: SessionRecord, ending: Ending): Promise<void> {
    const url = (await this.directory.find(nodeId))?.computers?.url;
    if (!url) throw nodeUnavailable(false);
    const request = { method: 'POST', path: END_PATH.replace(':id', id), body: JSON.stringify(ending) };
    // This name passes the Host check, whatever name the node has.
    const { answer } = await this.#links.send({ id: nodeId, url }, { ...request, headers: { host: 'localhost' } });
    const problem = await text(answer);
    if (answer.statusCode !== 204) throw nodeUnavailable(true, problem);
  }
}
