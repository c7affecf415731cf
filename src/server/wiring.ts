import { AsyncResource } from 'node:async_hooks';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Logger } from 'pino';
import { ensureOwner } from '../accounts/accounts.ts';
import { ensureDefaultAgent } from '../accounts/agents.ts';
import { Credentials } from '../accounts/credentials.ts';
import { sweepNonces } from '../accounts/wallet-sign-in.ts';
import { systemClock } from '../base/clock.ts';
import { newId } from '../base/id.ts';
import { packageVersion } from '../base/version.ts';
import { openEngines, openModels } from '../brain/index.ts';
import { openParserPool } from '../brain/parsing/parser-pool.ts';
import { behindNodeSecret } from '../cluster/node-gate.ts';
import { openCommerce } from '../commerce/index.ts';
import { openGuardedFetch } from '../guard/guarded-fetch.ts';
import { Profiles } from '../library/profiles.ts';
import { sweepOrigins } from '../moderation/origins.ts';
import { DEFAULT_AGENT_ID } from '../protocol/agent.ts';
import { Tier } from '../protocol/computer-settings.ts';
import type { NodeState } from '../protocol/node-state.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import { Diary } from '../provenance/diary.ts';
import { openSigningKeys } from '../provenance/signing-keys.ts';
import { Rooms } from '../rooms/rooms.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { Sessions } from '../sessions/sessions.ts';
import { openDatabase } from '../store/database.ts';
import { lockFolder } from '../store/folder-lock.ts';
import { migrateUp } from '../store/migrator.ts';
import { vacuumPglite } from '../store/pglite-vacuum.ts';
import { nodeUrlOf, planCluster } from './config/cluster.ts';
import { readNote, writeNote } from './config/data-folder.ts';
import { defaultPricesOf } from './config/desktop.ts';
import { planMoney } from './config/money.ts';
import type { Settings } from './config/settings.ts';
import { databaseLocation, noteStore, openBlobStore, openSealer } from './config/storage.ts';
import { openMedia } from './config/video.ts';
import { createApp } from './http/app.ts';
import { IdempotencyStore } from './http/idempotency-store.ts';
import type { Metrics } from './http/metrics.ts';
import { createRateLimits } from './http/rate-limits.ts';
import type { Services } from './http/services.ts';
import { startDemoShop } from './pages/demo-shop/shop.ts';
import { createNotary, createRegistry } from './setup/chain-services.ts';
import { buildAddressPolicy, openComputers } from './setup/computers.ts';
import { type Listener, listen } from './setup/listener.ts';
import { startScheduler } from './setup/scheduler.ts';

export type OnClose = (closer: () => unknown) => void;

export interface Wired {
  services: Services;
  listener: Listener;
  ownerId: string;
  /** Begins to answer requests, and tells the other nodes so. */
  open(): Promise<void>;
}

