import { createHash } from 'node:crypto';
import { constants, createWriteStream } from 'node:fs';
import { chmod, mkdir, open, rm } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Protocol } from 'devtools-protocol';
import { messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { untilAborted } from '../../base/waiting.ts';
import type { Files } from '../../ports/files.ts';
import { type FileEntry, MAX_FILE_BYTES } from '../../protocol/file.ts';
import type { ComputerEvents } from '../gate/computer-events.ts';
import type { SharedFolder } from '../sandbox/jail/enclosure.ts';
import type { Browser } from './browser.ts';
import { ExpectedDownloads } from './expected-downloads.ts';
import { failure } from './interruption.ts';

const MAX_DOWNLOADS_AT_ONCE = 100;
const DOWNLOADS_WAIT_MS = 120_000;
const MAX_NAME_BYTES = 255;
const CLOSED_FIRST = 'the computer closed before it was complete';
const NO_TRANSFERS = 'files cannot pass between a remote browser and its session';

export interface Download {
  /** A `print` is the PDF of a page, and an `embed` is a PDF that a page embeds. Neither passes the downloads folder. */
  kind?: 'print' | 'embed';
  number: number;
  name: string;
  url: string;
  frameId: string;
  isPrivate: boolean;
  outcome?: { file: FileEntry } | { problem: string };
}

export interface TransferParts {
  browser: Browser;
  files: Files;
  /** A remote browser shares no folders with this machine. */
  folders: { downloads: SharedFolder; uploads: SharedFolder } | undefined;
  scrub(text: string): string;
  events: ComputerEvents;
}

/** Moves files between the browser and the session's own. */
export class Transfers {
  started = 0;
  recent: Download[] = [];
  readonly expected: ExpectedDownloads;
  readonly #parts: TransferParts;
  readonly #running = new Map<string, Download>();
  readonly #saving = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  readonly #staged = new Set<string>();

  constructor(parts: TransferParts) {
    this.#parts = parts;
    const { browser, events } = parts;
    const root = browser.connection.browser;
    this.expected = new ExpectedDownloads({
      changes: browser.changes,
      isDownloading: () => this.#running.size > 0,
      onMissing(names) {
        const isPrivate = events.privacy.mayBePerson || events.privacy.isSoonAfterHandBack;
        events.filesLost({ code: 'download_failed', names, reason: 'the download never began', isPrivate });
      },
    });
    if (!parts.folders) {
      browser.onDownload = (event) => {
        this.#onBegin(event);
        if (this.#running.has(event.guid)) this.#cancel(event.guid, NO_TRANSFERS);
      };
      return;
    }
    browser.onDownload = ({ frameId, suggestedFilename }, session) =>
      this.expected.onBegin(session, frameId, suggestedFilename);
    root.on('Browser.downloadWillBegin', (event) => this.#onBegin(event));
    root.on('Browser.downloadProgress', (event) => this.#onProgress(event));
  }

  async downloadsDone(signal: AbortSignal): Promise<void> {
    const isDone = (): boolean => this.#running.size === 0 && this.#saving.size === 0 && !this.expected.isWaiting;
    await this.#parts.browser.changes.until(isDone, DOWNLOADS_WAIT_MS, signal);
  }

  /** Waits until complete downloads are stored, and cancels and reports the rest. Call this on closing. */
  async finish(): Promise<void> {
    this.expected.giveUp();
    this.#closing.abort(new Error(CLOSED_FIRST));
    for (const guid of [...this.#running.keys()]) this.#cancel(guid, CLOSED_FIRST);
    await Promise.all(this.#saving);
  }

  /** Adds a file that was made or fetched apart from the browser's downloads. It is awaited and reported like one. */
  take({ bytes, ...file }: Pick<Download, 'kind' | 'name' | 'url'> & { bytes: Promise<Uint8Array> }): Download {
    const { files } = this.#parts;
    // A name is scrubbed before it is changed, since a changed secret could not be recognised.
    const name = this.#parts.scrub(file.name).replace(/[/\\:*?"<>|]/g, '_');
    const download = this.#begin({ ...file, name, frameId: '' });
    const store = async (content: Uint8Array): Promise<FileEntry | undefined> => {
      const hash = createHash('sha256').update(content).digest('hex');
      // A page embeds the same file at each visit.
      const known = file.kind === 'embed' && (await files.list()).find(({ sha256 }) => sha256 === hash);
      if (known) download.outcome = { file: known };
      return known ? undefined : files.add(name, content, { isPrivate: download.isPrivate });
    };
    this.#track(download, untilAborted(bytes, this.#closing.signal).then(store));
    return download;
  }

  /** Copies a session's file to where the browser can read it, and returns the browser's path for it. */
  async stage(name: string, signal: AbortSignal): Promise<string> {
    const { uploads } = this.#folders();
    const { entry, content } = await this.#parts.files.read(name);
    const path = join(entry.sha256, shortened(basename(entry.name)));
    if (!this.#staged.has(path)) {
      await mkdir(join(uploads.outside, entry.sha256), { recursive: true });
      await pipeline(content, createWriteStream(join(uploads.outside, path)), { signal });
      await Promise.all([chmod(join(uploads.outside, entry.sha256), 0o755), chmod(join(uploads.outside, path), 0o644)]);
      this.#staged.add(path);
    }
    return join(uploads.inside, path);
  }

  #folders(): NonNullable<TransferParts['folders']> {
    if (!this.#parts.folders) throw failure(`Nothing was uploaded: ${NO_TRANSFERS}.`);
    return this.#parts.folders;
  }

  #begin(file: Pick<Download, 'kind' | 'name' | 'url' | 'frameId'>): Download {
    const url = file.url.startsWith('data:') ? 'data:' : file.url;
    const download = { ...file, url, number: ++this.started, isPrivate: this.#parts.events.privacy.mayBePerson };
    this.recent = [...this.recent.slice(-MAX_DOWNLOADS_AT_ONCE), download];
    return download;
  }

  #onBegin({ guid, url, suggestedFilename, frameId }: Protocol.Browser.DownloadWillBeginEvent): void {
    if (!/^[\w-]+$/.test(guid)) return;
    this.#running.set(guid, this.#begin({ name: this.#parts.scrub(suggestedFilename), url, frameId }));
    if (this.#running.size > MAX_DOWNLOADS_AT_ONCE)
      this.#cancel(guid, `${MAX_DOWNLOADS_AT_ONCE} downloads are running already`);
    this.#parts.browser.changes.notifyAll();
  }

  #onProgress({ guid, state, totalBytes, receivedBytes }: Protocol.Browser.DownloadProgressEvent): void {
    const download = this.#running.get(guid);
    if (!download) return;
    if (Math.max(totalBytes, receivedBytes) > MAX_FILE_BYTES) {
      this.#cancel(guid, `a file may be at most ${MAX_FILE_BYTES / 1024 / 1024} MB`);
    } else if (state === 'canceled') {
      this.#cancel(guid, 'the site broke it off or refused it');
    } else if (state === 'completed') {
      this.#running.delete(guid);
      this.#track(
        download,
        this.#save(guid, download).finally(() => this.#discard(guid)),
      );
    }
  }

  /** `storing` resolves with undefined if there is no new file to report. */
  #track(download: Download, storing: Promise<FileEntry | undefined>): void {
    const saving: Promise<void> = storing
      .then(
        (file) => file && { file },
        (error: unknown) => ({ problem: messageOf(error) }),
      )
      .then((outcome) => {
        this.#saving.delete(saving);
        if (outcome) this.#finish(download, outcome);
        else this.#parts.browser.changes.notifyAll();
      });
    this.#saving.add(saving);
  }

  /** The browser can write anything to this folder, so the download may be a link or a pipe instead of a file. */
  async #save(guid: string, { name, isPrivate }: Download): Promise<FileEntry> {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const file = await open(join(this.#folders().downloads.outside, guid), flags);
    try {
      if (!(await file.stat()).isFile()) throw new Error('it is not a file');
      return await this.#parts.files.add(name, file.createReadStream({ autoClose: false }), { isPrivate });
    } finally {
      await file.close();
    }
  }

  #cancel(guid: string, problem: string): void {
    const { browser } = this.#parts;
    const download = this.#running.get(guid) as Download;
    this.#running.delete(guid);
    for (const browserContextId of browser.contexts) {
      browser.connection.browser.post('Browser.cancelDownload', { guid, browserContextId });
    }
    this.#discard(guid);
    this.#finish(download, { problem });
  }

  #discard(guid: string): void {
    if (this.#parts.folders)
      rm(join(this.#parts.folders.downloads.outside, guid), { force: true }).catch(ignoreError('removing a download'));
  }

  #finish(download: Download, outcome: NonNullable<Download['outcome']>): void {
    download.outcome = outcome;
    const { events } = this.#parts;
    const { name, url, isPrivate } = download;
    if ('file' in outcome) events.downloaded(outcome.file, url);
    else events.filesLost({ code: 'download_failed', names: [name], reason: outcome.problem, isPrivate });
    this.#parts.browser.changes.notifyAll();
  }
}

export function describeDownload({ kind, name, outcome }: Download): string {
  const isPrint = kind === 'print';
  if (!outcome) return `"${name}" is still ${isPrint ? 'being printed' : 'downloading'}.`;
  const done = { print: 'Saved the page as', embed: 'The embedded PDF is the file', download: 'Downloaded' }[
    kind ?? 'download'
  ];
  if ('file' in outcome) return `${done} "${outcome.file.name}" (${outcome.file.size} bytes).`;
  return `The ${isPrint ? 'printing' : 'download'} of "${name}" failed: ${outcome.problem.replace(/\.$/, '')}.`;
}

function shortened(name: string): string {
  const extension = extname(name).slice(0, 12);
  const letters = [...name.slice(0, name.length - extname(name).length)];
  while (Buffer.byteLength(letters.join('') + extension) > MAX_NAME_BYTES) letters.pop();
  return Buffer.byteLength(name) > MAX_NAME_BYTES ? letters.join('') + extension : name;
}
