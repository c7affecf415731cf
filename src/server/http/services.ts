import type { Cluster } from '../../cluster/cluster.ts';
import type { Router } from '../../cluster/router.ts';
import type { Commerce } from '../../commerce/index.ts';
import type { ServerInfo } from '../../protocol/server-info.ts';
import type { Rooms } from '../../rooms/rooms.ts';
import type { Dependencies } from '../../sessions/dependencies.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import type { Settings } from '../config/settings.ts';
import type { Registry } from '../setup/chain-services.ts';
import type { IdempotencyStore } from './idempotency-store.ts';
import type { Metrics } from './metrics.ts';
import type { RateLimits } from './rate-limits.ts';

/** What routes work with. */
export interface Services extends Dependencies {
  settings: Settings;
  /** The address in links. */
  url: string;
  /** Differs on each start. */
  instance: string;
  /** On an API node it changes as runtime nodes come and go. */
  info(): ServerInfo;
  sessions: Sessions;
  rooms: Rooms;
  commerce: Commerce;
  idempotency: IdempotencyStore;
  limits: RateLimits;
  registry: Registry | undefined;
  metrics: Metrics;
  /** Both are set with several nodes. */
  cluster: Cluster | undefined;
  router: Router | undefined;
}
