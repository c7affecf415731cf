import { deferred, within } from '../../base/waiting.ts';
import type { AttachedComputer, AttachOptions, UnusedComputer } from '../pool/computer-source.ts';
import type { EgressProxy } from '../sandbox/egress/egress-proxy.ts';
import type { Enclosure } from '../sandbox/jail/enclosure.ts';
import { watchHeartbeat } from '../sandbox/limits/heartbeat.ts';
import { CdpBridge } from './bridge/bridge.ts';
import { CommandLog } from './bridge/command-log.ts';
import type { Browser } from './browser.ts';
import { createBrowserSurface } from './browser-surface.ts';
import { Input } from './input.ts';
import { exportStorage, importStorage } from './logins/storage.ts';
import { Observer } from './observation/observer.ts';
import { lookAtTab } from './obstacles/look-at-tab.ts';
import { ObstacleFinder } from './obstacles/obstacle-finder.ts';
import { EmbeddedDocuments } from './printing/embedded-documents.ts';
import { Printer } from './printing/printer.ts';
import { Screencast } from './screencast.ts';
import { Transfers } from './transfers.ts';

/** A running browser, local or remote. A remote one has no process or folders here. */
export interface LaunchedBrowser extends Pick<UnusedComputer, 'footprint' | 'close'> {
  browser: Browser;
  egress: EgressProxy;
  folders?: Pick<Enclosure, 'downloads' | 'uploads'>;
  exited: Promise<unknown>;
  /** Stops the processes and leaves the folders. */
  kill(): Promise<void>;
}

export function asUnusedComputer(launched: LaunchedBrowser, startTimeoutMs: number): UnusedComputer {
  const { browser, egress, folders, footprint, close } = launched;
  const ping = () => browser.connection.browser.send('Browser.getVersion');
  const loss = deferred<{ message: string }>();
  launched.exited.then(() => loss.resolve({ message: 'The browser died.' }));

  async function attach(options: AttachOptions): Promise<AttachedComputer> {
    const { files, documents, vault, settings, storage, policy, proxies, events, signal } = options;
    const reportLeftOut = (message: string): void => events.reportProblem('storage_left_out', message);
    browser.httpLogins.vault = vault;
    const configuring = browser
      .configure(settings)
      .then(() => storage && importStorage(browser, storage, reportLeftOut));
    if (!(await within(configuring, startTimeoutMs, signal))) throw new Error('it took too long');
    signal.throwIfAborted();

    const scrub = (text: string): string => vault.scrub(text);
    const transfers = new Transfers({ browser, files, folders, scrub, events });
    const printer = new Printer({ browser, transfers, documents, vault });
    browser.onPrint = (tab, copy) => printer.onPrint(tab, copy);
    const embedded = new EmbeddedDocuments(transfers);
    const observer = new Observer({ browser, scrub, egress });
    const screencast = new Screencast(browser, vault);
    const context = {
      browser,
      input: new Input(browser.changes),
      observer,
      files,
      transfers,
      printer,
      embedded,
      egress,
      vault,
      scrub,
    };
    browser.pageLogger.guards = { scrub, isPrivate: () => events.privacy.mayBePerson };
    browser.listener = {
      onNavigated: (tab) => events.navigated(tab.id, tab.url, tab === browser.current()),
      onProblem: (code, message) => events.reportProblem(code, message),
    };
    egress.identify(options.identity);
    egress.open({ ...settings, policy, proxies }, ({ code, message }) => events.reportProblem(code, message));
    const stopPinging = watchHeartbeat(ping, () => loss.resolve({ message: 'The browser stopped answering.' }));
    const obstacles = new ObstacleFinder({
      look: async (signal) => lookAtTab(await browser.activeTab(signal), options.loginWatch !== undefined),
      loginWatch: options.loginWatch,
      // A remote browser is whatever its operator made it, and cannot be hired windowed.
      isHeadless: folders !== undefined && !settings.windowed,
      report: ({ kind, message }) => events.report(kind, message),
    });
    const { width, height } = browser.emulation.viewport;
    return {
      surface: createBrowserSurface(context, screencast, obstacles),
      screen: { width, height },
      cdp: new CdpBridge({ browser, transfers, vault, log: new CommandLog((event) => events.emitFromCdp(event)) }),
      onFrame: (listener) => screencast.listen(listener),
      exportStorage: () => exportStorage(browser, reportLeftOut),
      async finish() {
        stopPinging();
        screencast.close();
        await Promise.all([launched.kill(), transfers.finish()]);
      },
    };
  }

  return { footprint, exited: loss.promise, ping, attach, close };
}
