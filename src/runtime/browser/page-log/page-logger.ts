import { randomUUID } from 'node:crypto';
import { clip } from '../../../base/text.ts';
import { redactAddresses } from '../../../guard/redact-addresses.ts';
import {
  ConsoleEntry,
  type PageLog,
  type PageLogEntry,
  type PageLogQuery,
  type RequestEntry,
} from '../../../protocol/page-log.ts';
import type { CdpSession } from '../cdp/connection.ts';
import type { Scrub } from '../observation/element-text.ts';
import { catchErrors } from '../page/error-catcher.ts';

const MAX_KEPT = { request: 1000, console: 500 };
const MAX_TEXT_CHARS = 1000;
/** A longer text is not scrubbed, which would be slow, and so none of it is kept. */
const MAX_SCRUBBED_CHARS = 100_000;
const MAX_UNTOLD = 20;
const DEFAULT_LIMIT = 50;
/** What libraries send to keep a socket open. */
const HEARTBEAT = /^.{0,4}$|^(?=.{0,100}$).*\b(ping|pong|heartbeat|keep_?alive)\b/is;
const ACTIVE_REQUESTS = /^(xhr|fetch)$/;

export interface LogGuards {
  scrub: Scrub;
  /** Whether a person may have caused what happens now. */
  isPrivate(): boolean;
}

function isProblem(entry: PageLogEntry): boolean {
  if (entry.kind === 'console') return entry.level === 'error' || entry.level === 'exception';
  return (entry.status ?? 0) >= 400 || (entry.error !== undefined && entry.error !== 'cancelled');
}

/** Whether a request's failure is likely to matter. What goes to other sites is mostly tracking, but files are put into storage. */
function isTelling({ type, method, url, status = 500 }: RequestEntry, pageUrl: string): boolean {
  if (!ACTIVE_REQUESTS.test(type) || !URL.canParse(url) || !URL.canParse(pageUrl)) return false;
  const site = new URL(pageUrl).hostname.replace(/^(www|app)\./, '');
  const isOwn = `.${new URL(url).hostname}`.endsWith(`.${site}`);
  // A page may well ask for something that is not there.
  return (isOwn || method === 'PUT') && (method !== 'GET' || status >= 500);
}

/** Keeps the latest requests and console messages of a browser's pages, scrubbed, and none from a takeover. */
export class PageLogger {
  /** Nothing is kept until these are set, since until then the browser is nobody's. */
  guards: LogGuards | undefined;
  readonly #token = `${randomUUID()} `;
  /** For the page's own world, before its scripts. */
  readonly script = `(${catchErrors})('${this.#token}')`;
  readonly #requests = new Map<string, { entry: RequestEntry; pageUrl: string }>();
  #messages: ConsoleEntry[] = [];
  #untold: PageLogEntry[] = [];
  #lastSeq = 0;
  #holds = 0;

