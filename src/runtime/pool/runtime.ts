import { totalmem } from 'node:os';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { type Logger, silentLogger } from '../../base/logger.ts';
import { anySignal, within } from '../../base/waiting.ts';
import type { AddressPolicy } from '../../guard/address-policy.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Computer } from '../../ports/computer.ts';
import type { Files } from '../../ports/files.ts';
import type { ProgramJail } from '../../ports/program-jail.ts';
import { ComputerSettings, type Isolation, type Tier } from '../../protocol/computer-settings.ts';
import { parseInput } from '../../protocol/fields.ts';
import { StorageState } from '../../protocol/storage-state.ts';
import { createBrowserComputer } from '../browser/browser-computer.ts';
import { type BrowserSource, type LaunchedBrowser, Launcher } from '../browser/launcher.ts';
import { openRemoteSource, type Remote, requireRemoteSupport } from '../browser/remote/remote-source.ts';
import { importStorage } from '../browser/storage.ts';
import type { DesktopOptions } from '../desktop/desktop-sources.ts';
import type { ComputerRequirements } from '../desktop/desktop-support.ts';
import { type DesktopTier, openDesktopTier } from '../desktop/desktop-tier.ts';
import { openProgramJail } from '../sandbox/jail/program-jail.ts';
import { openScratch } from '../sandbox/jail/scratch.ts';
import { LimitWatch } from '../sandbox/limits/limit-watch.ts';
import { type LimitOptions, parseLimits } from '../sandbox/limits/limits.ts';
import { findPrograms, probeJail } from '../sandbox/programs.ts';
import { Capacity, type Release, shuttingDown } from './capacity.ts';
import { WarmPool } from './warm-pool.ts';

const PING_MS = 5000;
const DEFAULT_START_TIMEOUT_MS = 30_000;

export interface RuntimeOptions extends LimitOptions {
  /** The private addresses that computers may reach: none by default. It is read at each connection. */
  policy?: AddressPolicy | undefined;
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
  /** The tiers that this machine can serve. */
  readonly tiers: readonly Tier[];
  /** @internal */
  readonly desktop: DesktopTier['state'];
  /** For programs that work beside a jailed browser. @internal */
  readonly programJail?: ProgramJail | undefined;
  /** Resolves when the warm pool is full, or a start has failed. */
  warmed(): Promise<void>;
  /** Throws `invalid_request` for a tier or a setting that these computers cannot honour. @internal */
  requireSupport(needs: ComputerRequirements): void;
  hasCapacity(): boolean;
  /** Throws `at_capacity`. */
  reserve(): Slot;
  /** Waits for a free slot, in order of arrival. */
  queue(signal?: AbortSignal): Promise<Slot>;
  /** Closes every computer. */
  close(): Promise<void>;
}

