import { randomUUID } from 'node:crypto';
import type { Protocol } from 'devtools-protocol';
import { systemClock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import type { Notifier } from '../../base/notifier.ts';
import { withoutUser } from '../../guard/redact-addresses.ts';
import type { CdpConnection, CdpSession } from './cdp/connection.ts';
import { type Emulation, emulate, emulateInFrame } from './emulation.ts';
import { Interruption, type InterruptionCause } from './interruption.ts';
import { Loading } from './loading.ts';
import { type HttpLogins, type LoginPrompt, watchPrompts } from './logins/http-logins.ts';
import { claimPdfViewer } from './page/embedded-pdfs.ts';
import { NEW_DOCUMENT_SCRIPT, WORLD_NAME } from './page/kit.ts';
import { copyPage } from './page/page-copy.ts';
import { declinePasskeys } from './page/passkey-decliner.ts';
import { SHOW_PICKER_SCRIPT } from './page/pickers/pickers.ts';
import { catchPrinting } from './page/print-catcher.ts';
import { type FrameOwner, PageDocument } from './page-document.ts';
import type { PageLogger } from './page-log/page-logger.ts';
import { PdfFrames } from './pdf-frames.ts';

const ANSWER_MS = 15_000;
const WEB_PAGE = /^(https?|about|blob|data|chrome-error):|^:?$/;
const SWAP_ATTEMPTS = 100;
export const AUTO_ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };

export interface Dialog {
  type: string;
  message: string;
  url: string;
  defaultPrompt: string;
  login?: LoginPrompt;
}

interface TypedField {
  document: PageDocument;
  id: number;
  label: string;
}

export interface FileChooser {
  session: CdpSession;
  backendNodeId: number;
  takesMany: boolean;
}

/** A document as it was at one moment. `html` is empty if it was too large to copy. */
export interface PageCopy {
  origin: string;
  title: string;
  html: string;
}

export interface TabHost {
  connection: CdpConnection;
  changes: Notifier;
  logger: PageLogger;
  httpLogins: HttpLogins;
  hasCdpClient(): boolean;
  emulation(): Emulation;
  onNavigated(tab: Tab): void;
  onOriginVisited(origin: string): void;
  onDialog(tab: Tab): void;
  onCrashed(tab: Tab): void;
  onPrint(tab: Tab, copy: PageCopy): void;
  onDownload(event: Protocol.Page.DownloadWillBeginEvent, session: CdpSession): void;
}

/** One tab: its frames in every process, and whatever keeps it from answering. */
export class Tab {
  readonly id: string;
  /** This is also the id of the tab's main frame. */
  readonly targetId: string;
  readonly session: CdpSession;
  readonly loading: Loading;
  readonly ready: Promise<unknown>;
  url = 'about:blank';
  title = '';
  dialog: Dialog | undefined;
  fileChooser: FileChooser | undefined;
  /** The fields that were typed into, and have yet to be left. */
  typedFields: TypedField[] = [];
  /** Whether a list was taken past its first page, and nothing has been done since. */
  hasTurnedPage = false;
  popups = 0;
  /** Whether a CDP client has had access to the current page, where its scripts may still be running. */
  mayHaveClientScripts = false;
  isCrashed = false;
  isClosed = false;
  readonly pdfFrames = new PdfFrames();
  readonly #host: TabHost;
  readonly #printToken = randomUUID();
  readonly #frameSessions = new Map<string, CdpSession>();
  readonly #documents = new Map<string, Promise<PageDocument>>();

  constructor(id: string, targetId: string, session: CdpSession, host: TabHost) {
    this.id = id;
    this.targetId = targetId;
    this.session = session;
    this.#host = host;
    this.loading = new Loading(targetId, () => host.changes.notifyAll());
    this.loading.followDocument(session);
    this.#followTab();
    this.ready = Promise.all([
      this.#followFrames(session),
      this.#followLogins(),
      emulate(session, host.emulation()),
    ]).catch(ignoreError('setting up a tab'));
    session.post('Emulation.setFocusEmulationEnabled', { enabled: true });
    session.post('Runtime.runIfWaitingForDebugger');
  }

  mainDocument(): Promise<PageDocument> {
    return this.#document(this.targetId, this.session, undefined);
  }

