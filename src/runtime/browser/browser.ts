import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { Notifier } from '../../base/notifier.ts';
import type { ComputerSettings } from '../../protocol/computer-settings.ts';
import { MAX_ORIGINS } from '../../protocol/storage-state.ts';
import type { CdpConnection, CdpSession } from './cdp/connection.ts';
import { DEFAULT_VIEWPORT } from './chromium-flags.ts';
import { type Emulation, emulate, planEmulation } from './emulation.ts';
import { failure } from './interruption.ts';
import { HttpLogins, watchPrompts } from './logins/http-logins.ts';
import { PageLogger } from './page-log/page-logger.ts';
import { AUTO_ATTACH, resumeAndDetach, Tab, type TabHost } from './tab.ts';

export const MAX_TABS = 20;
const TAB_WAIT_MS = 15_000;

export interface BrowserListener {
  onNavigated(tab: Tab): void;
  onProblem(code: string, message: string): void;
}

export interface PrivatePage {
  session: CdpSession;
  close(): void;
}

/** The tabs of one browser, all in a context of their own whose only network is the egress proxy. */
export class Browser {
  readonly connection: CdpConnection;
  readonly contextId: string;
  /** The ids of the first context, and of those that CDP clients have added. */
  readonly contexts = new Set<string>();
  /** Notified of every change in any tab. */
  readonly changes = new Notifier();
  readonly origins = new Set<string>();
  readonly pageLogger = new PageLogger();
  readonly httpLogins = new HttpLogins();
  emulation: Emulation = { viewport: DEFAULT_VIEWPORT };
  listener: BrowserListener | undefined;
  onActiveTab: (() => void) | undefined;
  onDownload: TabHost['onDownload'] | undefined;
  onPrint: TabHost['onPrint'] | undefined;
  readonly #tabs = new Map<string, Tab>();
  readonly #host: TabHost;
  readonly #userAgent: string;
  readonly #hiddenPageTurns = new Mutex();
  readonly #setUp: ContextSetUp | undefined;
  /** Tabs in order of use, with the active one last, so that closing a popup returns to its opener. */
  #used: Tab[] = [];
  #lastTabNumber = 0;
  #cdpClients = 0;
  #bypassesServiceWorkers = false;
  /** The contexts of private pages that are being opened, each with its page's session once that has arrived. */
  readonly #opening = new Map<string, CdpSession | undefined>();
  /** Targets that arrive while a hidden page is being opened wait here until it is known which one that is. */
  /** The latest of our own hidden pages. One that has been closed is still listed for a moment. */
  hiddenTargetIds: string[] = [];
  #parked: Protocol.Target.AttachedToTargetEvent[] | undefined;

