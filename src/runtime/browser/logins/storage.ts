import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import { within } from '../../../base/waiting.ts';
import { MAX_PROFILE_BYTES, type StorageState, type StoredDatabase } from '../../../protocol/storage-state.ts';
import type { Browser } from '../browser.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { type Carried, createDatabases } from './databases.ts';
import { createStoredValues } from './stored-values.ts';

type Cookie = StorageState['cookies'][number];
type Items = StorageState['origins'][number]['localStorage'];

/** Is told, in a sentence, of what a profile could not carry. */
export type Report = (message: string) => void;

/** A session's browser, or a desktop's, which has only the default context and answers no prompts. */
export type StorageOwner = Pick<Browser, 'connection' | 'origins' | 'rememberOrigin' | 'withHiddenPage'> &
  Partial<Pick<Browser, 'contextId' | 'httpLogins'>> & { patience?: number };

const DATABASES = `(${createDatabases})((${createStoredValues})())`;
/** A page that is upgrading a database keeps everyone else from opening it. */
const DATABASES_MS = 5000;
/** This much of a profile is left for what other sessions store meanwhile. */
const SPARE_BYTES = 1024 * 1024;
const MAX_HOSTS_CHARS = 300;

export async function importStorage(
  browser: StorageOwner,
  { cookies, origins, httpLogins = [] }: StorageState,
  report: Report,
): Promise<void> {
  for (const login of httpLogins) browser.httpLogins?.add(login);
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
  if (cookies.length > 0) reportRefusedCookies(cookies, await readCookies(browser), report);
  const filled = origins.filter(({ localStorage, indexedDB = [] }) => localStorage.length + indexedDB.length > 0);
  if (filled.length === 0) return;
  await withBlankOrigins(browser, async (visit) => {
    for (const { origin, localStorage, indexedDB = [] } of filled) {
      browser.rememberOrigin(new URL(origin).origin);
      const databases = `JSON.parse(${JSON.stringify(JSON.stringify(indexedDB))})`;
      const failed = await visit(
        origin,
        `try { (${writeItems})(${JSON.stringify(localStorage)}) } finally { var written = ${DATABASES}.write(${databases}) } written`,
      );
      if (failed !== 0) report(`Some of what the profile holds for ${origin} could not be loaded.`);
    }
  });
}

export async function exportStorage(browser: StorageOwner, report: Report): Promise<StorageState> {
  const httpLogins = browser.httpLogins?.list() ?? [];
  const state: StorageState = {
    cookies: await readCookies(browser),
    origins: [],
    ...(httpLogins.length > 0 && { httpLogins }),
  };
  const found: { home: StorageState['origins'][number]; database: StoredDatabase; bytes: number }[] = [];
  const noteLeftOut = (what: string, origin: string): void =>
    report(`The saved login leaves out ${what}, from ${origin}.`);
  await withBlankOrigins(browser, async (visit) => {
    for (const origin of [...browser.origins]) {
      const home = { origin, localStorage: ((await visit(origin, `(${readItems})()`)) as Items | undefined) ?? [] };
      const reading = await within(
        visit(origin, `${DATABASES}.read(${MAX_PROFILE_BYTES - SPARE_BYTES})`),
        DATABASES_MS * (browser.patience ?? 1),
      );
      const { databases = [], leftOut = ['databases that could not be read'] } = (reading?.value ??
        {}) as Partial<Carried>;
      for (const what of new Set(leftOut)) noteLeftOut(what, origin);
      found.push(...databases.map((database) => ({ home, database, bytes: bytesOf(database) })));
      state.origins.push(home);
    }
  });
  // A login is small and a cache is large, so the small databases come first.
  let room = MAX_PROFILE_BYTES - SPARE_BYTES - bytesOf(state);
  for (const { home, database, bytes } of found.sort((one, other) => one.bytes - other.bytes)) {
    room -= bytes;
    if (room < 0) noteLeftOut('a database that is too large', home.origin);
    else home.indexedDB = [...(home.indexedDB ?? []), database];
  }
  return {
    ...state,
    origins: state.origins.filter(({ localStorage, indexedDB }) => localStorage.length > 0 || indexedDB),
  };
}

async function readCookies({ connection, contextId }: StorageOwner): Promise<Cookie[]> {
  return (await connection.browser.send('Storage.getCookies', { browserContextId: contextId })).cookies.map(fromCdp);
}

/** The browser drops some cookies without an error, so only reading them back shows what it took. */
function reportRefusedCookies(given: Cookie[], held: Cookie[], report: Report): void {
  const hostOf = ({ domain }: Cookie): string => domain.replace(/^\./, '').toLowerCase();
  const keyOf = (cookie: Cookie): string => `${hostOf(cookie)} ${cookie.name}`;
  const heldKeys = new Set(held.map(keyOf));
  const isLive = ({ expires }: Cookie): boolean => expires <= 0 || expires * 1000 > Date.now();
  const refused = given.filter((cookie) => isLive(cookie) && !heldKeys.has(keyOf(cookie)));
  if (refused.length === 0) return;
  const hosts = clip([...new Set(refused.map(hostOf))].join(', '), MAX_HOSTS_CHARS);
  report(`The browser refused ${refused.length} of the profile's cookies, for ${hosts}.`);
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function writeItems(items: Items): void {
  for (const { name, value } of items) localStorage.setItem(name, value);
}

function readItems(): Items {
  const names = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? '');
  return names.map((name) => ({ name, value: localStorage.getItem(name) ?? '' }));
}

/** Only a page of its origin can reach what a site has stored. We serve that page, so the site sees no request. */
function withBlankOrigins(
  browser: StorageOwner,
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
    let current: string | undefined;
    await work(async (origin, expression) => {
      if (origin !== current) await session.send('Page.navigate', { url: new URL(origin).origin });
      current = origin;
      const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
        expression,
        returnByValue: true,
        awaitPromise: true,
      });
      return exceptionDetails ? undefined : result.value;
    });
  });
}

function toCdp(cookie: Cookie): Protocol.Network.CookieParam {
  const { name, value, domain, path, expires, httpOnly, secure, sameSite, partitionKey, sourcePort } = cookie;
  const partition = typeof partitionKey === 'string' && {
    partitionKey: { topLevelSite: partitionKey, hasCrossSiteAncestor: cookie._crHasCrossSiteAncestor !== false },
  };
  // Chromium drops a `None` cookie that is not secure, though other browsers save them.
  const site = sameSite === 'None' && !secure ? {} : { sameSite };
  const given = { ...(expires > 0 && { expires }), ...(sourcePort && { sourcePort }) };
  return { name, value, domain, path, httpOnly, secure, ...site, ...given, ...partition };
}

function fromCdp(cookie: Protocol.Network.Cookie): Cookie {
  const { name, value, domain, path, expires, httpOnly, secure, sameSite = 'Lax', partitionKey } = cookie;
  const partition = partitionKey && {
    partitionKey: partitionKey.topLevelSite,
    _crHasCrossSiteAncestor: partitionKey.hasCrossSiteAncestor,
  };
  const source = cookie.sourcePort > 0 && { sourcePort: cookie.sourcePort };
  return { name, value, domain, path, expires, httpOnly, secure, sameSite, ...source, ...partition };
}