/** Joins the layers into one process, an API node or a runtime node. What it opens is closed in reverse order. */
export async function wire(
  settings: Settings,
  isRuntimeNode: boolean,
  { logger: log, metrics }: { logger: Logger; metrics: Metrics },
  onClose: OnClose,
): Promise<Wired> {
  const { dataDir, minuteMs, env } = settings;
  const clock = systemClock;
  const money = planMoney(settings);
  const plan = planCluster(settings, money, isRuntimeNode);
  const location = databaseLocation(settings);

  onClose(await lockFolder(dataDir));
  const nodeId = (await readNote(dataDir, 'node-id')) ?? (await writeNote(dataDir, 'node-id', newId('nod')));
  const logger = plan ? log.child({ nodeId }) : log;
  const listener = await listen(settings.host, settings.port);
  onClose(listener.close);
  const url = settings.publicUrl ?? listener.localUrl;

  // Each node's shop would have its own address, and a hirer does not choose a node.
  const shop = settings.demoShop && !plan ? await startDemoShop() : undefined;
  if (shop) onClose(shop.close);
  const policy = buildAddressPolicy(settings, listener.port, shop);
  const egress = await openGuardedFetch(policy);
  onClose(egress.close);
  const { model, modelBaseUrl: baseUrl, allowModel: allowed } = settings;
  const models = openModels({ env, model, baseUrl, allowed, guardedFetch: egress.fetch });
  // Before the database, so that the first browser starts meanwhile.
  const isApiNode = plan !== undefined && !isRuntimeNode;
  const computers = isApiNode
    ? undefined
    : await openComputers(settings, { policy, logger, isRealMoney: money.isReal });
  onClose(() => computers?.close());
  const blobs = await openBlobStore(settings);
  onClose(blobs.close);
  await noteStore(settings);
  const media = openMedia(settings, blobs, computers?.isolation === 'jail');

  const db = await openDatabase(location);
  onClose(() => db.destroy());
  await migrateUp(db);
  const sealer = await openSealer(settings);
  const signingKeys = await openSigningKeys(db, sealer);
  const base = { db, sealer, clock, logger, nodeId };
  const cluster = plan && (await (await import('../cluster/cluster.ts')).openCluster(plan, base, settings));
  onClose(() => cluster?.close());
  const runtime = computers ?? cluster?.fleet;
  if (!runtime) throw new TypeError('A node with no computers is one of several.');

  const ownerId = await ensureOwner(db);
  // Runtime nodes come and go, so with several the agent has a price for every tier, and is listed for those that are up.
  await ensureDefaultAgent(db, ownerId, defaultPricesOf(money.price, plan ? Tier.options : runtime.tiers), money.payTo);
  const { chains } = money;
  const commerce = await openCommerce({ ...base, dataDir, minuteMs, chains, exclusive: cluster?.exclusive });
  onClose(() => commerce.close());
  await commerce.checkListing({ agentId: DEFAULT_AGENT_ID, price: money.price, payTo: money.payTo });
  await commerce.fundForTesting(ownerId);

  const credentials = new Credentials(db);
  const parsers = openParserPool();
  onClose(parsers.close);
  const deps: Dependencies = {
    ...base,
    runtime,
    media,
    blobs,
    models,
    credentials,
    signingKeys,
    egress,
    minuteMs,
    parse: parsers.parse,
    billing: commerce.billing,
    profiles: new Profiles(db, sealer),
    diary: new Diary(db, sealer),
    notary: createNotary(commerce, settings),
    tally: metrics,
    issuer: url,
    tokensPerMinute: settings.tokensPerMinute,
    engines: openEngines(settings, computers?.programJail),
    stepTimeoutMs: settings.stepTimeout * 1000,
    retentionMs: settings.retentionHours * 3_600_000,
    logRetentionMs: settings.logRetentionDays && settings.logRetentionDays * 86_400_000,
  };
  const sessions = new Sessions(deps, cluster?.elsewhere(deps));
  const rooms = new Rooms({ ...deps, sessions, sessionsPerHirer: settings.sessionsPerHirer });
  const idempotency = new IdempotencyStore(db, sealer, nodeId);
  await idempotency.dropUnfinished();
  const shared = {
    answers: () => idempotency.sweep(),
    credentials: () => credentials.sweep(),
    nonces: () => sweepNonces(db),
    origins: () => sweepOrigins(db),
    fees: () => commerce.countFees(ownerId),
    ...(location.kind === 'pglite' && { vacuum: () => vacuumPglite(db) }),
    ...cluster?.chores,
  };
  const own = computers ? [() => rooms.upkeep()] : [];
  onClose(await startScheduler(deps, sessions, { own, shared, share: cluster?.share }));
  // Upkeep may have taken up a turn, which must end even if the rest of the start fails.
  onClose(() => rooms.close());

  const info = (): ServerInfo => ({
    version: packageVersion(),
    testMoney: commerce.billing.testMoney,
    faucet: commerce.faucet !== null,
    minuteMs,
    isolation: runtime.isolation,
    desktop: runtime.desktop,
    video: computers ? media.video !== undefined : Boolean(cluster?.fleet.hasVideo),
    modelKeyVariables: models.keyVariables,
    demo: shop?.job ?? null,
  });
  const services: Services = {
    ...deps,
    settings,
    url,
    info,
    sessions,
    rooms,
    commerce,
    idempotency,
    metrics,
    cluster,
    instance: newId('run'),
    router: cluster?.router(deps),
    limits: cluster?.limits ?? createRateLimits(settings),
    registry: createRegistry(commerce, settings),
  };

  async function open(): Promise<void> {
    const answer = getRequestListener(createApp(services).fetch, { overrideGlobalObjects: false });
    // Bound, so that a request's work is known as this server's when one of its promises is left unhandled.
    const handler: RequestListener = AsyncResource.bind(answer);
    await computers?.warmed();
    listener.serve(plan?.isRuntime ? behindNodeSecret(plan.secret, handler) : handler);
    onClose(async () => {
      await Promise.all([rooms.close(), sessions.close()]);
      // Before the database closes, so that open streams can still read their last event.
      await listener.close();
    });
    if (plan) await cluster?.join(deps, sessions, stateOf(services, plan.terms, nodeUrlOf(settings, listener)));
  }
  return { services, listener, ownerId, open };
}

function stateOf(services: Services, terms: NodeState['terms'], url: string): () => NodeState {
  const { cluster, runtime, sessions, settings } = services;
  const { version, isolation, desktop, video } = services.info();
  const offer = { url, isolation, desktop, video, tiers: runtime.tiers, places: settings.maxSessions };
  return () => ({
    version,
    terms,
    isDraining: sessions.isDraining,
    computers: cluster?.isApi ? null : { ...offer, sessions: sessions.allOpen().length },
  });
}
