import { totalmem } from 'node:os';
import querystring from 'node:querystring';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { type Logger, silentLogger } from '../../base/logger.ts';
import { anySignal, untilAborted } from '../../base/waiting.ts';
import { Documents } from '../../documents/documents.ts';
import type { AddressPolicy } from '../../guard/address-policy.ts';
import { readAuthorities } from '../../guard/authorities.ts';
import { openClientCertificates } from '../../guard/client-certificates.ts';
import { readOutgoingProxies } from '../../guard/outgoing-proxies.ts';
import type { RequestSigner } from '../../guard/request-signer.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Computer } from '../../ports/computer.ts';
import type { Files } from '../../ports/files.ts';
import type { ProgramJail } from '../../ports/program-jail.ts';
import type { LoginWatch } from '../../ports/saved-login.ts';
import { ComputerSettings, type Isolation, type Tier } from '../../protocol/computer-settings.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { ServerInfo } from '../../protocol/server-info.ts';
import { StorageState } from '../../protocol/storage-state.ts';
import { openLocalSource } from '../browser/launcher.ts';
import { openRemoteSource, type Remote } from '../browser/remote/remote-source.ts';
import { openWindowedSource } from '../browser/windowed-source.ts';
import { openDesktopSource } from '../desktop/desktop-sources.ts';
import { type DesktopOptions, requireDesktopSupport } from '../desktop/desktop-support.ts';
import { inspectBubblewrap } from '../sandbox/jail/bubblewrap.ts';
import { LimitWatch } from '../sandbox/limits/limit-watch.ts';
import { type LimitOptions, parseLimits } from '../sandbox/limits/limits.ts';
import { explainNoBrowser } from '../sandbox/machine/browsers.ts';
import { findPrograms, probeJail } from '../sandbox/programs.ts';
import { Capacity, type Release, shuttingDown } from './capacity.ts';
import type { ComputerRequirements, ComputerSource, RuntimeContext } from './computer-source.ts';
import { openTierPool, type TierPool } from './tier-pool.ts';

const DEFAULT_START_TIMEOUT_MS = 30_000;
const REMOTE_NOTE = 'A remote browser has no jail and no egress policy of ours.';

export interface RuntimeOptions extends LimitOptions {
  /** The private addresses that computers may reach: none by default. It is read at each connection. */
  policy?: AddressPolicy | undefined;
  /** Where `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` are read: `process.env` by default. */
  env?: Record<string, string | undefined> | undefined;
  /** PEM files of private certificate authorities, which browsers trust beside the public ones. */
  trustCa?: readonly string[] | undefined;
  /** By default, one for each GB of memory, from 2 to 16. */
  maxSessions?: number | undefined;
  /** How many unused browsers are kept started: 1 by default. */
  warm?: number | undefined;
  /** `auto`, the default, uses a jail if this machine can make one. */
  isolation?: 'auto' | 'jail' | 'process' | undefined;
  /** Uses a remote browser instead of local ones. The policy, the warm pool and the limits then do not apply. */
  remote?: Remote | undefined;
  chromiumPath?: string | undefined;
  desktop?: DesktopOptions | undefined;
  /** The runtime records its temporary folders here, so that a later start can remove any that are left. */
  workDir?: string | undefined;
  startTimeoutMs?: number | undefined;
  logger?: Logger | undefined;
}

export interface ClaimOptions {
  /** `browser` by default. */
  tier?: Tier | undefined;
  files: Files;
  vault: SecretVault;
  settings?: ComputerSettings | undefined;
  storage?: StorageState | undefined;
  /** Signs each request of the browser. */
  signer?: RequestSigner | undefined;
  /** @internal */
  loginWatch?: LoginWatch | undefined;
  signal?: AbortSignal | undefined;
}

/** The capacity for one computer. */
export interface Slot {
  /** Starts the slot's computer. If that fails, it frees the slot and throws `start_failed`. */
  claim(options: ClaimOptions): Promise<Computer>;
  /** Frees the slot, and closes its computer if it has one. Safe to repeat. */
  release(): void;
}

