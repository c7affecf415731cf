import type { CdpSession } from './cdp/connection.ts';

/** The kinds of request whose answer may change what a page says. */
const AWAITED_REQUESTS = new Set(['Document', 'XHR', 'Fetch', 'Script', 'Stylesheet']);
const MAX_REQUESTS = 1000;

export interface DocumentRequest {
  id: string;
  url: string;
  status?: number;
  headers?: Record<string, string>;
  errorText?: string;
}

export class Loading {
  /** `fetching` is a request for a new document that has not arrived; the old page answers no calls meanwhile. */
  phase: 'idle' | 'fetching' | 'parsing' | 'finishing' = 'idle';
  /** Set while the page has asked to navigate, and the browser has not begun to. */
  askedAt: number | undefined;
  request: DocumentRequest | undefined;
  commits = 0;
  /** Counts every sign of a navigation, including one within the document. */
  moves = 0;
  /** When the page last sent anything: a request of any kind, or a message on a WebSocket. */
  lastSentAt = Number.NEGATIVE_INFINITY;
  readonly #mainFrameId: string;
  readonly #onChange: () => void;
  readonly #frameRequests = new Set<string>();
  readonly #startedAt = new Map<string, number>();

  constructor(mainFrameId: string, onChange: () => void) {
    this.#mainFrameId = mainFrameId;
    this.#onChange = onChange;
  }

  hasRequestsSince(time: number): boolean {
    return [...this.#startedAt.values()].some((startedAt) => startedAt >= time);
  }

  giveUpOnFrames(): void {
    for (const requestId of this.#frameRequests) this.#finish(requestId);
  }

  /** Call this for the tab's session, and for the session of each frame in another process. */
  followRequests(session: CdpSession): void {
    const noteSent = (): void => {
      this.lastSentAt = performance.now();
    };
    session.on('Network.webSocketCreated', noteSent);
    session.on('Network.webSocketFrameSent', noteSent);
    session.on('Network.requestWillBeSent', ({ requestId, type, frameId, request }) => {
      noteSent();
      if (type === 'Document' && frameId === this.#mainFrameId) {
        this.request = { id: requestId, url: request.url };
        this.#enter('fetching');
      } else if (AWAITED_REQUESTS.has(type ?? '') && frameId && this.#startedAt.size < MAX_REQUESTS) {
        this.#startedAt.set(requestId, performance.now());
        if (type === 'Document') this.#frameRequests.add(requestId);
      }
    });
    session.on('Network.responseReceived', ({ requestId, response }) => {
      if (this.request?.id === requestId)
        Object.assign(this.request, { status: response.status, headers: response.headers });
      if (response.mimeType === 'text/event-stream') this.#finish(requestId);
    });
    session.on('Network.loadingFinished', ({ requestId }) => this.#finish(requestId));
    session.on('Network.loadingFailed', ({ requestId, errorText, canceled }) => {
      this.#finish(requestId);
      if (this.request?.id !== requestId) return;
      this.request.errorText = errorText;
      // A download or an empty answer leaves the old page in place.
      if (canceled && this.phase === 'fetching') this.#enter('idle');
    });
  }

  followDocument(session: CdpSession): void {
    const isMain = (frameId: string): boolean => frameId === this.#mainFrameId;
    session.on('Page.frameRequestedNavigation', ({ frameId, disposition, url }) => {
      if (isMain(frameId) && disposition === 'currentTab' && /^(https?|blob|about):/.test(url))
        this.askedAt = performance.now();
    });
    session.on('Page.frameStartedLoading', ({ frameId }) => {
      if (isMain(frameId) && this.phase === 'idle') this.askedAt = performance.now();
    });
    session.on('Page.frameNavigated', ({ frame }) => {
      if (!isMain(frame.id)) return;
      this.commits += 1;
      this.#startedAt.clear();
      this.#frameRequests.clear();
      if (frame.loaderId !== this.request?.id) this.request = undefined;
      this.#enter('parsing');
    });
    session.on('Page.navigatedWithinDocument', ({ frameId }) => isMain(frameId) && this.#enter(this.phase));
    session.on('Page.domContentEventFired', () => this.phase === 'parsing' && this.#enter('finishing', false));
    session.on('Page.loadEventFired', () => this.phase !== 'fetching' && this.#enter('idle', false));
    session.on('Page.frameStoppedLoading', ({ frameId }) => isMain(frameId) && this.#enter('idle'));
    session.on('Inspector.targetCrashed', () => this.#enter('idle'));
  }

  #enter(phase: Loading['phase'], answersRequest = true): void {
    this.phase = phase;
    this.moves += 1;
    if (answersRequest) this.askedAt = undefined;
    this.#onChange();
  }

  #finish(requestId: string): void {
    this.#frameRequests.delete(requestId);
    if (this.#startedAt.delete(requestId)) this.#onChange();
  }
}
