import { getConnInfo } from '@hono/node-server/conninfo';
import type { Context } from 'hono';
import { clientAddress } from '../base/http/client-address.ts';
import { createRateLimits } from '../moderation/rate-limits.ts';
import { localHirerLimits } from '../sessions/hirer-limits.ts';
import { exclusiveInProcess } from '../store/locks.ts';
import type { Arrival, Cluster, ClusterSettings } from './cluster.ts';

/** The cluster of a server that is alone: it answers every request itself, and counts in memory. */
export function createOneProcess(settings: ClusterSettings): Cluster {
  const nothing = async (): Promise<undefined> => undefined;
  return {
    role: 'alone',
    router: {
      readArrival: (c) => readDirectArrival(c, settings),
      toHolder: nothing,
      toStreamNode: nothing,
      toFreeNode: nothing,
    },
    rateLimits: createRateLimits(settings),
    hirerLimits: localHirerLimits(),
    exclusive: exclusiveInProcess(),
    readStatus: () => ({}),
    createRemoteSessions: () => ({ watch: nothing, readStates: async () => new Map(), end: nothing }),
    share: (_name, _everyMs, job) => job,
    join: nothing,
    close: nothing,
  };
}

export function readDirectArrival(c: Context, { trustProxy }: ClusterSettings): Arrival {
  const address = clientAddress(getConnInfo(c).remote.address ?? '', c.req.header('x-forwarded-for'), trustProxy);
  return { address, isCounted: false, isSecondChoice: false, allowsQueue: true };
}
