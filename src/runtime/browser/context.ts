import type { CdpSession } from './cdp/connection.ts';

export interface ContextSetUp {
  proxyPort: number;
  downloadPath: string;
}

/** A remote browser has no `setUp`. It outlives this process, so its context is removed when we disconnect. */
export async function createContext(root: CdpSession, setUp: ContextSetUp | undefined): Promise<string> {
  const options = setUp
    ? { proxyServer: `http://127.0.0.1:${setUp.proxyPort}`, proxyBypassList: '<-loopback>' }
    : { disposeOnDetach: true };
  const { browserContextId } = await root.send('Target.createBrowserContext', options);
  // Download events name every context's downloads, so a shared browser is not asked for them.
  const downloads = setUp
    ? ({ behavior: 'allowAndName', downloadPath: setUp.downloadPath, eventsEnabled: true } as const)
    : ({ behavior: 'deny' } as const);
  await root.send('Browser.setDownloadBehavior', { browserContextId, ...downloads });
  return browserContextId;
}
