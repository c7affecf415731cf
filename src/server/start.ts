import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { destination, pino } from 'pino';
import { explainDiskFull } from '../base/disk.ts';
import { messageOf } from '../base/errors.ts';
import { onIgnoredError } from '../base/ignored-errors.ts';
import { clip } from '../base/text.ts';
import { sleepOrAbort } from '../base/waiting.ts';
import { redactAddresses } from '../guard/redact-addresses.ts';
import { DEFAULT_AGENT_ID } from '../protocol/defaults.ts';
import type { ServerInfo } from '../protocol/server-info.ts';
import { chooseNodeUrl } from './config/cluster.ts';
import { BACKGROUND_VARIABLE, fingerprintSettings, type RunningNote, writeNote } from './config/data-folder.ts';
import { planMoney } from './config/money.ts';
import { DRAIN_AMONG_NODES_S, NODE_PORT, parseSettings, type ServerOptions, type Settings } from './config/settings.ts';
import { Metrics } from './http/metrics.ts';
import { issueSignInLink } from './routes/sign-in.ts';
import { ensureOwnerKey } from './setup/owner-key.ts';
import { type ProcessOwner, watchRejections } from './setup/stray-rejections.ts';
import { type OnClose, type Wired, wire } from './wiring.ts';

const POLL_MS = 250;
const MAX_IGNORED_ERROR_CHARS = 300;
/** Lines wait in memory while the log's disk is full, and those beyond this are dropped. */
const MAX_UNWRITTEN_LOG_BYTES = 4 * 1024 * 1024;

interface Running {
  url: string;
  /** @internal */
  info: ServerInfo;
  /** Why computers run with no jail, if they do. @internal */
  isolationNote: string | null;
  /** @internal */
  openSessions(): number;
  /** A session is open, or a room or a batch has work. @internal */
  isBusy(): boolean;
  /** Resolves once there has been no session and no request for this long, or when the signal aborts. @internal */
  idle(ms: number, signal: AbortSignal): Promise<void>;
  /** Takes no more hires, and waits up to `drainSeconds` for sessions and requests to end. Call `close` next. */
  drain(): Promise<void>;
  /** Ends every session with its receipt, and lets go of everything. Safe to repeat. */
  close(): Promise<void>;
}

export interface Server extends Running {
  /** The owner's key. */
  apiKey: string;
  /** The local EVM chain, when the money is local test money. */
  chain: { network: string; rpcUrl: string; usdc: string; payTo: string } | undefined;
  /** The local Solana chain, likewise. */
  solana: { network: string; rpcUrl: string; tokens: { symbol: string; asset: string }[] } | undefined;
  /** A single-use link that signs the owner in. */
  signInLink(): Promise<string>;
}

export interface RuntimeNode extends Running {
  nodeId: string;
}

/**
 * Starts a whole server, or with `REDIS_URL` an API node. The options are the flags of `serve`, in camel case.
 *
 * @example const server = await startServer({ port: 0, price: 0 });
 */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  return startServerIn('host', options);
}

/** A server that `isBrief` lasts for one command, so it takes up no unattended work by itself. @internal */
export async function startServerIn(
  owner: ProcessOwner,
  options: ServerOptions,
  { isBrief = false } = {},
): Promise<Server> {
  return start(
    parseSettings(options),
    { owner, isRuntimeNode: false, isBrief },
    async ({ services, listener, ownerId, open }, onClose) => {
      const { settings, commerce, cluster, instance } = services;
      const apiKey = await cluster.exclusive('owner key', () => ensureOwnerKey(services, ownerId));
      await open();
      if (cluster.role === 'api') services.logger.info({ url: listener.localUrl }, 'this API node is listening');
      onClose(() => rm(join(settings.dataDir, 'running.json'), { force: true }));
      const running: RunningNote = {
        url: listener.localUrl,
        instance,
        pid: process.pid,
        isBackground: BACKGROUND_VARIABLE in settings.env,
        settings: fingerprintSettings(settings),
      };
      await writeNote(settings.dataDir, 'running.json', JSON.stringify(running));

      const { localChain, localSolana, billing } = commerce;
      const offers = localChain ? await billing.offers({ agentId: DEFAULT_AGENT_ID, ...planMoney(settings) }) : [];
      const payTo = offers.find(({ network }) => network === localChain?.network)?.payTo;
      return {
        url: services.url,
        apiKey,
        chain: localChain && payTo ? { ...localChain, payTo } : undefined,
        solana: localSolana ?? undefined,
        signInLink: () => issueSignInLink(services, ownerId),
      };
    },
  );
}

