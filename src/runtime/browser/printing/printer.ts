import { randomUUID } from 'node:crypto';
import { Mutex } from '../../../base/mutex.ts';
import { deferred, within } from '../../../base/waiting.ts';
import type { Documents } from '../../../documents/documents.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { Browser } from '../browser.ts';
import type { CdpSession } from '../cdp/connection.ts';
import { emulate } from '../emulation.ts';
import type { PageCopy, Tab } from '../tab.ts';
import type { Transfers } from '../transfers.ts';
import { readStream } from './streams.ts';

export const PRINT_MS = 60_000;
/** A copy is printed after this long even if some of its pictures are still loading. */
const LOAD_MS = 10_000;
/** How often pages may print by themselves. */
const PRINTS = { perMinute: 20, perSession: 200 };
const FIELDS = { shown: '.fields-are-shown{}', hidden: 'input,textarea{-webkit-text-security:disc!important}' };
const TEXT_SEPARATOR = '\uFFFF';

interface PrinterParts {
  browser: Browser;
  transfers: Transfers;
  documents: Documents;
  vault: SecretVault;
}

/** Makes PDFs of pages, with no secret in them. */
export class Printer {
  readonly #parts: PrinterParts;
  /** Prints wait here, so that saving a profile, which also needs the hidden page, waits behind one at most. */
  readonly #oneAtATime = new Mutex();
  readonly #printTimes: number[] = [];
  #last: { html: string; at: number } | undefined;

  constructor(parts: PrinterParts) {
    this.#parts = parts;
  }

  /** Adds the PDF of a page that called `print()` to the session's files. */
  onPrint(tab: Tab, copy: PageCopy): void {
    const now = Date.now();
    // A page that prints in a loop gives one file.
    const isRepeat = this.#last?.html === copy.html && now - this.#last.at < 1000;
    this.#last = { html: copy.html, at: now };
    if (isRepeat) return;
    const recent = this.#printTimes.filter((time) => now - time < 60_000);
    const isAllowed = recent.length < PRINTS.perMinute && this.#printTimes.length < PRINTS.perSession;
    if (isAllowed) this.#printTimes.push(now);
    const limits = `pages may print ${PRINTS.perMinute} times a minute, and ${PRINTS.perSession} times in a session`;
    const bytes = isAllowed ? this.printCopy(tab, copy) : Promise.reject(new Error(limits));
    this.#parts.transfers.take({ kind: 'print', name: pdfName(copy.title), url: tab.url, bytes });
  }

  /** Prints the tab's own page, with all its frames. */
  async printLive(tab: Tab): Promise<Uint8Array> {
    return this.#parts.documents.withoutSecrets(await print(tab.session), this.#parts.vault);
  }

  /** Prints a copy in a hidden page that runs no scripts. */
  async printCopy(tab: Tab, { origin, html }: PageCopy): Promise<Uint8Array> {
    const { browser, documents, vault } = this.#parts;
    if (!html) throw new Error('the page is too large to print');
    const hidesFields = await this.hasSecretFields(tab);
    const shown = this.#scrubText(hidesFields ? html.replaceAll(FIELDS.shown, FIELDS.hidden) : html);
    const printed = await this.#oneAtATime.run(() =>
      browser.withHiddenPage(async (session) => {
        const printing = emulate(session, browser.emulation)
          .then(() => load(session, origin, shown))
          .then(() => print(session));
        return within(printing, PRINT_MS);
      }),
    );
    if (!printed) throw new Error(`it took more than ${PRINT_MS / 1000} s`);
    return documents.withoutSecrets(printed.value, vault);
  }

  /** Such a field may show a secret in a form that cannot be recognised, such as one digit of it. */
  async hasSecretFields(tab: Tab): Promise<boolean> {
    const opened = await Promise.allSettled(tab.openDocuments());
    const isMarked = opened.some((each) => each.status === 'fulfilled' && each.value.secretFields.size > 0);
    return isMarked || this.#parts.vault.hasPersonsPassword();
  }

  /** Text is scrubbed before it is laid out, since an ellipsis could leave a piece of a secret that nothing would find. */
  #scrubText(html: string): string {
    const { vault } = this.#parts;
    if (!vault.needsMasking()) return html;
    const parts = html.replaceAll(TEXT_SEPARATOR, '').split(/(<style[^<>]*>[^<]*|<[^<>]*>)/);
    const texts = parts.filter((_, index) => index % 2 === 0);
    const scrubbed = vault.scrub(texts.join(TEXT_SEPARATOR)).split(TEXT_SEPARATOR);
    return parts.map((part, index) => (index % 2 === 0 ? scrubbed[index / 2] : part)).join('');
  }
}

export function pdfName(title: string): string {
  return `${title.replace(/\.pdf$/i, '').trim() || 'page'}.pdf`;
}

async function print(session: CdpSession): Promise<Uint8Array> {
  const options = { printBackground: true, preferCSSPageSize: true, transferMode: 'ReturnAsStream' } as const;
  return readStream(session, (await session.send('Page.printToPDF', options)).stream ?? '');
}

/** The copy is served from the page's own origin, so that its styles, fonts and pictures load as they did there. */
async function load(session: CdpSession, origin: string, html: string): Promise<void> {
  const url = `${/^https?:\/\//.test(origin) ? origin : 'http://page.invalid'}/${randomUUID()}`;
  const responseHeaders = [
    { name: 'content-type', value: 'text/html; charset=utf-8' },
    { name: 'content-security-policy', value: 'sandbox allow-same-origin' },
  ];
  const body = Buffer.from(html).toString('base64');
  const loaded = deferred();
  session.on('Fetch.requestPaused', ({ requestId }) => {
    session.post('Fetch.fulfillRequest', { requestId, responseCode: 200, responseHeaders, body });
    session.on('Page.loadEventFired', () => loaded.resolve());
  });
  await Promise.all([
    session.send('Page.enable'),
    session.send('Network.enable'),
    session.send('Network.setBypassServiceWorker', { bypass: true }),
    session.send('Fetch.enable', { patterns: [{ urlPattern: url }] }),
  ]);
  const { errorText } = await session.send('Page.navigate', { url });
  if (errorText) throw new Error(`its copy did not load (${errorText})`);
  if (!(await within(loaded.promise, LOAD_MS))) await session.send('Page.stopLoading');
}
