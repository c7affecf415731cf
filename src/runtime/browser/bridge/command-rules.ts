import { isRecord, parseJson } from '../../../base/json.ts';

export type Params = Record<string, unknown>;

export interface Command {
  id: number;
  sessionId?: string | undefined;
  method: string;
  params: Params;
}

/** These domains reach only one page and its context. On the browser's own session they would reach every context. */
const PAGE_DOMAINS = new Set(
  `Accessibility Animation Audits CacheStorage Console CSS DeviceOrientation DOM DOMDebugger DOMSnapshot DOMStorage
  Emulation Fetch HeapProfiler IndexedDB Input Inspector IO LayerTree Log Media Network Overlay Page Performance
  PerformanceTimeline Profiler Runtime Security ServiceWorker Storage WebAudio WebAuthn WebMCP`.split(/\s+/),
);

const BROWSER_METHODS = new Set(
  `Browser.getVersion Browser.close Browser.getWindowForTarget Browser.getWindowBounds Browser.setWindowBounds
  Browser.setContentsSize Browser.grantPermissions Browser.resetPermissions Browser.setDownloadBehavior
  Browser.cancelDownload Storage.getCookies Storage.setCookies Storage.clearCookies Target.setAutoAttach
  Target.setDiscoverTargets Target.getTargets Target.getTargetInfo Target.attachToTarget Target.attachToBrowserTarget
  Target.detachFromTarget Target.createTarget Target.closeTarget Target.activateTarget Target.getBrowserContexts
  Target.createBrowserContext Target.disposeBrowserContext Runtime.runIfWaitingForDebugger`.split(/\s+/),
);

/** These reveal the machine's paths, load outside a page, take compiled code, or change every context's screens. */
const BARRED = /^(DOM\.getFileInfo|Network\.loadNetworkResource|Page\.addCompilationCache|Emulation\.\w+Screen)$/;
const LOADS_URL = /^(Page\.navigate|Target\.createTarget|Fetch\.continueRequest|Network\.continueInterceptedRequest)$/;
const PERMISSIONS = new Set(['geolocation', 'notifications', 'clipboardReadWrite', 'clipboardSanitizedWrite']);

/** These methods answer the browser's own requests, and a page is blocked until they arrive. */
const REPLY = /^(Fetch\.(continue|fulfill|fail)\w+|Page\.screencastFrameAck)$/;
/** These only read or set up a new tab. They skip the gate, because another caller's action may wait for them. */
const SET_UP = new RegExp(
  '\\.(enable|disable|get\\w+)$|^Emulation\\.|^Target\\.(set|attach|detach)|^Runtime\\.(runIfWaiting|addBinding|release)|' +
    '^Page\\.(setLifecycleEventsEnabled|createIsolatedWorld|addScriptToEvaluate|setFontFamilies|setIntercept|setBypassCSP)|' +
    '^Network\\.(setCacheDisabled|setExtraHTTPHeaders|setUserAgentOverride|emulate)|^Browser\\.set|^Security\\.',
);

export function isReply(method: string): boolean {
  return REPLY.test(method);
}

/** Whether a command must hold the gate. Every command does, unless it is known to be harmless. */
export function needsGate(method: string): boolean {
  return !isReply(method) && !SET_UP.test(method);
}

export function parseCommand(text: string): Command | undefined {
  const { id, sessionId, method, params } = Object(parseJson(text));
  const isWellFormed =
    Number.isSafeInteger(id) &&
    typeof method === 'string' &&
    /^\w{1,60}\.\w{1,80}$/.test(method) &&
    typeof (sessionId ?? '') === 'string' &&
    isRecord(params ?? {});
  return isWellFormed ? { id, sessionId: sessionId || undefined, method, params: params ?? {} } : undefined;
}

/** Returns why a client may not send this command, or undefined if it may. Only listed methods are allowed. */
export function findRefusal(
  { method, params }: Pick<Command, 'method' | 'params'>,
  isPage: boolean,
): string | undefined {
  const isListed = BROWSER_METHODS.has(method) || (isPage && PAGE_DOMAINS.has(method.split('.')[0] ?? ''));
  if (!isListed || BARRED.test(method)) return `${method} is not available on a session's browser.`;
  if (LOADS_URL.test(method) && params.url !== undefined && !isWebUrl(params.url)) {
    return 'Only http, https, data and about:blank pages can be opened.';
  }
  switch (method) {
    case 'Target.createBrowserContext':
      return params.proxyServer || params.proxyBypassList || params.originsWithUniversalNetworkAccess
        ? "A context cannot have a network of its own. Use the session's proxy setting."
        : undefined;
    case 'Target.createTarget':
      return params.hidden ? 'A page cannot be hidden from those who watch the session.' : undefined;
    case 'Target.setAutoAttach':
    case 'Target.attachToTarget':
      // Without `flatten`, a session's messages travel inside a string, where these rules would not see them.
      return params.flatten === true || params.autoAttach === false ? undefined : `${method} needs flatten: true.`;
    case 'Browser.grantPermissions':
      return Array.isArray(params.permissions) && params.permissions.every((name) => PERMISSIONS.has(name))
        ? undefined
        : 'Only the location, notifications and the clipboard can be granted.';
    case 'Input.dispatchDragEvent':
      return dragsFiles(params.data)
        ? 'Files cannot be dragged in. Use a file field, or the upload action.'
        : undefined;
    default:
      return undefined;
  }
}

function isWebUrl(url: unknown): boolean {
  if (typeof url !== 'string') return false;
  // The text is matched as written, so that a difference between two URL parsers cannot be exploited.
  return /^(https?:\/\/|data:|about:blank([?#]|$)|$)/i.test(url);
}

function dragsFiles(data: unknown): boolean {
  const { files, items } = Object(data) as Params;
  if (files !== undefined && (!Array.isArray(files) || files.length > 0)) return true;
  const isLocalLink = ({ mimeType, data: link }: Params): boolean => mimeType === 'text/uri-list' && !isWebUrl(link);
  return Array.isArray(items) && items.some((item) => isLocalLink(Object(item)));
}
