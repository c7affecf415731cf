import type { CdpTickets } from '../../accounts/cdp-tickets.ts';
import type { OauthTokens } from '../../accounts/oauth/tokens.ts';
import type { Cluster, Router } from '../../cluster/cluster.ts';
import type { Commerce } from '../../commerce/index.ts';
import type { Batches } from '../../jobs/batches/batches.ts';
import type { JobDependencies } from '../../jobs/schedules/dependencies.ts';
import type { SendQueues } from '../../media/send-queues.ts';
import type { ServerInfo } from '../../protocol/server-info.ts';
import type { Rooms } from '../../rooms/rooms.ts';
import type { Settings } from '../config/settings.ts';
import type { Registry } from '../setup/chain-services.ts';
import type { ChainWatch } from '../setup/chain-watch.ts';
import type { IdempotencyStore } from './idempotency-store.ts';
import type { InFlight } from './in-flight.ts';
import type { Metrics } from './metrics.ts';
import type { RecentAnswers } from './recent-answers.ts';

/** Everything that the server is made of. Each group of handlers takes the members that it uses. */
export interface Services extends JobDependencies {
  settings: Settings;
  /** The address that links begin with. */
  url: string;
  /** This id differs on each start. */
  instance: string;
  /** On an API node, the answer changes as runtime nodes come and go. */
  info(): ServerInfo;
  rooms: Rooms;
  batches: Batches;
  commerce: Commerce;
  /** Undefined unless the networks are public. */
  chainWatch: ChainWatch | undefined;
  idempotency: IdempotencyStore;
  recentAnswers: RecentAnswers;
  cdpTickets: CdpTickets;
  oauthTokens: OauthTokens;
  inFlight: InFlight;
  sendQueues: SendQueues;
  registry: Registry | undefined;
  metrics: Metrics;
  cluster: Cluster;
  router: Router;
}
