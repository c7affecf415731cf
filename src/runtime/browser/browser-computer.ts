import { systemClock } from '../../base/clock.ts';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Logger } from '../../base/logger.ts';
import { Mutex } from '../../base/mutex.ts';
import { deferred, within } from '../../base/waiting.ts';
import type { AddressPolicy } from '../../guard/address-policy.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Computer, ComputerEnd } from '../../ports/computer.ts';
import type { Files } from '../../ports/files.ts';
import type { ComputerSettings } from '../../protocol/computer-settings.ts';
import type { StorageState } from '../../protocol/storage-state.ts';
import { ComputerEvents, endedError } from '../gate/computer-events.ts';
import { GatedControl } from '../gate/gated-control.ts';
import { watchHeartbeat } from '../sandbox/limits/heartbeat.ts';
import type { LimitWatch } from '../sandbox/limits/limit-watch.ts';
import { CdpBridge } from './bridge/bridge.ts';
import { BrowserSurface } from './browser-surface.ts';
import { DEFAULT_VIEWPORT } from './chromium-flags.ts';
import { Input } from './input.ts';
import type { LaunchedBrowser } from './launcher.ts';
import { findLoadProblem } from './load-problem.ts';
import { Observer } from './observation/observer.ts';
import { Screencast } from './screencast.ts';
import { exportStorage } from './storage.ts';
import { Transfers } from './transfers.ts';

const EXPORT_MS = 30_000;

export interface ComputerParts {
  launched: LaunchedBrowser;
  files: Files;
  vault: SecretVault;
  settings: ComputerSettings;
  policy: AddressPolicy;
  watch: LimitWatch;
  logger: Logger;
}

/** Turns an unused browser into one session's computer. */
export function createBrowserComputer({
  launched,
  files,
  vault,
  settings,
  policy,
  watch,
  logger,
}: ComputerParts): Computer {
  const { browser, egress } = launched;
  const events = new ComputerEvents(vault, logger);
  const scrub = (text: string): string => vault.scrub(text);
  const transfers = new Transfers({ browser, files, folders: launched.folders, scrub, events });
  const observer = new Observer({
    browser,
    scrub,
    loadProblemOf: (tab) => findLoadProblem(tab.loading.request, egress)?.message,
  });
  const screencast = new Screencast(browser, vault);
  const context = { browser, input: new Input(browser.changes), observer, transfers, egress, vault, scrub };
  const surface = new BrowserSurface(context, screencast);
  const emit = events.emit.bind(events);
  const cdp = new CdpBridge({ browser, transfers, vault, emit: (event) => events.emitFromCdp(event) });
  const control = new GatedControl({ surface, files, vault, clock: systemClock, cdp, privacy: events.privacy, emit });
  browser.listener = {
    onNavigated: (tab) => events.navigated(tab.id, tab.url, tab === browser.current()),
    onProblem: (code, message) => events.reportProblem(code, message),
  };
  egress.open({ ...settings, policy }, ({ code, message }) => events.reportProblem(code, message));

  const ended = deferred<ComputerEnd>();
  let closing: Promise<void> | undefined;
  const end = (how: ComputerEnd): Promise<void> => {
    closing ??= (async () => {
      control.close(endedError(how));
      stopWatching?.();
      stopPinging();
      screencast.close();
      ended.resolve(how);
      await Promise.all([launched.kill(), transfers.finish()]);
      events.close();
      await launched
        .close()
        .catch((error: unknown) => logger.warn({ error: messageOf(error) }, "A computer's folder was left behind."));
    })();
    return closing;
  };
  const onExcess = (limit: string): Promise<void> =>
    end({ reason: 'resource_limit', message: `The browser used more than its ${limit}, and was closed.` });
  const stopWatching = launched.footprint && watch.watch(launched.footprint, onExcess);
  const stopPinging = watchHeartbeat(
    () => browser.connection.browser.send('Browser.getVersion'),
    () => end({ reason: 'lost', message: 'The browser stopped answering.' }),
  );
  launched.exited.then(() => end({ reason: 'lost', message: 'The browser died.' }));

  const exportMutex = new Mutex();
  const exportOnce = async (): Promise<StorageState> => {
    const exported = closing
      ? undefined
      : await within(exportStorage(browser), EXPORT_MS).catch(ignoreError('exporting storage'));
    if (exported) return exported.value;
    throw closing
      ? endedError(await ended.promise)
      : new AgentComputerError('action_failed', "The browser's storage could not be read.");
  };

  const { width, height } = settings.viewport ?? DEFAULT_VIEWPORT;
  return {
    tier: 'browser',
    screen: { width, height },
    isolation: launched.isolation,
    control,
    ended: ended.promise,
    onEvent: (listener) => events.listen(listener),
    onFrame: (listener) => (closing ? () => {} : screencast.listen(events.guardListener(listener))),
    exportStorage: () => exportMutex.run(exportOnce),
    close: () => end({ reason: 'closed' }),
  };
}
