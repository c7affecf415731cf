import type { Protocol } from 'devtools-protocol';
import { hasCode } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import type { BrowserContext } from '../actions/act.ts';
import { type Browser, MAX_TABS } from '../browser.ts';
import { failure } from '../interruption.ts';
import type { Command, Params } from './command-rules.ts';

const MAX_CONTEXTS = 10;
const MAX_UPLOADS = 100;
const MAX_PATH_PARTS = 20;
const TAKES_CONTEXT = /^(Target\.createTarget|Browser\.(grantPermissions|resetPermissions|cancelDownload))$/;

/** Either the parameters to forward, or an answer that we give instead of the browser. */
export type Confined = { params: Params } | { result: object };

type Scope = { signal: AbortSignal } & Pick<BrowserContext, 'browser' | 'transfers'>;

/**
 * Whether a client may see a target. A remote browser also holds other sessions' pages, and a local one has a default
 * context with no proxy.
 */
export function isVisible(
  { contexts, hiddenTargetIds }: Browser,
  { type, targetId, browserContextId = '' }: Protocol.Target.TargetInfo,
): boolean {
  return type === 'browser' || (contexts.has(browserContextId) && !hiddenTargetIds.includes(targetId));
}

/** Keeps a command inside the session's contexts and files. To a client, the session's context is the default one. */
export async function confine({ method, params }: Command, scope: Scope): Promise<Confined> {
  const { browser } = scope;
  const root = browser.connection.browser;
  await requireOwn(params, browser);
  scope.signal.throwIfAborted();
  const browserContextId = String(params.browserContextId ?? browser.contextId);
  switch (method) {
    // Downloads stay the session's files, and windows keep the session's size.
    case 'Browser.setDownloadBehavior':
    case 'Page.setDownloadBehavior':
    case 'Browser.setWindowBounds':
    case 'Browser.setContentsSize':
    case 'Browser.close':
      return { result: {} };
    case 'Target.getBrowserContexts':
      return { result: { browserContextIds: [...browser.contexts].filter((id) => id !== browser.contextId) } };
    case 'Target.createBrowserContext':
      if (browser.contexts.size >= MAX_CONTEXTS) throw failure(`${MAX_CONTEXTS} contexts are open. Close one first.`);
      return { result: { browserContextId: await browser.openContext() } };
    case 'Target.disposeBrowserContext':
      if (browserContextId === browser.contextId) throw failure("The session's own context cannot be closed.");
      await browser.closeContext(browserContextId);
      return { result: {} };
    case 'Target.createTarget':
      if (browser.tabs().length >= MAX_TABS) throw failure(`${MAX_TABS} tabs are open. Close one first.`);
      break;
    case 'Target.closeTarget':
      // Full Chromium discards the context, cookies and all, with its last window.
      if (browser.tabs().every(({ targetId }) => targetId === params.targetId)) await browser.newTab(scope.signal);
      break;
    // Sent to a page, these commands could reach the browser's default context, so they go to the session's context.
    case 'Storage.getCookies':
    case 'Storage.clearCookies':
      return { result: (await root.send(method, { browserContextId })) ?? {} };
    case 'Storage.setCookies':
      await root.send(method, { browserContextId, cookies: params.cookies as Protocol.Network.CookieParam[] });
      return { result: {} };
    case 'Page.createIsolatedWorld':
      return { params: { ...params, grantUniveralAccess: false } };
    case 'DOM.setFileInputFiles':
      return { params: { ...params, files: await stageFiles(params.files, scope) } };
  }
  return { params: TAKES_CONTEXT.test(method) ? { ...params, browserContextId } : params };
}

async function requireOwn({ browserContextId, targetId }: Params, browser: Browser): Promise<void> {
  if (browserContextId !== undefined && !browser.contexts.has(browserContextId as string)) {
    throw failure('Failed to find browser context for that id');
  }
  if (targetId === undefined || browser.tabs().some((tab) => tab.targetId === targetId)) return;
  const asked = browser.connection.browser.send('Target.getTargetInfo', { targetId: targetId as string });
  const found = await asked.catch(ignoreError('looking up a target'));
  // This is the browser's own message, which libraries look for.
  if (!found || !isVisible(browser, found.targetInfo)) throw failure('No target with given id found');
}

/** A client's path is never opened. Its longest tail that names one of the session's files selects that file. */
async function stageFiles(paths: unknown, scope: Scope): Promise<string[]> {
  if (!Array.isArray(paths) || paths.length > MAX_UPLOADS) throw failure(`files: give at most ${MAX_UPLOADS} names.`);
  const inside: string[] = [];
  for (const path of paths)
    inside.push(await stageLongestTail(String(path).split(/[\\/]/).filter(Boolean).slice(-MAX_PATH_PARTS), scope));
  return inside;
}

async function stageLongestTail(parts: string[], scope: Scope): Promise<string> {
  try {
    return await scope.transfers.stage(parts.join('/'), scope.signal);
  } catch (error) {
    if (parts.length <= 1 || !hasCode(error, 'not_found', 'invalid_request')) throw error;
    return stageLongestTail(parts.slice(1), scope);
  }
}
