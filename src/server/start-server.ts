import { rm } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { destination, pino } from 'pino';
import { openEngines, openModels } from '../brain/index.ts';
import { openCommerce } from '../commerce/index.ts';
import { type AddressPolicy, parseEndpoint } from '../guard/address-policy.ts';
import { openGuardedFetch } from '../guard/guarded-fetch.ts';
import { ensureOwner } from '../identity/accounts.ts';
import { ensureDefaultAgent } from '../identity/agents.ts';
import { Credentials, mint } from '../identity/credentials.ts';
import { Profiles } from '../identity/profiles.ts';
import { sweepNonces } from '../identity/wallet-sign-in.ts';
import { DEFAULT_AGENT_ID } from '../protocol/agent.ts';
import { systemClock } from '../protocol/clock.ts';
import { AgentComputerError } from '../protocol/errors.ts';
import { newId } from '../protocol/id.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import { Diary } from '../provenance/diary.ts';
import { openSigningKeys } from '../provenance/signing-keys.ts';
import { openRuntime, type Remote, type Runtime } from '../runtime/index.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import { startReaper } from '../sessions/reaper.ts';
import { Rooms } from '../sessions/rooms/rooms.ts';
import { Sessions } from '../sessions/sessions.ts';
import { openDatabase } from '../store/database.ts';
import { lockFolder } from '../store/folder-lock.ts';
import { migrateUp } from '../store/migrator.ts';
import { createApp } from './app.ts';
import { notaryOf, registryOf } from './chain-services.ts';
import { readNote, writeNote } from './data-folder.ts';
import { startDemoShop } from './demo-shop/shop.ts';
import { defaultPricesOf, desktopOf } from './desktop-settings.ts';
import { Answers } from './http/answers.ts';
import { isLoopback } from './http/host-check.ts';
import { createRateLimits } from './http/rate-limits.ts';
import { listen } from './listener.ts';
import { planMoney } from './money-settings.ts';
import { signInLink } from './routes/sign-in.ts';
import { parseSettings, type ServerOptions, type Settings } from './settings.ts';
import { databaseLocation, openSealer } from './storage.ts';
import { packageVersion } from './version.ts';
import { mediaOf } from './video-settings.ts';

export interface Server {
  url: string;
  /** The owner's key. */
  apiKey: string;
  /** The local EVM chain, when the money is local test money. */
  chain: { network: string; rpcUrl: string; usdc: string; payTo: string } | undefined;
  /** The local Solana chain, likewise. */
  solana: { network: string; rpcUrl: string; tokens: { symbol: string; asset: string }[] } | undefined;
  info: ServerInfo;
  /** Why computers run with no jail, if they do. */
  isolationNote: string | null;
  /** A single-use link that signs the owner in. */
  signInLink(): Promise<string>;
  openSessions(): number;
  /** Resolves once there has been no session and no request for this long, or when the signal aborts. */
  idle(ms: number, signal: AbortSignal): Promise<void>;
  /** Ends every session with its receipt, and lets go of everything. Safe to repeat. */
  close(): Promise<void>;
}

const IDLE_POLL_MS = 250;

type Closer = () => Promise<unknown>;