export interface Runtime {
  readonly isolation: Isolation;
  /** Why browsers run without a jail, if they do. */
  readonly isolationNote: string | null;
  readonly tiers: readonly Tier[];
  /** @internal */
  readonly desktop: { isolation: Isolation | null; missing: string | null };
  /** @internal */
  readonly windowed: ServerInfo['windowed'];
  /** For programs that work beside a jailed browser. @internal */
  readonly programJail?: ProgramJail | undefined;
  /** Reads documents, also those of sessions that have no computer. @internal */
  readonly documents: Documents;
  /** Resolves when the warm pool is full, or a start has failed. */
  warmed(): Promise<void>;
  /** Throws `invalid_request` for a tier or a setting that these computers cannot honour. @internal */
  requireSupport(needs: ComputerRequirements): void;
  hasCapacity(): boolean;
  /** Throws `at_capacity`. */
  reserve(): Slot;
  /** Waits for a free slot, in order of arrival. */
  queue(signal?: AbortSignal): Promise<Slot>;
  close(): Promise<void>;
}

/** Throws `program_missing`. It does not wait for the warm pool. */
export async function openRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  const { policy = { allowPrivate: [] }, logger = silentLogger, startTimeoutMs = DEFAULT_START_TIMEOUT_MS } = options;
  const watch = new LimitWatch(parseLimits(options), logger);
  const authorities = await readAuthorities(options.trustCa);
  const documents = new Documents();
  const proxies = readOutgoingProxies(options.env ?? process.env);
  const context = { workDir: options.workDir, documents, policy, proxies, authorities, watch, startTimeoutMs, logger };
  const { source: browsers, isolationNote, programJail, windowed } = await openBrowserSource(options, context);
  const maxSessions = browsers.maxSessions ?? options.maxSessions;
  const capacity = new Capacity(maxSessions ?? Math.max(2, Math.min(16, Math.floor(totalmem() / 2 ** 30))));
  const noJail = async (): Promise<string | null> => (browsers.isolation === 'jail' ? null : probeJail(findPrograms()));
  const { source: desktops, missing = null } = await openDesktopSource(options.desktop ?? {}, noJail, context);

  const pools = new Map<Tier, TierPool>();
  pools.set('browser', openTierPool('browser', browsers, options.warm ?? 1, context));
  if (desktops) pools.set('desktop', openTierPool('desktop', desktops, options.desktop?.warm ?? 0, context));
  const windowedPool = windowed.source && openTierPool('browser', windowed.source, 0, context);
  const allPools = [...pools.values(), ...(windowedPool ? [windowedPool] : [])];
  const closing = new AbortController();
  /** Each promise lasts from a claim until nothing of its computer remains. */
  const lifetimes = new Set<Promise<unknown>>();

  function requirePool(needs: ComputerRequirements): TierPool {
    const pool = pools.get(needs.tier ?? 'browser');
    if (!pool) throw invalidField('tier', `this server has no desktop tier: ${missing}.`);
    if (needs.tier === 'desktop') requireDesktopSupport(needs);
    pool.source.requireSupport?.(needs);
    // A desktop's browser has windows already.
    if (!needs.windowed || needs.tier === 'desktop') return pool;
    if (!windowedPool) throw invalidField('windowed', `this server has no windowed browsers: ${windowed.missing}.`);
    return windowedPool;
  }

  async function start({ tier, files, vault, signer, ...given }: ClaimOptions, signal: AbortSignal): Promise<Computer> {
    const settings = parseInput(ComputerSettings, given.settings ?? {});
    const storage = given.storage && parseInput(StorageState, given.storage);
    const pool = requirePool({ ...settings, tier, signRequests: signer !== undefined, profile: storage && 'given' });
    hideProxyPassword(settings, vault);
    const identity = { signer, certificates: await openClientCertificates(settings.clientCertificates) };
    return pool.start({ files, vault, settings, identity, storage, loginWatch: given.loginWatch, signal });
  }

  function createSlot(releaseSlot: Release): Slot {
    const released = new AbortController();
    let isClaimed = false;
    const release = (): void => {
      released.abort(new AgentComputerError('session_ended', 'This slot has been released.'));
      releaseSlot();
    };
    return {
      release,
      async claim(claimOptions) {
        if (isClaimed) throw new AgentComputerError('conflict', 'A slot gives one computer. Reserve another.');
        isClaimed = true;
        const over = anySignal(released.signal, closing.signal);
        const starting = start(claimOptions, anySignal(over, claimOptions.signal));
        const lifetime = starting.then(async (computer) => {
          await untilAborted(computer.ended, over).catch(ignoreError('waiting for a computer to end'));
          release();
          await computer.close();
        }, release);
        lifetimes.add(lifetime);
        lifetime.then(() => lifetimes.delete(lifetime));
        return starting;
      },
    };
  }

  let closed: Promise<void> | undefined;
  return {
    isolation: browsers.isolation,
    isolationNote,
    tiers: [...pools.keys()],
    desktop: { isolation: desktops?.isolation ?? null, missing },
    windowed: { available: windowedPool !== undefined, missing: windowed.missing ?? null },
    programJail,
    documents,
    requireSupport: requirePool,
    async warmed() {
      await Promise.all(allPools.map(({ spares }) => spares.warmed()));
    },
    hasCapacity: () => capacity.hasFreeSlot(),
    reserve: () => createSlot(capacity.take()),
    queue: async (signal) => createSlot(await capacity.queue(signal)),
    close() {
      capacity.close();
      closing.abort(shuttingDown());
      closed ??= Promise.all([...allPools.map(({ spares }) => spares.close()), ...lifetimes]).then(async () => {
        await Promise.all(allPools.map(({ source }) => source.close?.()));
        await documents.close();
      });
      return closed;
    },
  };
}