/** Starts a runtime node, which answers only other nodes. Its `url` is where they reach it. */
export async function startNode(options: ServerOptions = {}): Promise<RuntimeNode> {
  const settings = parseSettings({ port: NODE_PORT, ...options });
  return start(settings, { owner: 'command', isRuntimeNode: true }, async ({ services, listener, open }) => {
    await open();
    return { url: chooseNodeUrl(settings, listener), nodeId: services.nodeId };
  });
}

async function start<Own extends { url: string }>(
  settings: Settings,
  { owner, isRuntimeNode, isBrief = false }: { owner: ProcessOwner; isRuntimeNode: boolean; isBrief?: boolean },
  finish: (wired: Wired, onClose: OnClose) => Promise<Own>,
): Promise<Own & Running> {
  const output = destination({ fd: 2, sync: true, maxLength: MAX_UNWRITTEN_LOG_BYTES });
  // With no listener, a line that cannot be written would throw into whoever logged it.
  output.on('error', () => {});
  const logger = pino({ level: settings.logLevel, base: null }, output);
  const metrics = new Metrics();
  const rejections = watchRejections(owner, (err) => {
    metrics.strayRejection();
    logger.error({ err }, 'a promise was rejected with no handler');
  });
  const closers: Parameters<OnClose>[0][] = [rejections.close];
  const onClose: OnClose = (closer) => closers.push(closer);
  if (logger.isLevelEnabled('debug')) {
    const describe = (error: unknown): string => clip(redactAddresses(messageOf(error)), MAX_IGNORED_ERROR_CHARS);
    onClose(
      onIgnoredError(({ during, error }) => logger.debug({ during, error: describe(error) }, 'ignored an error')),
    );
  }
  let closing: Promise<void> | undefined;

  async function unwind(): Promise<void> {
    for (const closer of closers.toReversed()) {
      await (async () => closer())().catch((err) => logger.warn({ err }, 'could not close'));
    }
  }
  const close = (): Promise<void> => (closing ??= rejections.within(unwind));

  try {
    return await rejections.within(async () => {
      const wired = await wire(settings, isRuntimeNode, { logger, metrics, isBrief }, onClose);
      return { ...(await finish(wired, onClose)), ...createControls(wired), close };
    });
  } catch (error) {
    await close();
    throw explainDiskFull(error);
  }
}

function createControls({ services, listener }: Wired): Omit<Running, 'url' | 'close'> {
  const { sessions, rooms, batches, settings, cluster, runtime, logger } = services;
  const openSessions = (): number => sessions.allOpen().length;
  const isBusy = (): boolean => openSessions() > 0 || rooms.hasTurns || batches.isBusy;
  return {
    info: services.info(),
    isolationNote: runtime.isolationNote,
    openSessions,
    isBusy,
    async idle(ms, signal) {
      for (let usedAt = Date.now(); !signal.aborted && Date.now() - usedAt < ms; ) {
        await sleepOrAbort(POLL_MS, signal);
        usedAt = isBusy() ? Date.now() : Math.max(usedAt, listener.lastRequestAt());
      }
    },
    async drain() {
      const seconds = settings.drainSeconds ?? (cluster.role === 'alone' ? 0 : DRAIN_AMONG_NODES_S);
      if (seconds === 0) return;
      sessions.drain();
      logger.info({ sessions: openSessions(), seconds }, 'draining');
      const giveUpAt = Date.now() + seconds * 1000;
      // The loop runs at least once, so that the other nodes hear of the drain before this one goes.
      do await sleep(POLL_MS);
      while (Date.now() < giveUpAt && openSessions() + listener.inFlight.count > 0);
    },
  };
}
