import { sql } from 'kysely';
import { diskFull } from '../../base/disk.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import type { HEALTH_ROUTES } from '../../protocol/api/server.ts';
import { shuttingDown } from '../../sessions/errors.ts';
import { disksHaveSpace } from '../http/disk-check.ts';
import type { Handlers } from '../http/handlers.ts';
import type { Services } from '../http/services.ts';

const DATABASE_MS = 2000;

export function healthHandlers(services: Services): Handlers<typeof HEALTH_ROUTES> {
  const { info, instance, nodeId, db, sessions, cluster, metrics, settings } = services;
  const count = (status: string) => () => sessions.allOpen().filter(({ record }) => record.status === status).length;
  metrics.gauge('sessions_live', 'Live sessions on this node', count('live'));
  metrics.gauge('sessions_provisioning', 'Sessions here that start, or wait for a slot', count('provisioning'));
  metrics.gauge('places', "This node's --max-sessions", () => (cluster.role === 'api' ? 0 : settings.maxSessions));
  metrics.gauge('draining', '1 once this node has been told to stop', () => Number(sessions.isDraining));
  if (cluster.role !== 'alone') {
    metrics.gauge('runtime_nodes', 'Runtime nodes that are alive', () => cluster.readStatus().runtimeNodes ?? 0);
    metrics.gauge('redis_up', '1 while this node reaches Redis', () => Number(cluster.readStatus().redis));
  }

  // Probes share one query, so that they cost the database little however often they come.
  let asking: Promise<unknown> | undefined;
  async function requireDatabase(): Promise<void> {
    asking ??= sql`select 1`.execute(db).finally(() => {
      asking = undefined;
    });
    if (await within(asking, DATABASE_MS).catch(ignoreError('probing the database'))) return;
    throw new AgentComputerError('storage_unavailable', 'This node does not reach its database.');
  }

  return {
    'GET /api/server': info,
    'GET /healthz': () => ({ instance }),
    'GET /readyz': async () => {
      if (sessions.isDraining) throw shuttingDown();
      if (!(await disksHaveSpace(settings))) throw diskFull();
      await requireDatabase();
      return { nodeId, ...cluster.readStatus(), ...services.chainWatch?.summarize() };
    },
    'GET /metrics': async ({ c }) => c.body(await metrics.text(), 200, { 'Content-Type': metrics.contentType }),
  };
}