interface BrowserSources extends Pick<Runtime, 'isolationNote' | 'programJail'> {
  source: ComputerSource;
  windowed: { source?: ComputerSource; missing?: string };
}

async function openBrowserSource(
  { remote, chromiumPath, isolation = 'auto' }: RuntimeOptions,
  context: RuntimeContext,
): Promise<BrowserSources> {
  if (remote) {
    const windowed = { missing: 'its browsers are remote' };
    return { source: openRemoteSource(remote, context), isolationNote: REMOTE_NOTE, windowed };
  }
  const programs = findPrograms({ chromiumPath });
  const { chromium, bubblewrap, socat } = programs;
  if (!chromium) {
    const remedy = `${chromiumPath ? 'correct that path, or ' : ''}run \`agent-computer doctor --fix\` to install one`;
    throw new AgentComputerError(
      'program_missing',
      `No browser can run, as ${explainNoBrowser(chromiumPath)}: ${remedy}.`,
    );
  }
  const isolationNote = isolation === 'process' ? 'process isolation was chosen' : await probeJail(programs);
  if (isolationNote && isolation === 'jail') {
    throw new AgentComputerError(
      'program_missing',
      `A jail is required, but ${isolationNote}: run \`agent-computer doctor --fix\`.`,
    );
  }
  const jail = !isolationNote && bubblewrap && socat ? { bubblewrap: inspectBubblewrap(bubblewrap), socat } : undefined;
  const source = await openLocalSource(chromium, jail, context);
  const windowed = jail
    ? openWindowedSource(chromiumPath, jail, context)
    : { missing: `their displays need a jail, and ${isolationNote}` };
  return { source, isolationNote, programJail: source.programJail, windowed };
}

function hideProxyPassword({ proxy }: ComputerSettings, vault: SecretVault): void {
  const password = proxy && new URL(proxy).password;
  if (password) vault.hide(querystring.unescape(password));
}
