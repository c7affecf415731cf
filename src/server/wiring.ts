import { AsyncResource } from 'node:async_hooks';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import type { Logger } from 'pino';
import { ensureOwner } from '../accounts/accounts.ts';
import { ensureDefaultAgent } from '../accounts/agents.ts';
import { CdpTickets } from '../accounts/cdp-tickets.ts';
import { Credentials } from '../accounts/credentials.ts';
import { OauthTokens } from '../accounts/oauth/tokens.ts';
import { systemClock } from '../base/clock.ts';
import { hasCode } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import { packageVersion } from '../base/version.ts';
import { openEngines, openModels } from '../brain/index.ts';
import { openParserPool } from '../brain/parsing/parser-pool.ts';
import { behindNodeSecret } from '../cluster/node-gate.ts';
import { createOneProcess } from '../cluster/one-process.ts';
import { openCommerce } from '../commerce/index.ts';
import { readAuthorities } from '../guard/authorities.ts';
import { createGuardedFetch } from '../guard/guarded-fetch.ts';
import { readOutgoingProxies } from '../guard/outgoing-proxies.ts';
import { Batches } from '../jobs/batches/batches.ts';
import { readDatabaseTime } from '../jobs/schedules/records.ts';
import { JobRunner } from '../jobs/schedules/runner.ts';
import { Profiles } from '../library/profiles.ts';
import { StoredSecrets } from '../library/stored-secrets.ts';
import { SendQueues } from '../media/send-queues.ts';
import { Tier } from '../protocol/computer-settings.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import { Diary } from '../provenance/diary.ts';
import { openSigningKeys } from '../provenance/signing-keys.ts';
import { Rooms } from '../rooms/rooms.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { Sessions } from '../sessions/sessions.ts';
import { openDatabase } from '../store/database.ts';
import { lockFolder } from '../store/folder-lock.ts';
import { Heartbeat } from '../store/heartbeat.ts';
import { migrateUp } from '../store/migrator.ts';
import type { NodeState } from '../store/tables/nodes.ts';
import { chooseNodeUrl, planCluster } from './config/cluster.ts';
import { readNote, writeNote } from './config/data-folder.ts';
import { openMail } from './config/mail.ts';
import { describeWithheldModel, planMoney, planTokens } from './config/money.ts';
import type { Settings } from './config/settings.ts';
import { databaseLocation, noteStore, openBlobStore, openSealer } from './config/storage.ts';
import { openMedia } from './config/video.ts';
import { createApp } from './http/app.ts';
import { IdempotencyStore } from './http/idempotency-store.ts';
import type { Metrics } from './http/metrics.ts';
import { RecentAnswers } from './http/recent-answers.ts';
import type { Services } from './http/services.ts';
import { startDemoShop } from './pages/demo-shop/shop.ts';
import { createNotary, openRegistry } from './setup/chain-services.ts';
import { watchChains } from './setup/chain-watch.ts';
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
  { logger: log, metrics, isBrief }: { logger: Logger; metrics: Metrics; isBrief: boolean },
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
  const authorities = await readAuthorities(settings.trustCa);
  const sendMail = openMail(settings, authorities, logger);
  const proxies = readOutgoingProxies(env);
  // The libraries for models, chains and payments all call the global `fetch`.
  if (proxies) onClose((await import('../guard/proxied-dispatcher.ts')).proxyGlobalFetch(proxies, authorities));
  const egress = createGuardedFetch(policy, undefined, authorities, proxies);
  onClose(egress.close);
  const { model, modelBaseUrl: baseUrl, allowModel: allowed, reasoningEffort } = settings;
  const models = openModels({ env, model, baseUrl, allowed, reasoningEffort, guardedFetch: egress.patientFetch });
  const withheld = models.allowedIds.length > 0 && describeWithheldModel(money);
  if (withheld) logger.warn({ model: models.defaultId }, withheld);
  // The computers open before the database, so that the first browser starts meanwhile.
  const isApiNode = plan !== undefined && !isRuntimeNode;
  const computers = isApiNode
    ? undefined
    : await openComputers(settings, { policy, logger, isRealMoney: money.isReal });
  onClose(() => computers?.close());
  const blobs = await openBlobStore(settings);
  onClose(blobs.close);
  await noteStore(settings);
  // ffmpeg takes a while to list its options, and does so while the database opens.
  const openingMedia = openMedia(settings, blobs, computers?.isolation === 'jail', logger);
  const [, opened] = await Promise.allSettled([openingMedia, openDatabase(location, 'migrated')]);
  if (opened.status === 'fulfilled') onClose(() => opened.value.destroy());
  const media = await openingMedia;
  if (opened.status === 'rejected') throw opened.reason;
  const db = opened.value;
  await migrateUp(db);
  const sealer = await openSealer(settings);
  const signingKeys = await openSigningKeys(db, sealer);
  const heartbeat = new Heartbeat({ db, clock, nodeId });
  onClose(() => heartbeat.leave());
  const base = { db, sealer, clock, logger, nodeId, heartbeat };
  const cluster = plan
    ? await (await import('../cluster/several-nodes.ts')).openSeveralNodes(plan, base, settings)
    : createOneProcess(settings);
  onClose(cluster.close);
  const runtime = computers ?? cluster.fleet;
  if (!runtime) throw new TypeError('Only an API node has no computers.');

  const ownerId = await ensureOwner(db);
  // Runtime nodes come and go, so with several the agent has a price for every tier, and is listed for those that are up.
  const prices = Object.fromEntries((plan ? Tier.options : runtime.tiers).map((tier) => [tier, money.price]));
  await ensureDefaultAgent(db, ownerId, prices, money.payTo);
  const { chains } = money;
  const commerce = await openCommerce({ ...base, dataDir, minuteMs, chains });
  onClose(() => commerce.close());
  // An outage that opening the chains has tolerated must not stop the start here.
  await commerce.checkListing({ agentId: DEFAULT_AGENT_ID, price: money.price, payTo: money.payTo }).catch((error) => {
    if (!hasCode(error, 'chain_unavailable')) throw error;
    logger.warn(error.message);
  });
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
    sendMail,
    minuteMs,
    parse: parsers.parse,
    billing: commerce.billing,
    profiles: new Profiles(db, sealer),
    storedSecrets: new StoredSecrets(db, sealer),
    diary: new Diary(db, sealer),
    notary: createNotary(commerce, settings),
    tally: metrics,
    issuer: url,
    tokenLimit: planTokens(settings),
    modelFloor: money.modelFloor,
    engines: openEngines(settings, computers?.programJail),
    stepTimeoutMs: settings.stepTimeout * 1000,
    retentionMs: settings.retentionHours * 3_600_000,
    logRetentionMs: settings.logRetentionDays && settings.logRetentionDays * 86_400_000,
  };
  const { router, rateLimits, hirerLimits } = cluster;
  const sessions = new Sessions(deps, cluster.createRemoteSessions(deps));
  const hireDeps = { ...deps, sessions, rateLimits, hirerLimits, sessionsPerHirer: settings.sessionsPerHirer };
  const rooms = new Rooms(hireDeps);
  const batches = new Batches(hireDeps, isApiNode ? 'none' : isBrief ? 'asked' : 'all');
  const idempotency = new IdempotencyStore(db, sealer, nodeId);
  await idempotency.dropUnfinished([nodeId]);

  const info = (): ServerInfo => ({
    version: packageVersion(),
    testMoney: commerce.billing.testMoney,
    faucet: commerce.faucet !== null,
    minuteMs,
    isolation: runtime.isolation,
    desktop: runtime.desktop,
    windowed: runtime.windowed,
    video: cluster.fleet?.hasVideo ?? media.video !== undefined,
    hasModel: models.defaultId !== null,
    modelKeyVariables: models.keyVariables,
    demo: shop?.job ?? null,
  });
  const services: Services = {
    ...hireDeps,
    settings,
    url,
    info,
    rooms,
    batches,
    commerce,
    chainWatch: chains.kind === 'public' ? watchChains(commerce.chains, money.price, { logger, metrics }) : undefined,
    idempotency,
    recentAnswers: new RecentAnswers(),
    metrics,
    cluster,
    router,
    readTime: readDatabaseTime,
    instance: newId('run'),
    inFlight: listener.inFlight,
    cdpTickets: new CdpTickets(credentials),
    oauthTokens: new OauthTokens(db, sealer, credentials),
    sendQueues: new SendQueues(),
    registry: await openRegistry(commerce, settings),
  };

  let nodeUrl: string | undefined;
  const readState = createStateReader(services, plan?.terms ?? {}, () => nodeUrl);
  // Another node would take over whatever this one began before its first heartbeat.
  await heartbeat.beat(readState());
  const jobRunner = new JobRunner(services);
  onClose(startScheduler(services, ownerId, readState, jobRunner));
  // Upkeep may have taken up a turn, which must end even if the rest of the start fails.
  onClose(() => rooms.close());
  onClose(() => batches.close());

  async function open(): Promise<void> {
    const answer = getRequestListener(createApp(services).fetch, { overrideGlobalObjects: false });
    // The binding marks a request's work as this server's, for when one of its promises is left unhandled.
    const handler: RequestListener = AsyncResource.bind(answer);
    await computers?.warmed();
    listener.serve(plan?.isRuntime ? behindNodeSecret(plan.secret, handler) : handler);
    onClose(async () => {
      await batches.close();
      await Promise.all([rooms.close(), sessions.close()]);
      await jobRunner.close();
      // The listener closes before the database, so that open streams can still read their last event.
      await listener.close();
    });
    if (plan?.isRuntime) nodeUrl = chooseNodeUrl(settings, listener);
    await cluster.join(services, readState);
    jobRunner.open();
  }
  return { services, listener, ownerId, open };
}

/** `findUrl` gives the address at which this node takes other nodes' requests, once it does. */
function createStateReader(
  services: Services,
  terms: NodeState['terms'],
  findUrl: () => string | undefined,
): () => NodeState {
  const { runtime, sessions, settings } = services;
  const { version, isolation, desktop, windowed, video } = services.info();
  const offer = { isolation, desktop, windowed, video, tiers: runtime.tiers, slots: settings.maxSessions };
  return () => {
    const url = findUrl();
    const computers = url ? { ...offer, url, sessions: sessions.allOpen().length } : null;
    return { version, terms, isDraining: sessions.isDraining, computers };
  };
}