  /** Call this for a tab's session, and for the session of each frame in another process. */
  followRequests(session: CdpSession, tabId: string): void {
    session.on('Network.requestWillBeSent', ({ requestId, type = 'Other', request, documentURL, redirectResponse }) => {
      if (redirectResponse) this.#closeRedirect(requestId, redirectResponse.status);
      if (!this.#isRecording() || !/^https?:/.test(request.url)) return;
      const sent = { method: this.#clean(request.method), url: this.#clean(request.url), type: type.toLowerCase() };
      this.#keep(requestId, { ...this.#stamp(tabId), kind: 'request', ...sent }, documentURL);
    });
    this.#followSockets(session, tabId);
    session.on('Network.responseReceived', ({ requestId, response }) =>
      this.#settle(requestId, { status: response.status }),
    );
    session.on('Network.loadingFailed', ({ requestId, canceled, errorText }) =>
      this.#settle(requestId, { error: canceled ? 'cancelled' : errorText || 'blocked' }),
    );
  }

  addMessage(tabId: string, given: { level: string; text: string }): void {
    if (!this.#isRecording()) return;
    const isException = given.text.startsWith(this.#token);
    const level = isException ? 'exception' : (ConsoleEntry.shape.level.safeParse(given.level).data ?? 'log');
    const text = this.#clean(given.text.slice(isException ? this.#token.length : 0));
    const entry: ConsoleEntry = { ...this.#stamp(tabId), kind: 'console', level, text };
    if (this.#messages.push(entry) > MAX_KEPT.console) this.#messages.shift();
    if (isProblem(entry)) this.#noteUntold(entry);
  }

  /** Keeps nothing until the returned function is called. A page may echo a secret as it grows, which no scrubber would know. */
  hold(): () => void {
    this.#holds += 1;
    return () => {
      this.#holds -= 1;
    };
  }

  /** Returns the problems since the last call that an actor should hear of. */
  takeProblems(): PageLogEntry[] {
    return this.#untold.splice(0);
  }

  get lastSeq(): number {
    return this.#lastSeq;
  }

  requestsAfter(seq: number): RequestEntry[] {
    return [...this.#requests.values()].flatMap(({ entry }) => (entry.seq > seq ? [entry] : []));
  }

  read({ kind, only, find, after, limit = DEFAULT_LIMIT }: PageLogQuery): PageLog {
    // A password that was learned later is removed too.
    const scrubbed = (entry: PageLogEntry): PageLogEntry =>
      entry.kind === 'request'
        ? { ...entry, url: this.#clean(entry.url) }
        : { ...entry, text: this.#clean(entry.text) };
    const holdsWanted = (entry: PageLogEntry): boolean =>
      !find || (entry.kind === 'request' ? entry.url : entry.text).toLowerCase().includes(find.toLowerCase());
    const matches = [...[...this.#requests.values()].map(({ entry }) => entry), ...this.#messages]
      .filter((entry) => entry.seq > (after ?? 0) && (!kind || entry.kind === kind) && (!only || isProblem(entry)))
      .map(scrubbed)
      .filter(holdsWanted)
      .sort((one, other) => one.seq - other.seq);
    return { entries: after === undefined ? matches.slice(-limit) : matches.slice(0, limit), total: matches.length };
  }

  /** A socket has one entry, for its latest message, so that a busy one does not push out the requests. */
  #followSockets(session: CdpSession, tabId: string): void {
    const addresses = new Map<string, string>();
    session.on('Network.webSocketCreated', ({ requestId, url }) => {
      if (addresses.size < MAX_KEPT.request) addresses.set(requestId, url);
    });
    session.on('Network.webSocketClosed', ({ requestId }) => void addresses.delete(requestId));
    session.on('Network.webSocketFrameSent', ({ requestId, response }) => {
      const url = addresses.get(requestId);
      if (url === undefined || !this.#isRecording() || HEARTBEAT.test(response.payloadData)) return;
      const sent = { method: 'SEND', url: this.#clean(url), type: 'websocket', status: 101 };
      this.#requests.delete(requestId);
      this.#keep(requestId, { ...this.#stamp(tabId), kind: 'request', ...sent }, '');
    });
  }

  #keep(requestId: string, entry: RequestEntry, pageUrl: string): void {
    this.#requests.set(requestId, { entry, pageUrl: pageUrl.slice(0, MAX_TEXT_CHARS) });
    const [oldest = ''] = this.#requests.keys();
    if (this.#requests.size > MAX_KEPT.request) this.#requests.delete(oldest);
  }

  #isRecording(): boolean {
    return this.#holds === 0 && this.guards?.isPrivate() === false;
  }

  #stamp(tabId: string): { seq: number; ts: number; tabId: string } {
    return { seq: ++this.#lastSeq, ts: Date.now(), tabId };
  }

  #clean(text: string): string {
    if (text.length > MAX_SCRUBBED_CHARS || !this.guards) return `(${text.length} characters, too long to keep)`;
    return clip(redactAddresses(this.guards.scrub(text)), MAX_TEXT_CHARS).toWellFormed();
  }

  /** The next hop has the same id, so this one is kept under another. */
  #closeRedirect(requestId: string, status: number): void {
    const kept = this.#requests.get(requestId);
    if (!kept) return;
    kept.entry.status = status;
    this.#requests.delete(requestId);
    this.#requests.set(`${requestId} ${kept.entry.seq}`, kept);
  }

  #settle(requestId: string, outcome: Pick<RequestEntry, 'status' | 'error'>): void {
    const { entry, pageUrl = '' } = this.#requests.get(requestId) ?? {};
    // A body that is cut off after its status changes nothing that a page would be told.
    if (!entry || entry.status !== undefined) return;
    Object.assign(entry, outcome);
    if (isProblem(entry) && isTelling(entry, pageUrl)) this.#noteUntold(entry);
  }

  #noteUntold(entry: PageLogEntry): void {
    this.#untold = [...this.#untold.slice(1 - MAX_UNTOLD), entry];
  }
}