/**
 * Wires the layers into one server. The options are the flags of `serve`, in camel case.
 *
 * @example const server = await startServer({ port: 0, price: 0 });
 */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const settings = parseSettings(options);
  const logger = pino({ level: settings.logLevel, base: null }, destination({ fd: 2, sync: true }));
  const closers: Closer[] = [];
  let closing: Promise<void> | undefined;

  async function unwind(): Promise<void> {
    for (const closer of closers.toReversed()) await closer().catch((err) => logger.warn({ err }, 'could not close'));
  }
  const close = (): Promise<void> => (closing ??= unwind());

  try {
    return { ...(await wire(settings, logger, (closer) => closers.push(closer))), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function wire(
  settings: Settings,
  logger: Dependencies['logger'],
  onClose: (closer: Closer) => void,
): Promise<Omit<Server, 'close'>> {
  const { dataDir, minuteMs, env } = settings;
  const clock = systemClock;
  const money = planMoney(settings);
  const allowPrivate = settings.allowPrivate.map(parseEndpoint);
  const location = databaseLocation(settings);

  onClose(await lockFolder(dataDir));
  const listener = await listen(settings.host, settings.port);
  onClose(listener.close);
  const url = settings.publicUrl ?? listener.localUrl;

  const shop = settings.demoShop ? await startDemoShop() : undefined;
  if (shop) {
    onClose(shop.close);
    allowPrivate.push(shop.endpoint);
  }
  const policy: AddressPolicy = { allowPrivate, own: { ports: [listener.port], addresses: ownAddresses() } };
  const guarded = await openGuardedFetch(policy);
  onClose(guarded.close);
  const { model, modelBaseUrl: baseUrl, allowModel: allowed } = settings;
  const models = openModels({ env, model, baseUrl, allowed, guardedFetch: guarded.fetch });

  const { maxSessions, warm, chromium: chromiumPath } = settings;
  const { memoryLimitMb, cpuLimitS, processLimit, diskLimitMb } = settings;
  const resources = { memoryLimitMb, cpuLimitS, processLimit, diskLimitMb };
  const browsers = { warm, chromiumPath, remote: remoteOf(settings) };
  const workDir = join(dataDir, 'computers');
  const desktop = desktopOf(settings);
  const runtime = await openRuntime({ ...browsers, ...resources, desktop, policy, maxSessions, workDir, logger });
  onClose(() => runtime.close());
  requireJailWhereExposed(runtime, settings, money.isReal);
  const { missing } = runtime.desktop;
  if (missing && desktop.kind !== 'off') logger.info({ missing }, 'The desktop tier is not offered.');
  const media = mediaOf(settings, runtime.isolation === 'jail');

  const db = await openDatabase(location);
  onClose(() => db.destroy());
  await migrateUp(db);
  const sealer = await openSealer(settings);
  const signingKeys = await openSigningKeys(db, sealer);
  const credentials = new Credentials(db);
  const ownerId = await ensureOwner(db);
  const nodeId = (await readNote(dataDir, 'node-id')) ?? (await writeNote(dataDir, 'node-id', newId('nod')));
  const apiKey = await ensureOwnerKey(dataDir, credentials, ownerId, `owner.key of ${nodeId}`);
  await ensureDefaultAgent(db, ownerId, defaultPricesOf(money.price, runtime.tiers), money.payTo);

  const commerce = await openCommerce({ db, sealer, dataDir, minuteMs, clock, logger, chains: money.chains });
  onClose(() => commerce.close());
  const { billing, localChain } = commerce;
  await commerce.checkListing({ agentId: DEFAULT_AGENT_ID, price: money.price, payTo: money.payTo });
  if (localChain) await commerce.fundForTesting(ownerId);

  const deps: Dependencies = {
    db,
    runtime,
    media,
    models,
    billing,
    credentials,
    profiles: new Profiles(db, sealer),
    signingKeys,
    sealer,
    egress: guarded,
    diary: new Diary(db, sealer),
    notary: notaryOf(commerce, settings),
    clock,
    logger,
    nodeId,
    issuer: url,
    filesDir: join(dataDir, 'files'),
    minuteMs,
    tokensPerMinute: settings.tokensPerMinute,
    engines: openEngines(settings),
    stepTimeoutMs: settings.stepTimeout * 1000,
    retentionMs: settings.retentionHours * 3_600_000,
  };
  const sessions = new Sessions(deps);
  const rooms = new Rooms({ ...deps, sessions, sessionsPerHirer: settings.sessionsPerHirer });
  const answers = new Answers(db, sealer, nodeId);
  await answers.dropUnfinished();
  onClose(
    await startReaper(deps, sessions, [
      () => rooms.upkeep(),
      () => answers.sweep(),
      () => credentials.sweep(),
      () => sweepNonces(db),
      () => commerce.countFees(ownerId),
    ]),
  );

  // Upkeep may have taken up a turn, which must end even if the rest of the start fails.
  onClose(() => rooms.close());

  const info: ServerInfo = {
    version: packageVersion(),
    testMoney: billing.testMoney,
    faucet: commerce.faucet !== null,
    minuteMs,
    isolation: runtime.isolation,
    desktop: runtime.desktop,
    video: media.video !== undefined,
    modelKeyVariables: models.keyVariables,
    demo: shop?.job ?? null,
  };
  const instance = newId('run');
  const limits = createRateLimits(settings);
  const registry = registryOf(commerce, settings);
  const app = createApp({
    ...deps,
    settings,
    url,
    instance,
    info,
    sessions,
    rooms,
    commerce,
    answers,
    limits,
    registry,
  });
  await runtime.warmed();
  listener.serve(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  onClose(async () => {
    await rm(join(dataDir, 'running.json'), { force: true });
    await Promise.all([rooms.close(), sessions.close()]);
    // Before the database closes, so that open streams can still read their last event.
    await listener.close();
  });
  await writeNote(dataDir, 'running.json', JSON.stringify({ url: listener.localUrl, instance, pid: process.pid }));

  const offers = await billing.offers({ agentId: DEFAULT_AGENT_ID, price: money.price, payTo: money.payTo });
  const payTo = offers.find((offer) => offer.network === localChain?.network)?.payTo;
  return {
    url,
    apiKey,
    chain: localChain && payTo ? { ...localChain, payTo } : undefined,
    solana: commerce.localSolana ?? undefined,
    info,
    isolationNote: runtime.isolationNote,
    openSessions: () => sessions.openIds().length,
    async idle(ms, signal) {
      for (let usedAt = Date.now(); !signal.aborted && Date.now() - usedAt < ms; ) {
        await clock.sleep(IDLE_POLL_MS, signal).catch(() => {});
        const isBusy = sessions.openIds().length > 0 || rooms.hasTurns;
        usedAt = isBusy ? Date.now() : Math.max(usedAt, listener.lastRequestAt());
      }
    },
    signInLink: () => signInLink({ credentials, url }, ownerId),
  };
}

function remoteOf({ remoteCdp, steelUrl }: Settings): Remote | undefined {
  if (steelUrl) return { kind: 'steel', url: steelUrl };
  return remoteCdp ? { kind: 'cdp', url: remoteCdp } : undefined;
}

function requireJailWhereExposed(runtime: Runtime, settings: Settings, isRealMoney: boolean): void {
  const isExposed = isRealMoney || settings.publicUrl !== undefined || !isLoopback(settings.host);
  if (!isExposed || settings.allowUnjailed) return;
  if (settings.desktop === 'cua') {
    const risk = 'Every hirer gets the same cua machine, with its network and whatever the last one left on it';
    throw new AgentComputerError(
      'invalid_setting',
      `${risk}. To serve other machines or real money, add --allow-unjailed.`,
    );
  }
  if (runtime.isolation === 'jail') return;
  const remedy = runtime.isolation === 'remote' ? 'use local ones' : 'run "agent-computer doctor --fix"';
  const message =
    `With another --host, a --public-url or real money, browsers need a jail: ${remedy}, ` +
    `or accept the risk with --allow-unjailed. ${runtime.isolationNote}`;
  throw new AgentComputerError('invalid_setting', message);
}

/** The file is the one place where the owner's key stands in clear. Deleting it replaces the key at the next start. */
async function ensureOwnerKey(
  dataDir: string,
  credentials: Credentials,
  accountId: string,
  name: string,
): Promise<string> {
  const kept = await readNote(dataDir, 'owner.key');
  if (kept && (await credentials.find(kept))) return kept;
  const key = mint({ kind: 'key', for: { accountId }, name });
  await credentials.revokeNamed(accountId, name);
  await credentials.save(key);
  return writeNote(dataDir, 'owner.key', key.secret);
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
}