/** Throws `program_missing`. It does not wait for the warm pool. */
export async function openRuntime(options: RuntimeOptions = {}): Promise<Runtime> {
  const { policy = { allowPrivate: [] }, logger = silentLogger, startTimeoutMs = DEFAULT_START_TIMEOUT_MS } = options;
  const watch = new LimitWatch(parseLimits(options), logger);
  const source = options.remote
    ? openRemoteSource(options.remote, startTimeoutMs, logger)
    : await openLocalSource(options, watch, startTimeoutMs, logger);
  const maxSessions = source.maxSessions ?? options.maxSessions;
  const capacity = new Capacity(maxSessions ?? Math.max(2, Math.min(16, Math.floor(totalmem() / 2 ** 30))));
  const noJail = async (): Promise<string | null> => (source.isolation === 'jail' ? null : probeJail(findPrograms()));
  const { workDir, desktop = {} } = options;
  const desktops = await openDesktopTier(desktop, { workDir, noJail, policy, watch, logger });
  const requireSupport = (needs: ComputerRequirements): void => {
    if (needs.tier === 'desktop') desktops.requireSupport(needs);
    else if (options.remote) requireRemoteSupport(needs);
  };
  const pool = new WarmPool(
    source.warm ?? options.warm ?? 1,
    (signal) => source.launch(signal),
    (error) => logger.warn({ error: messageOf(error) }, 'A spare browser could not be kept ready.'),
  );
  const closing = new AbortController();
  /** Each promise lasts from a claim until nothing of its computer remains. */
  const lifetimes = new Set<Promise<unknown>>();

  async function start({ tier, files, vault, ...given }: ClaimOptions, signal: AbortSignal): Promise<Computer> {
    const settings = parseInput(ComputerSettings, given.settings ?? {});
    const storage = given.storage && parseInput(StorageState, given.storage);
    requireSupport({ ...settings, tier, profile: storage && 'given' });
    hideProxyPassword(settings, vault);
    if (tier === 'desktop') return desktops.start({ files, vault, settings, signal });
    const launched = await takeResponsive(pool, signal);
    try {
      if (!(await within(applySettings(launched, settings, storage), startTimeoutMs, signal)))
        throw new Error('it took too long');
      signal.throwIfAborted();
      return createBrowserComputer({ launched, files, vault, settings, policy, watch, logger });
    } catch (error) {
      await launched.close();
      signal.throwIfAborted();
      throw new AgentComputerError('start_failed', `The browser could not be set up: ${vault.scrub(messageOf(error))}`);
    }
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
          await within(computer.ended, Number.POSITIVE_INFINITY, over).catch(
            ignoreError('waiting for a computer to end'),
          );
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
    isolation: source.isolation,
    isolationNote: source.isolationNote,
    tiers: desktops.state.isolation ? ['browser', 'desktop'] : ['browser'],
    desktop: desktops.state,
    programJail: source.programJail,
    requireSupport,
    async warmed() {
      await Promise.all([pool.warmed(), desktops.warmed()]);
    },
    hasCapacity: () => capacity.hasFreeSlot(),
    reserve: () => createSlot(capacity.take()),
    queue: async (signal) => createSlot(await capacity.queue(signal)),
    close() {
      capacity.close();
      closing.abort(shuttingDown());
      closed ??= Promise.all([pool.close(), ...lifetimes]).then(async () => {
        await Promise.all([source.close(), desktops.close()]);
      });
      return closed;
    },
  };
}

async function openLocalSource(
  options: RuntimeOptions,
  watch: LimitWatch,
  startTimeoutMs: number,
  logger: Logger,
): Promise<BrowserSource> {
  const { chromium, jail, isolationNote } = await choosePrograms(options);
  const scratch = await openScratch(options.workDir);
  const { diskLimitMb } = watch.limits;
  const launcher = new Launcher({ chromium, jail, scratch, diskLimitMb, startTimeoutMs, logger });
  return {
    isolation: jail ? 'jail' : 'process',
    isolationNote,
    programJail: jail && openProgramJail(jail, scratch, watch),
    launch: (signal) => launcher.launch(signal),
    close: () => scratch.close(),
  };
}

async function choosePrograms({ chromiumPath, isolation = 'auto' }: RuntimeOptions) {
  const programs = findPrograms({ chromiumPath });
  const { chromium, bubblewrap, socat } = programs;
  if (!chromium) {
    const problem = chromiumPath
      ? `There is no browser at ${chromiumPath}: correct that path, or`
      : 'No Chromium, Chrome or Edge was found:';
    throw new AgentComputerError('program_missing', `${problem} run \`agent-computer doctor --fix\` to install one.`);
  }
  const isolationNote = isolation === 'process' ? 'process isolation was chosen' : await probeJail(programs);
  if (isolationNote && isolation === 'jail') {
    throw new AgentComputerError(
      'program_missing',
      `A jail is required, but ${isolationNote}: run \`agent-computer doctor --fix\`.`,
    );
  }
  return { chromium, isolationNote, jail: !isolationNote && bubblewrap && socat ? { bubblewrap, socat } : undefined };
}

/** Takes a browser from the pool, and takes another if the first has just died. */
async function takeResponsive(pool: WarmPool<LaunchedBrowser>, signal: AbortSignal): Promise<LaunchedBrowser> {
  const first = await pool.take(signal);
  if (
    await within(first.browser.connection.browser.send('Browser.getVersion'), PING_MS).catch(
      ignoreError('pinging a spare browser'),
    )
  )
    return first;
  await first.close();
  return pool.take(signal);
}

async function applySettings(
  { browser }: LaunchedBrowser,
  settings: ComputerSettings,
  storage: StorageState | undefined,
): Promise<void> {
  await browser.configure(settings);
  if (storage) await importStorage(browser, storage);
}

function hideProxyPassword({ proxy }: ComputerSettings, vault: SecretVault): void {
  const password = proxy && new URL(proxy).password;
  if (password)
    vault.hide(new URLSearchParams(`p=${password.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('p') ?? password);
}
