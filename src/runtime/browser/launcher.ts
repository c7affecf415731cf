import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import type { Screen } from '../../ports/picture.ts';
import type { ProgramJail } from '../../ports/program-jail.ts';
import type { ComputerSource, RuntimeContext, UnusedComputer } from '../pool/computer-source.ts';
import { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import { JAIL_PROXY_PORT, type JailPrograms, prepareEnclosure } from '../sandbox/jail/enclosure.ts';
import { JAIL_TMP } from '../sandbox/jail/jail-arguments.ts';
import { openProgramJail } from '../sandbox/jail/program-jail.ts';
import { openScratch, removeFolder } from '../sandbox/jail/scratch.ts';
import { isOpenToAll, unprivilegedUser } from '../sandbox/jail/unprivileged-user.ts';
import { ceilingOf, MB } from '../sandbox/limits/limits.ts';
import { Browser } from './browser.ts';
import { asUnusedComputer, type LaunchedBrowser } from './browser-computer.ts';
import { CdpConnection } from './cdp/connection.ts';
import { chromiumFlags, DEFAULT_VIEWPORT, PREFERENCES } from './chromium-flags.ts';
import { buildTrustStore } from './trust-store.ts';
import { warmUp } from './warm-up.ts';

const STDERR_WAIT_MS = 500;

/** With `xvfb`, each browser has windows, on a display of its own. */
export async function openLocalSource(
  chromium: string,
  jail: JailPrograms | undefined,
  { workDir, authorities, watch, startTimeoutMs, logger }: RuntimeContext,
  xvfb?: string,
): Promise<ComputerSource & { programJail?: ProgramJail }> {
  const scratch = await openScratch(workDir);
  const trustStore =
    authorities.length === 0
      ? []
      : await buildTrustStore(authorities, await scratch.newFolder(undefined)).catch(async (error: unknown) => {
          await scratch.close();
          throw error;
        });
  const user = jail || isOpenToAll(chromium) ? unprivilegedUser() : undefined;
  const warnOfNoSandbox = (reason: string): void =>
    logger.warn({ reason }, "Browsers run without Chromium's own sandbox, which is not available here.");
  // Chromium refuses to use its sandbox as root.
  let hasSandbox = user !== undefined || process.getuid?.() !== 0;
  if (!hasSandbox) warnOfNoSandbox('only root may run this browser');

  async function launch(
    signal: AbortSignal,
    page: Screen = DEFAULT_VIEWPORT,
    isSpare = false,
  ): Promise<UnusedComputer> {
    const hadSandbox = hasSandbox;
    try {
      return asUnusedComputer(await attempt(signal, page, isSpare), startTimeoutMs);
    } catch (error) {
      signal.throwIfAborted();
      // What prevents a jail often prevents Chromium's sandbox too, so an unjailed browser is retried without it.
      if (jail || !hadSandbox || !/sandbox|namespace/i.test(messageOf(error))) {
        throw new AgentComputerError(
          'start_failed',
          `The browser did not start: ${messageOf(error)}. Run \`agent-computer doctor\`.`,
        );
      }
      if (hasSandbox) warnOfNoSandbox(messageOf(error));
      hasSandbox = false;
      return launch(signal, page, isSpare);
    }
  }

  async function attempt(signal: AbortSignal, page: Screen, isSpare: boolean): Promise<LaunchedBrowser> {
    const folder = await scratch.newFolder(user);
    const egress = new EgressProxy(authorities);
    let kill = async (): Promise<void> => {};
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      closing ??= Promise.all([kill(), egress.close().catch(ignoreError('closing a proxy'))]).then(() =>
        removeFolder(folder),
      );
      return closing;
    };
    try {
      const enclosure = await prepareEnclosure(folder, user, jail, ceilingOf(watch.limits.diskLimitMb * MB));
      await enclosure.addFile(PREFERENCES.path, PREFERENCES.content);
      for (const { path, content } of trustStore) await enclosure.addFile(path, content, { isWritable: true });
      const proxyPort = (await egress.listen(enclosure.proxySocket)) ?? JAIL_PROXY_PORT;
      signal.throwIfAborted();
      const display = xvfb ? { xvfb, page } : undefined;
      // A spare starts before its session is known, so every browser knows its proxy's key. Most never meet it.
      const standIn = `--ignore-certificate-errors-spki-list=${egress.standIn.fingerprint}`;
      const flags = [...chromiumFlags(enclosure.home, hasSandbox, display?.page), standIn];
      const child = await enclosure.start(chromium, flags, display);
      kill = child.kill;
      const connection = new CdpConnection(child.pipe.output, child.pipe.input, logger, (error) => {
        logger.error({ error: messageOf(error) }, "A browser's message could not be handled, so it is being closed.");
        child.kill();
      });
      const opening = Browser.open(connection, { proxyPort, downloadPath: enclosure.downloads.inside }).then(
        (browser) => (isSpare ? warmUp(browser) : browser),
      );
      const opened = await within(opening, startTimeoutMs, signal).catch(async (error: unknown) => {
        signal.throwIfAborted();
        const stderr = (await within(child.exited, STDERR_WAIT_MS))?.value;
        throw stderr === undefined ? error : new Error(reasonIn(stderr));
      });
      if (!opened) throw new Error(`it was not ready within ${startTimeoutMs / 1000} s`);
      const folders = [enclosure.downloads.outside, enclosure.uploads.outside];
      const footprint = { pid: child.pid, mounts: jail ? [JAIL_TMP] : [], folders };
      return { footprint, browser: opened.value, egress, folders: enclosure, exited: child.exited, kill, close };
    } catch (error) {
      await close();
      throw error;
    }
  }

  const programJail = jail && openProgramJail(jail, scratch, watch);
  return { isolation: jail ? 'jail' : 'process', programJail, launch, close: scratch.close };
}

function reasonIn(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim() !== '');
  const line = lines.find((each) => /FATAL|sandbox|namespace|^bwrap|error while loading/i.test(each)) ?? lines.at(-1);
  const withoutPrefix = line?.replace(/^\[[^\]]*\]\s*/, '');
  return withoutPrefix?.replace(/\.$/, '').slice(0, 300) ?? 'it exited at once';
}
