import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Logger } from '../../base/logger.ts';
import { within } from '../../base/waiting.ts';
import type { ProgramJail } from '../../ports/program-jail.ts';
import type { Isolation } from '../../protocol/computer-settings.ts';
import { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import { type Enclosure, JAIL_PROXY_PORT, type JailPrograms, prepareEnclosure } from '../sandbox/jail/enclosure.ts';
import { JAIL_TMP } from '../sandbox/jail/jail-arguments.ts';
import { removeFolder, type Scratch } from '../sandbox/jail/scratch.ts';
import { isOpenToAll, type User, unprivilegedUser } from '../sandbox/jail/unprivileged-user.ts';
import type { Footprint } from '../sandbox/limits/limit-watch.ts';
import { ceilingOf, MB } from '../sandbox/limits/limits.ts';
import { Browser } from './browser.ts';
import { CdpConnection } from './cdp/connection.ts';
import { chromiumFlags, PREFERENCES } from './chromium-flags.ts';
import { warmUp } from './warm-up.ts';

const STDERR_WAIT_MS = 500;

/** A running browser that no session has used yet. Its egress proxy still refuses everything. */
export interface LaunchedBrowser {
  isolation: Isolation;
  /** A remote browser has no process or folders here. */
  footprint?: Footprint;
  browser: Browser;
  egress: EgressProxy;
  folders?: Pick<Enclosure, 'downloads' | 'uploads'>;
  exited: Promise<unknown>;
  /** Stops the processes and leaves the folders. */
  kill(): Promise<void>;
  close(): Promise<void>;
}

/** Where a runtime's browsers come from. */
export interface BrowserSource {
  isolation: Isolation;
  isolationNote: string | null;
  /** This is present only if the source's browsers are jailed. */
  programJail?: ProgramJail | undefined;
  /** These two override the runtime's options. */
  warm?: number;
  maxSessions?: number;
  launch(signal: AbortSignal): Promise<LaunchedBrowser>;
  close(): Promise<void>;
}

export interface LauncherOptions {
  chromium: string;
  jail: JailPrograms | undefined;
  scratch: Scratch;
  diskLimitMb: number;
  startTimeoutMs: number;
  logger: Logger;
}

export class Launcher {
  readonly #options: LauncherOptions;
  readonly #user: User | undefined;
  #hasSandbox: boolean;

  constructor(options: LauncherOptions) {
    this.#options = options;
    this.#user = options.jail || isOpenToAll(options.chromium) ? unprivilegedUser() : undefined;
    // Chromium refuses to use its sandbox as root.
    this.#hasSandbox = this.#user !== undefined || process.getuid?.() !== 0;
    if (!this.#hasSandbox) this.#warnOfNoSandbox('only root may run this browser');
  }

  async launch(signal: AbortSignal): Promise<LaunchedBrowser> {
    const hadSandbox = this.#hasSandbox;
    try {
      return await this.#attempt(signal);
    } catch (error) {
      signal.throwIfAborted();
      // What prevents a jail often prevents Chromium's sandbox too, so an unjailed browser is retried without it.
      if (this.#options.jail || !hadSandbox || !/sandbox|namespace/i.test(messageOf(error))) {
        throw new AgentComputerError(
          'start_failed',
          `The browser did not start: ${messageOf(error)}. Run \`agent-computer doctor\`.`,
        );
      }
      if (this.#hasSandbox) this.#warnOfNoSandbox(messageOf(error));
      this.#hasSandbox = false;
      return this.launch(signal);
    }
  }

  #warnOfNoSandbox(reason: string): void {
    this.#options.logger.warn({ reason }, "Browsers run without Chromium's own sandbox, which is not available here.");
  }

  async #attempt(signal: AbortSignal): Promise<LaunchedBrowser> {
    const { chromium, jail, scratch, diskLimitMb, startTimeoutMs, logger } = this.#options;
    const folder = await scratch.newFolder(this.#user);
    const egress = new EgressProxy();
    let kill = async (): Promise<void> => {};
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      closing ??= Promise.all([kill(), egress.close().catch(ignoreError('closing a proxy'))]).then(() =>
        removeFolder(folder),
      );
      return closing;
    };
    try {
      const enclosure = await prepareEnclosure(folder, this.#user, jail, ceilingOf(diskLimitMb * MB));
      await enclosure.addFile(PREFERENCES.path, PREFERENCES.content);
      const proxyPort = (await egress.listen(enclosure.proxySocket)) ?? JAIL_PROXY_PORT;
      signal.throwIfAborted();
      const child = await enclosure.start(chromium, chromiumFlags(enclosure.home, this.#hasSandbox));
      kill = child.kill;
      const connection = new CdpConnection(child.pipe.output, child.pipe.input, logger, (error) => {
        logger.error({ error: messageOf(error) }, "A browser's message could not be handled, so it is being closed.");
        child.kill();
      });
      const opening = Browser.open(connection, { proxyPort, downloadPath: enclosure.downloads.inside }).then(warmUp);
      const opened = await within(opening, startTimeoutMs, signal).catch(async (error: unknown) => {
        signal.throwIfAborted();
        const stderr = (await within(child.exited, STDERR_WAIT_MS))?.value;
        throw stderr === undefined ? error : new Error(reasonIn(stderr));
      });
      if (!opened) throw new Error(`it was not ready within ${startTimeoutMs / 1000} s`);
      const isolation = jail ? 'jail' : 'process';
      const folders = [enclosure.downloads.outside, enclosure.uploads.outside];
      return {
        isolation,
        footprint: { pid: child.pid, mounts: jail ? [JAIL_TMP] : [], folders },
        browser: opened.value,
        egress,
        folders: enclosure,
        exited: child.exited,
        kill,
        close,
      };
    } catch (error) {
      await close();
      throw error;
    }
  }
}

function reasonIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() !== '');
  const line = lines.find((each) => /FATAL|sandbox|namespace|^bwrap|error while loading/i.test(each)) ?? lines.at(-1);
  const withoutPrefix = line?.replace(/^\[[^\]]*\]\s*/, '');
  return withoutPrefix?.replace(/\.$/, '').slice(0, 300) ?? 'it exited at once';
}
