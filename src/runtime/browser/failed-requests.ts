import { clip } from '../../base/text.ts';
import type { CdpSession } from './cdp/connection.ts';
import type { Scrub } from './observation/element-text.ts';

const MAX_PENDING = 200;
const MAX_TOLD = 3;
const MAX_PATH_CHARS = 80;

interface Sent {
  method: string;
  path: string;
}

/** Keeps the requests of a page's scripts that failed, since the page may show that by a colour alone, or not at all. */
export class FailedRequests {
  readonly #pending = new Map<string, Sent>();
  #failed: (Sent & { outcome: string })[] = [];

  follow(session: CdpSession): void {
    session.on('Network.requestWillBeSent', ({ requestId, type, request: { method, url }, documentURL }) => {
      if ((type !== 'XHR' && type !== 'Fetch') || !URL.canParse(url) || !URL.canParse(documentURL)) return;
      const { hostname, pathname } = new URL(url);
      const site = new URL(documentURL).hostname.replace(/^(www|app)\./, '');
      // What goes to other sites is mostly tracking, but files are put straight into storage.
      if (hostname !== site && !hostname.endsWith(`.${site}`) && method !== 'PUT') return;
      this.#pending.set(requestId, { method, path: pathname });
      const [oldest = ''] = this.#pending.keys();
      if (this.#pending.size > MAX_PENDING) this.#pending.delete(oldest);
    });
    session.on('Network.responseReceived', ({ requestId, response: { status } }) => {
      // A page may well ask for something that is not there.
      const least = this.#pending.get(requestId)?.method === 'GET' ? 500 : 400;
      this.#settle(requestId, status >= least ? `status ${status}` : undefined);
    });
    session.on('Network.loadingFailed', ({ requestId, canceled }) =>
      this.#settle(requestId, canceled ? undefined : 'no answer'),
    );
  }

  /** Returns a sentence about the requests that have failed since the last call, if any have. */
  take(scrub: Scrub): string | undefined {
    const told = this.#failed
      .splice(0)
      .map(({ method, path, outcome }) => `${clip(scrub(`${method} ${path}`), MAX_PATH_CHARS)} (${outcome})`);
    return told.length > 0 ? `A request of the page failed: ${[...new Set(told)].join(', ')}.` : undefined;
  }

  forget(): void {
    this.#pending.clear();
    this.#failed = [];
  }

  #settle(requestId: string, outcome: string | undefined): void {
    const sent = this.#pending.get(requestId);
    this.#pending.delete(requestId);
    if (sent && outcome) this.#failed = [...this.#failed.slice(1 - MAX_TOLD), { ...sent, outcome }];
  }
}