  async documentIn(owner: FrameOwner): Promise<PageDocument | undefined> {
    const frameId = (await owner.document.describeNode(owner.id))?.frameId;
    return frameId
      ? this.#document(frameId, this.#frameSessions.get(frameId) ?? owner.document.session, owner)
      : undefined;
  }

  /** The session of a frame that is in another process than its parent. */
  sessionOfFrame(frameId: string): CdpSession | undefined {
    return this.#frameSessions.get(frameId);
  }

  /** Returns the documents that have been read or used, and are still loaded. */
  openDocuments(): Promise<PageDocument>[] {
    return [...this.#documents.values()];
  }

  blockedBy(): InterruptionCause | undefined {
    if (this.isClosed) return 'closed';
    if (this.dialog) return 'dialog';
    if (this.loading.phase === 'fetching') return 'navigating';
    return this.isCrashed ? 'crashed' : undefined;
  }

  /** Awaits a call into the page, and throws an `Interruption` as soon as it is clear that no answer is coming. */
  async ask<T>(work: Promise<T>, signal: AbortSignal | undefined, timeoutMs: number = ANSWER_MS): Promise<T> {
    let cause: InterruptionCause | undefined;
    const isBlocked = (): boolean => {
      cause = this.blockedBy();
      return cause !== undefined;
    };
    const answer = await this.#host.changes.race(work, isBlocked, timeoutMs, signal);
    if (!answer) throw new Interruption(cause ?? 'busy');
    return answer.value;
  }

  /** Retries a command, which the browser refuses for the moment in which it swaps one document for the next. */
  async whenActive<T>(command: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await command();
      } catch (error) {
        if (attempt === SWAP_ATTEMPTS || !/not attached to an active page/i.test(messageOf(error))) throw error;
        await systemClock.sleep(25, signal);
      }
    }
  }

  async #document(frameId: string, session: CdpSession, owner: FrameOwner | undefined): Promise<PageDocument> {
    const known = await this.#documents.get(frameId)?.catch(ignoreError('opening a document'));
    if (known && !known.isGone && known.session === session && known.owner?.document === owner?.document) return known;
    const opening = PageDocument.open(session, frameId, owner);
    this.#documents.set(frameId, opening);
    return opening;
  }

  #forget(frameId: string): void {
    this.#documents
      .get(frameId)
      ?.then((document) => Object.assign(document, { isGone: true }), ignoreError('opening a document'));
    this.#documents.delete(frameId);
  }

  #forgetAll(): void {
    for (const frameId of this.#documents.keys()) this.#forget(frameId);
    this.fileChooser = undefined;
    this.pdfFrames.clear();
  }

  #followTab(): void {
    const { session } = this;
    const { changes } = this.#host;
    session.on('Page.javascriptDialogOpening', ({ type, message, url, defaultPrompt = '' }) => {
      this.dialog = { type, message, url, defaultPrompt };
      this.#host.onDialog(this);
      changes.notifyAll();
    });
    session.on('Page.javascriptDialogClosed', () => {
      this.dialog = undefined;
      changes.notifyAll();
    });
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => frameId === this.targetId && this.#moveTo(url));
    session.on('Inspector.targetCrashed', () => {
      this.isCrashed = true;
      this.dialog = undefined;
      this.#forgetAll();
      this.#host.onCrashed(this);
      changes.notifyAll();
    });
    session.on('Inspector.targetReloadedAfterCrash', () => {
      this.isCrashed = false;
      changes.notifyAll();
    });
  }

  #followLogins(): Promise<unknown> {
    const { changes, httpLogins } = this.#host;
    const close = (): void => {
      if (this.dialog?.login) this.dialog = undefined;
      changes.notifyAll();
    };
    this.session.on('Page.frameStoppedLoading', ({ frameId }) => frameId === this.targetId && close());
    httpLogins.follow(this.session, {
      frameId: this.targetId,
      ask: (prompt) => {
        const answer: LoginPrompt['answer'] = (given) => {
          prompt.answer(given);
          close();
        };
        this.dialog = {
          type: 'login',
          message: prompt.message,
          url: prompt.origin,
          defaultPrompt: '',
          login: { ...prompt, answer },
        };
        this.#host.onDialog(this);
        changes.notifyAll();
      },
    });
    return watchPrompts(this.session, !this.#host.hasCdpClient());
  }

  #moveTo(address: string, isNewDocument = false): void {
    const url = withoutUser(address);
    if (url === this.url && (!isNewDocument || url === 'about:blank')) return;
    this.url = url;
    this.#host.onNavigated(this);
  }

  #onFrameNavigated({ id, url, urlFragment = '', unreachableUrl, securityOrigin }: Protocol.Page.Frame): void {
    this.#forget(id);
    if (/^https?:/.test(securityOrigin)) this.#host.onOriginVisited(securityOrigin);
    if (id !== this.targetId) return;
    // No action can open a page with another scheme. This guards against any way in which the browser reaches one by
    // itself.
    if (!WEB_PAGE.test(url)) this.session.post('Page.navigate', { url: 'about:blank' });
    this.#forgetAll();
    this.isCrashed = false;
    this.mayHaveClientScripts = false;
    this.title = '';
    this.#moveTo(unreachableUrl ?? url + urlFragment, true);
  }

  /** These commands are sent before the target is resumed, so that it does nothing unobserved. */
  #followFrames(session: CdpSession): Promise<unknown> {
    this.loading.followRequests(session);
    this.#host.logger.followRequests(session, this.id);
    session.on('Page.frameNavigated', ({ frame }) => this.#onFrameNavigated(frame));
    this.pdfFrames.follow(session);
    session.on('Page.frameDetached', ({ frameId }) => this.#forget(frameId));
    session.on('Page.downloadWillBegin', (event) => this.#host.onDownload(event, session));
    session.on('Page.windowOpen', () => {
      this.popups += 1;
    });
    session.on('Page.frameRequestedNavigation', ({ disposition }) => {
      if (disposition === 'newTab' || disposition === 'newWindow') this.popups += 1;
    });
    session.on('Page.fileChooserOpened', ({ backendNodeId, mode }) => {
      if (backendNodeId) this.fileChooser = { session, backendNodeId, takesMany: mode === 'selectMultiple' };
      this.#host.changes.notifyAll();
    });
    session.on('Target.attachedToTarget', (event) => this.#onAttached(session, event));
    session.on('Target.detachedFromTarget', ({ targetId = '' }) => {
      this.#frameSessions.delete(targetId);
      this.#forget(targetId);
    });
    return Promise.all([
      session.send('Page.enable'),
      session.send('Network.enable', { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 1 }),
      session.send('Page.setInterceptFileChooserDialog', { enabled: true }),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source: NEW_DOCUMENT_SCRIPT, worldName: WORLD_NAME }),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source: `(${claimPdfViewer})()` }),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source: `(${declinePasskeys})()` }),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source: SHOW_PICKER_SCRIPT }),
      session.send('Target.setAutoAttach', AUTO_ATTACH),
      this.#followConsole(session),
    ]);
  }

  /** The console is the one channel from a page's own world that needs no `Runtime.enable`, which pages can detect. */
  #followConsole(session: CdpSession): Promise<unknown> {
    session.on('Console.messageAdded', ({ message: { text, level } }) => {
      if (!text.startsWith(this.#printToken)) return this.#host.logger.addMessage(this.id, { level, text });
      const [, origin = '', title = '', html = ''] = /^\S+ (.*?)\n(.*?)\n(.*)$/s.exec(text) ?? [];
      this.#host.onPrint(this, { origin, title, html });
      session.post('Runtime.discardConsoleEntries');
    });
    const source = `(${catchPrinting})('${this.#printToken}', ${copyPage}); ${this.#host.logger.script}`;
    return Promise.all([
      session.send('Console.enable'),
      session.send('Page.addScriptToEvaluateOnNewDocument', { source }),
    ]);
  }

  #onAttached(parent: CdpSession, { sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const session = this.#host.connection.session(sessionId);
    if (targetInfo.type !== 'iframe') {
      resumeAndDetach(parent, session, sessionId);
      return;
    }
    this.#frameSessions.set(targetInfo.targetId, session);
    this.#forget(targetInfo.targetId);
    this.#followFrames(session).catch(ignoreError('setting up a frame'));
    emulateInFrame(session, this.#host.emulation()).catch(ignoreError('setting up a frame'));
    session.post('Runtime.runIfWaitingForDebugger');
  }
}

/** Resumes and detaches a target that we do not use, such as a worker. Every target starts paused. */
export function resumeAndDetach(parent: CdpSession, session: CdpSession, sessionId: string): void {
  session
    .send('Runtime.runIfWaitingForDebugger')
    .then(() => parent.post('Target.detachFromTarget', { sessionId }), ignoreError('resuming a target'));
}
