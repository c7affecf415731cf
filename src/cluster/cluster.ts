import type { Context } from 'hono';
import type { Job } from '../base/repeat.ts';
import type { createRateLimits, RateLimits } from '../moderation/rate-limits.ts';
import type { RouteSpec } from '../protocol/api/route-spec.ts';
import type { Tier } from '../protocol/computer-settings.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { HireDependencies } from '../sessions/hire.ts';
import type { HirerLimits } from '../sessions/hirer-limits.ts';
import type { RemoteSessions } from '../sessions/sessions.ts';
import type { Exclusive } from '../store/locks.ts';
import type { NodeState } from '../store/tables/nodes.ts';
import type { Fleet } from './fleet.ts';

/** How a request reached this node. */
export interface Arrival {
  /** The client's network address, as bans and rate limits name it. */
  address: string;
  /** Another node has counted the request against the rate limit. */
  isCounted: boolean;
  /** Another node has counted this hire against the rate limit, and then refused it for lack of a slot. */
  isSecondChoice: boolean;
  /** This is false while a hire has yet to be offered to other nodes, one of which may have a free slot. */
  allowsQueue: boolean;
}

/** What a request that starts a computer, joins one or creates a room asks for. */
export interface PlacementRequest {
  tier: Tier;
  windowed?: boolean | undefined;
  roomId?: string | undefined;
  queueTimeoutS?: number;
}

/** Passes requests to other nodes. Each `to` method resolves with undefined if this node should answer. */
export interface Router {
  readArrival(c: Context): Arrival;
  /** Call this before any check, because the node that holds a session, a room or an MCP connection makes them all. */
  toHolder(c: Context, spec: RouteSpec): Promise<Response | undefined>;
  /** Passes on a stream that needs more than Redis carries. If its node is down, this one still has the log. */
  toStreamNode(c: Context, nodeId: string): Promise<Response | undefined>;
  toFreeNode(c: Context, request: PlacementRequest, body: string): Promise<Response | undefined>;
}

export type ClusterSettings = Parameters<typeof createRateLimits>[0] & { trustProxy: number };

/** All that differs between one process and several nodes. */
export interface Cluster {
  readonly role: 'alone' | 'api' | 'runtime';
  readonly router: Router;
  readonly rateLimits: RateLimits;
  readonly hirerLimits: HirerLimits;
  readonly exclusive: Exclusive;
  /** An API node has no computers of its own, and describes those of the runtime nodes instead. */
  readonly fleet?: Fleet;
  readStatus(): { redis?: boolean; runtimeNodes?: number };
  createRemoteSessions(deps: Dependencies): RemoteSessions;
  /** Wraps a job, so that each call has one of the nodes run it. */
  share(name: string, everyMs: number, job: Job): Job;
  /** Call this once the node answers requests, because other nodes may then send it some. */
  join(deps: Pick<HireDependencies, 'credentials' | 'sessions'>, readState: () => NodeState): Promise<void>;
  close(): Promise<void>;
}
