import { posix } from 'node:path';
import querystring from 'node:querystring';
import { sha256Hex } from '../../../base/hash.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { within } from '../../../base/waiting.ts';
import { downloadFromPage, listEmbeddedPdfs } from '../page/embedded-pdfs.ts';
import type { PageDocument } from '../page-document.ts';
import type { Tab } from '../tab.ts';
import type { Transfers } from '../transfers.ts';
import { pdfName } from './printer.ts';
import { readStream } from './streams.ts';

const LIST_MS = 1000;
const FETCH_MS = 60_000;
const MAX_PER_PAGE = 50;

/** Adds the PDFs that pages embed to the session's files, since the browser has no viewer in which to show them. */
export class EmbeddedDocuments {
  readonly #transfers: Transfers;
  /** The hashes of the addresses that were fetched for each page. A `data:` address is as long as its file. */
  readonly #fetched = new WeakMap<PageDocument, Set<string>>();

  constructor(transfers: Transfers) {
    this.#transfers = transfers;
  }

  /** Starts to fetch those of a tab that are new, and returns how many. A page that is busy is left for the next call. */
  async collect(tab: Tab, signal: AbortSignal): Promise<number> {
    if (tab.blockedBy()) return 0;
    const listed = await tab.ask(listPdfs(tab), signal, LIST_MS).catch(ignoreError('listing embedded documents'));
    if (!listed) return 0;
    const fetched = this.#fetched.get(listed.main) ?? new Set();
    this.#fetched.set(listed.main, fetched);
    let begun = 0;
    for (const { document, address } of listed.found) {
      const [url = ''] = address.split('#', 1);
      const key = sha256Hex(url);
      if (!/^(https?|blob|data):/.test(url) || fetched.has(key) || fetched.size >= MAX_PER_PAGE) continue;
      fetched.add(key);
      begun++;
      if (url.startsWith('http')) {
        const name = pdfName(querystring.unescape(posix.basename(new URL(url).pathname)) || 'document');
        this.#transfers.take({ kind: 'embed', name, url, bytes: fetchPdf(document, url) });
      } else {
        document.evaluate(downloadFromPage, url, 'document.pdf').catch(ignoreError('downloading an embedded PDF'));
      }
    }
    return begun;
  }
}

async function listPdfs(tab: Tab) {
  const main = await tab.mainDocument();
  const listings = await Promise.allSettled(
    tab.openDocuments().map(async (opening) => {
      const document = await opening;
      const addresses = await document.evaluate(listEmbeddedPdfs);
      return addresses.map((address) => ({ document, address }));
    }),
  );
  const embedded = listings.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
  return { main, found: [...embedded, ...tab.pdfFrames.takeUnshown().map((address) => ({ document: main, address }))] };
}

async function fetchPdf(document: PageDocument, url: string): Promise<Uint8Array> {
  const bytes = (await within(fetchFromSite(document, url), FETCH_MS))?.value;
  if (!bytes) throw new Error(`it took more than ${FETCH_MS / 1000} s`);
  if (!Buffer.from(bytes.subarray(0, 1024)).includes('%PDF-'))
    throw new Error('the site sent something other than a PDF');
  return bytes;
}

/** The request is the frame's own, with its cookies and through the session's proxy. */
async function fetchFromSite({ session, frameId }: PageDocument, url: string): Promise<Uint8Array> {
  const options = { disableCache: false, includeCredentials: true };
  const answer = await session
    .send('Network.loadNetworkResource', { frameId, url, options })
    .catch(ignoreError('fetching a PDF'));
  if (!answer) throw new Error('the page does not let it be fetched. Navigate to its address');
  const { success, stream, httpStatusCode, netErrorName } = answer.resource;
  if (!success || !stream) throw new Error(httpStatusCode ? `the site answered ${httpStatusCode}` : netErrorName);
  return readStream(session, stream);
}
