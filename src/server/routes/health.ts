import { sql } from 'kysely';
import { z } from 'zod';
import { diskFull } from '../../base/disk.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { ignore, within } from '../../base/waiting.ts';
import { shuttingDown } from '../../sessions/sessions.ts';
import { disksHaveSpace } from '../http/disk-check.ts';
import { type Route, route } from '../http/route.ts';
import type { Services } from '../http/services.ts';

const DATABASE_MS = 2000;

const Readiness = z.object({
  nodeId: z.string(),
  redis: z.boolean().optional().describe('With several nodes. A node serves without it, so it stays ready'),
  runtimeNodes: z.int().optional(),
});

export function healthRoutes({ instance, nodeId, db, sessions, cluster, metrics, settings }: Services): Route[] {
  const runtimeNodes = (): number => cluster?.directory.peers.filter(({ computers }) => computers).length ?? 0;
  const count = (status: string) => () => sessions.allOpen().filter(({ record }) => record.status === status).length;
  metrics.gauge('sessions_live', 'Live sessions on this node', count('live'));
  metrics.gauge('sessions_provisioning', 'Sessions here that start, or wait for a place', count('provisioning'));
  metrics.gauge('places', "This node's --max-sessions", () => (cluster?.isApi ? 0 : settings.maxSessions));
  metrics.gauge('draining', '1 once this node has been told to stop', () => Number(sessions.isDraining));
  if (cluster) {
    metrics.gauge('runtime_nodes', 'Runtime nodes that are alive', runtimeNodes);
    metrics.gauge('redis_up', '1 while this node reaches Redis', () => Number(cluster.hasRedis));
  }

  // Probes share one query, so that they cost the database little however often they come.
  let asking: Promise<unknown> | undefined;
  async function requireDatabase(): Promise<void> {
    asking ??= sql`select 1`.execute(db).finally(() => {
      asking = undefined;
    });
    if (await within(asking, DATABASE_MS).catch(ignore)) return;
    throw new AgentComputerError('storage_unavailable', 'This node does not reach its database.');
  }

  // A probe that is refused for its rate would have a healthy node restarted.
  const probe = { method: 'get', access: 'public', isProbe: true } as const;
  return [
    route(
      {
        ...probe,
        path: '/healthz',
        summary: 'Whether this process is up',
        answers: { 200: z.object({ instance: z.string().describe('Differs on each start') }) },
      },
      ({ c }) => c.json({ instance }),
    ),
    route(
      {
        ...probe,
        path: '/readyz',
        summary: 'Whether this node should be sent requests: 503 while it drains, has no database or has a full disk',
        answers: { 200: Readiness },
      },
      async ({ c }) => {
        if (sessions.isDraining) throw shuttingDown();
        if (!(await disksHaveSpace(settings))) throw diskFull();
        await requireDatabase();
        return c.json({ nodeId, ...(cluster && { redis: cluster.hasRedis, runtimeNodes: runtimeNodes() }) });
      },
    ),
    route(
      {
        method: 'get',
        path: '/metrics',
        summary: "This node's metrics, for Prometheus",
        access: 'operator',
        scope: 'read',
        answers: { 200: 'text/plain' },
      },
      async ({ c }) => c.body(await metrics.text(), 200, { 'Content-Type': metrics.contentType }),
    ),
  ];
}
