import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { StorageState } from '../../protocol/storage-state.ts';
import type { Browser } from './browser.ts';
import type { CdpSession } from './cdp/connection.ts';

type Cookie = StorageState['cookies'][number];
type Items = StorageState['origins'][number]['localStorage'];

export async function importStorage(browser: Browser, { cookies, origins }: StorageState): Promise<void> {
  const set = (some: Cookie[]): Promise<unknown> =>
    browser.connection.browser.send('Storage.setCookies', {
      browserContextId: browser.contextId,
      cookies: some.map(toCdp),
    });
  // The browser refuses a whole batch for one cookie that it would never have accepted.
  if (cookies.length > 0)
    await set(cookies).catch(() =>
      Promise.all(cookies.map((cookie) => set([cookie]).catch(ignoreError('importing a cookie')))),
    );
  const filled = origins.filter(({ localStorage }) => localStorage.length > 0);
  if (filled.length === 0) return;
  await withBlankOrigins(browser, async (visit) => {
    for (const { origin, localStorage } of filled) {
      browser.rememberOrigin(new URL(origin).origin);
      await visit(origin, `(${writeItems})(${JSON.stringify(localStorage)})`);
    }
  });
}

export async function exportStorage(browser: Browser): Promise<StorageState> {
  const { cookies } = await browser.connection.browser.send('Storage.getCookies', {
    browserContextId: browser.contextId,
  });
  const origins: StorageState['origins'] = [];
  await withBlankOrigins(browser, async (visit) => {
    for (const origin of [...browser.origins]) {
      const localStorage = (await visit(origin, `(${readItems})()`)) as Items | undefined;
      if (localStorage?.length) origins.push({ origin, localStorage });
    }
  });
  return { cookies: cookies.map(fromCdp), origins };
}

function writeItems(items: Items): void {
  for (const { name, value } of items) localStorage.setItem(name, value);
}

function readItems(): Items {
  const names = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? '');
  return names.map((name) => ({ name, value: localStorage.getItem(name) ?? '' }));
}

/** Only a page of its origin can reach local storage. We serve that page, so the site sees no request. */
function withBlankOrigins(
  browser: Browser,
  work: (visit: (origin: string, expression: string) => Promise<unknown>) => Promise<void>,
): Promise<void> {
  return browser.withHiddenPage(async (session: CdpSession) => {
    const responseHeaders = [{ name: 'content-type', value: 'text/html' }];
    const body = btoa('<link rel="icon" href="data:,">');
    session.on('Fetch.requestPaused', ({ requestId }) => {
      session.post('Fetch.fulfillRequest', { requestId, responseCode: 200, responseHeaders, body });
    });
    await Promise.all([
      session.send('Network.enable'),
      session.send('Network.setBypassServiceWorker', { bypass: true }),
      session.send('Fetch.enable', {}),
    ]);
    await work(async (origin, expression) => {
      await session.send('Page.navigate', { url: new URL(origin).origin });
      return (await session.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
    });
  });
}

function toCdp(cookie: Cookie): Protocol.Network.CookieParam {
  const { name, value, domain, path, expires, httpOnly, secure, sameSite, partitionKey } = cookie;
  const partition = typeof partitionKey === 'string' && {
    partitionKey: { topLevelSite: partitionKey, hasCrossSiteAncestor: cookie._crHasCrossSiteAncestor !== false },
  };
  // Chromium drops a `None` cookie that is not secure, though other browsers save them.
  const site = sameSite === 'None' && !secure ? {} : { sameSite };
  return { name, value, domain, path, httpOnly, secure, ...site, ...(expires > 0 && { expires }), ...partition };
}

function fromCdp(cookie: Protocol.Network.Cookie): Cookie {
  const { name, value, domain, path, expires, httpOnly, secure, sameSite = 'Lax', partitionKey } = cookie;
  const partition = partitionKey && {
    partitionKey: partitionKey.topLevelSite,
    _crHasCrossSiteAncestor: partitionKey.hasCrossSiteAncestor,
  };
  return { name, value, domain, path, expires, httpOnly, secure, sameSite, ...partition };
}