  private constructor(connection: CdpConnection, contextId: string, userAgent: string, setUp?: ContextSetUp) {
    this.connection = connection;
    this.contextId = contextId;
    this.contexts.add(contextId);
    this.#setUp = setUp;
    this.#userAgent = userAgent;
    this.#host = {
      connection,
      changes: this.changes,
      logger: this.pageLogger,
      httpLogins: this.httpLogins,
      hasCdpClient: () => this.#cdpClients > 0,
      emulation: () => this.emulation,
      onNavigated: (tab) => this.listener?.onNavigated(tab),
      onOriginVisited: (origin) => this.rememberOrigin(origin),
      // A dialog also stops the other tabs of its process, so it is brought to the front.
      onDialog: (tab) => this.activate(tab),
      onDownload: (event, session) => this.onDownload?.(event, session),
      onPrint: (tab, copy) => this.onPrint?.(tab, copy),
      onCrashed: (tab) => this.listener?.onProblem('tab_crashed', `Tab ${tab.id} has crashed. Reload it to go on.`),
    };
    connection.browser.on('Target.attachedToTarget', (event) => this.#onAttached(event));
    connection.browser.on('Target.detachedFromTarget', ({ targetId = '' }) => this.#onClosed(targetId));
  }

  /** A remote browser has no `setUp`: it uses its own network, and saves no downloads. */
  static async open(connection: CdpConnection, setUp?: ContextSetUp): Promise<Browser> {
    const { browser: root } = connection;
    const [{ userAgent }, contextId] = await Promise.all([root.send('Browser.getVersion'), createContext(root, setUp)]);
    const browser = new Browser(connection, contextId, userAgent, setUp);
    await root.send('Target.setAutoAttach', AUTO_ATTACH);
    await browser.newTab();
    return browser;
  }

  /** Opens another context for a CDP client, with the same proxy and download rules as the first. */
  async openContext(): Promise<string> {
    const contextId = await createContext(this.connection.browser, this.#setUp);
    this.contexts.add(contextId);
    return contextId;
  }

  async closeContext(browserContextId: string): Promise<void> {
    await this.connection.browser.send('Target.disposeBrowserContext', { browserContextId });
    this.contexts.delete(browserContextId);
  }

  async configure(settings: ComputerSettings): Promise<void> {
    const { geolocation, permissions = [] } = settings;
    const names = [...permissions, ...(geolocation ? ['geolocation'] : [])];
    await Promise.all(names.map((name) => grant(this.connection.browser, this.contextId, name)));
    const planned = planEmulation(settings, this.#userAgent);
    if (!planned) return;
    this.emulation = planned;
    await Promise.all(this.tabs().map((tab) => emulate(tab.session, planned)));
  }

  tabs(): Tab[] {
    return [...this.#tabs.values()];
  }

  /** Returns the active tab. There is none for a moment after the last tab closes, until its replacement opens. */
  current(): Tab | undefined {
    return this.#used.at(-1);
  }

  async activeTab(signal?: AbortSignal): Promise<Tab> {
    await this.changes.until(() => this.#used.length > 0, TAB_WAIT_MS, signal);
    const tab = this.current();
    if (!tab) throw failure('The browser has no tab, and could not open one.');
    return tab;
  }

  activate(tab: Tab): void {
    if (this.current() === tab || tab.isClosed) return;
    this.#used = [...this.#used.filter((each) => each !== tab), tab];
    this.#show();
  }

  async newTab(signal?: AbortSignal): Promise<Tab> {
    if (this.#tabs.size >= MAX_TABS) throw failure(`${MAX_TABS} tabs are open, which is the limit. Close one first.`);
    const targetId = await this.#createTarget();
    await this.changes.until(() => this.#tabs.has(targetId), TAB_WAIT_MS, signal);
    const tab = this.#tabs.get(targetId);
    if (!tab) throw failure('The new tab did not open.');
    await tab.ready;
    return tab;
  }

  async closeTab(tab: Tab, signal: AbortSignal): Promise<void> {
    // Full Chromium discards the context, cookies and all, with its last window.
    if (this.#tabs.size === 1) await this.newTab(signal);
    await this.connection.browser.send('Target.closeTarget', { targetId: tab.targetId });
    if (!(await this.changes.until(() => tab.isClosed, TAB_WAIT_MS, signal))) throw failure('The tab did not close.');
  }

  /** The browser knows the titles of background tabs without asking their pages. */
  async refreshTitles(): Promise<void> {
    const { targetInfos } = await this.connection.browser.send('Target.getTargets');
    for (const { targetId, title } of targetInfos) {
      const tab = this.#tabs.get(targetId);
      if (tab) tab.title = title;
    }
  }

  /** Makes every page load from its site, because a service worker from a CDP client would survive a reload. */
  bypassServiceWorkers(): void {
    this.#bypassesServiceWorkers = true;
    for (const { session } of this.tabs()) session.post('Network.setBypassServiceWorker', { bypass: true });
  }

  /** A CDP client answers login prompts itself. It would not hear of them while we do. */
  countCdpClients(change: 1 | -1): void {
    this.#cdpClients += change;
    for (const { session } of this.tabs())
      watchPrompts(session, this.#cdpClients === 0).catch(ignoreError('watching for prompts'));
  }

  rememberOrigin(origin: string): void {
    this.origins.delete(origin);
    this.origins.add(origin);
    const [oldest = ''] = this.origins;
    if (this.origins.size > MAX_ORIGINS) this.origins.delete(oldest);
  }

  /** Runs `work` in a page of the session's context that is not listed as a tab. Calls take turns. */
  withHiddenPage<T>(work: (session: CdpSession) => Promise<T>): Promise<T> {
    return this.#hiddenPageTurns.run(() => this.#withHiddenPage(work));
  }

  async #withHiddenPage<T>(work: (session: CdpSession) => Promise<T>): Promise<T> {
    const parked: Protocol.Target.AttachedToTargetEvent[] = [];
    this.#parked = parked;
    const targetId = await this.#createTarget(true).catch(ignoreError('opening a hidden page'));
    if (targetId) this.hiddenTargetIds = [targetId, ...this.hiddenTargetIds.slice(0, 10)];
    const isOurs = ({ targetInfo }: Protocol.Target.AttachedToTargetEvent): boolean => targetInfo.targetId === targetId;
    await this.changes.until(() => !targetId || parked.some(isOurs), TAB_WAIT_MS);
    this.#parked = undefined;
    for (const event of parked.filter((each) => !isOurs(each))) this.#onAttached(event);
    const sessionId = parked.find(isOurs)?.sessionId;
    if (!targetId || !sessionId) throw failure('The browser could not open a page.');
    try {
      const session = this.connection.session(sessionId);
      session.post('Runtime.runIfWaitingForDebugger');
      return await work(session);
    } finally {
      this.connection.browser.post('Target.closeTarget', { targetId });
    }
  }

  /** Opens a blank page in a context of its own, which no site, tab list or CDP client can see. */
  async openPrivatePage(): Promise<PrivatePage> {
    const root = this.connection.browser;
    const { browserContextId } = await root.send('Target.createBrowserContext', { disposeOnDetach: true });
    const close = (): void => root.post('Target.disposeBrowserContext', { browserContextId });
    this.#opening.set(browserContextId, undefined);
    root.post('Target.createTarget', { url: 'about:blank', browserContextId, background: true });
    await this.changes.until(() => this.#opening.get(browserContextId) !== undefined, TAB_WAIT_MS);
    const session = this.#opening.get(browserContextId);
    this.#opening.delete(browserContextId);
    if (!session) {
      close();
      throw failure('The browser could not open a page.');
    }
    session.post('Runtime.runIfWaitingForDebugger');
    return { session, close };
  }

  async #createTarget(background = false): Promise<string> {
    const request = { url: 'about:blank', browserContextId: this.contextId, background };
    return (await this.connection.browser.send('Target.createTarget', request)).targetId;
  }

  #onAttached(event: Protocol.Target.AttachedToTargetEvent): void {
    const { sessionId, targetInfo } = event;
    // Only a CDP client attaches to the browser itself, and `ClientTargets` handles that session.
    if (targetInfo.type === 'browser') return;
    const session = this.connection.session(sessionId);
    const isTab =
      targetInfo.type === 'page' && !targetInfo.subtype && this.contexts.has(targetInfo.browserContextId ?? '');
    if (targetInfo.type === 'page' && this.#opening.has(targetInfo.browserContextId ?? '')) {
      this.#opening.set(targetInfo.browserContextId ?? '', session);
    } else if (!isTab || this.#tabs.has(targetInfo.targetId)) {
      resumeAndDetach(this.connection.browser, session, sessionId);
    } else if (this.#parked) {
      this.#parked.push(event);
    } else if (this.#tabs.size >= MAX_TABS) {
      session.post('Runtime.runIfWaitingForDebugger');
      this.connection.browser.post('Target.closeTarget', { targetId: targetInfo.targetId });
      this.listener?.onProblem('too_many_tabs', `A page tried to open more than ${MAX_TABS} tabs. Close some first.`);
    } else {
      const tab = new Tab(`t${++this.#lastTabNumber}`, targetInfo.targetId, session, this.#host);
      this.#tabs.set(tab.targetId, tab);
      if (this.#bypassesServiceWorkers) this.bypassServiceWorkers();
      this.activate(tab);
    }
    this.changes.notifyAll();
  }

  #onClosed(targetId: string): void {
    const tab = this.#tabs.get(targetId);
    if (!tab) return;
    const wasActive = this.current() === tab;
    tab.isClosed = true;
    this.#tabs.delete(targetId);
    this.#used = this.#used.filter((each) => each !== tab);
    if (this.#tabs.size === 0) this.newTab().catch(ignoreError('replacing the last tab'));
    else if (wasActive) this.#show();
    this.changes.notifyAll();
  }

  #show(): void {
    this.current()?.session.post('Page.bringToFront');
    this.onActiveTab?.();
    this.changes.notifyAll();
  }
}

interface ContextSetUp {
  proxyPort: number;
  downloadPath: string;
}

/** A remote browser has no `setUp`. It outlives this process, so its context is removed when we disconnect. */
async function createContext(root: CdpSession, setUp: ContextSetUp | undefined): Promise<string> {
  const options = setUp
    ? { proxyServer: `http://127.0.0.1:${setUp.proxyPort}`, proxyBypassList: '<-loopback>' }
    : { disposeOnDetach: true };
  const { browserContextId } = await root.send('Target.createBrowserContext', options);
  // Download events name every context's downloads, so a shared browser is not asked for them.
  const downloads = setUp
    ? ({ behavior: 'allowAndName', downloadPath: setUp.downloadPath, eventsEnabled: true } as const)
    : ({ behavior: 'deny' } as const);
  await root.send('Browser.setDownloadBehavior', { browserContextId, ...downloads });
  // Our own browser has a clipboard of its own. A remote one may share its clipboard with other users.
  if (setUp) await grant(root, browserContextId, 'clipboard-write');
  return browserContextId;
}

function grant(root: CdpSession, browserContextId: string, name: string): Promise<unknown> {
  return root.send('Browser.setPermission', { browserContextId, permission: { name }, setting: 'granted' });
}
