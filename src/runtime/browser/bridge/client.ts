import type { Protocol } from 'devtools-protocol';
import { messageOf } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { clip } from '../../../base/text.ts';
import { deferred, within } from '../../../base/waiting.ts';
import type { SecretVault } from '../../../guard/secret-vault.ts';
import type { CdpSocket } from '../../../ports/driver.ts';
import type { Browser } from '../browser.ts';
import { failure } from '../interruption.ts';
import type { Tab } from '../tab.ts';
import type { Transfers } from '../transfers.ts';
import { ClientInput } from './client-input.ts';
import { type Attached, ClientTargets } from './client-targets.ts';
import { type CommandLog, entryOf } from './command-log.ts';
import { type Command, findRefusal, isReply, needsGate, type Params, parseCommand } from './command-rules.ts';
import { confine, isVisible } from './confinement.ts';
import type { CdpGateAccess } from './gate-access.ts';

const MAX_UNANSWERED = 10_000;
const MAX_BUFFERED_BYTES = 256 * 1024 * 1024;
const INPUT_ACK_MS = 10_000;
const CLEAN_UP_MS = 2000;
const CLOSE_MS = 1000;
const MAX_REASON_CHARS = 120;
const BRINGS_TO_FRONT = /^(Input\.|Page\.(navigate|reload|bringToFront|captureScreenshot)|Target\.activateTarget)/;
const EMULATES = /^Emulation\.(\w+DeviceMetrics|setLocale|setTimezone|setUserAgent)/;

export interface ClientParts {
  browser: Browser;
  transfers: Transfers;
  vault: SecretVault;
  log: CommandLog;
}

/** One connected CDP client. Its commands reach the browser in order, and none waits for an earlier one's answer. */
export class CdpClient {
  /** Resolves when the client is disconnected, and nothing that it sent can still take effect. */
  readonly gone: Promise<void>;
  readonly #parts: ClientParts;
  readonly #socket: CdpSocket;
  readonly #access: CdpGateAccess;
  readonly #cut = new AbortController();
  readonly #targets: Promise<ClientTargets>;
  readonly #input: ClientInput;
  /** Each CDP session has its own queue, so that a new tab is set up while a command for another waits at the gate. */
  readonly #queues = new Map<string | undefined, Promise<unknown>>();
  readonly #inputsUnderWay = new Set<Promise<unknown>>();
  readonly #unanswered = new Map<Command, Attached | undefined>();
  #waitingBytes = 0;
  #hasUsedPages = false;
  #stopDownloadEvents: (() => void)[] = [];

  constructor(parts: ClientParts, socket: CdpSocket, access: CdpGateAccess) {
    this.#parts = parts;
    this.#socket = socket;
    this.#access = access;
    this.#input = new ClientInput(parts.vault);
    parts.browser.countCdpClients(1);
    this.#targets = ClientTargets.open(parts.browser, (sessionId, method, params) =>
      this.#send({ sessionId, method }, { params }),
    );
    this.#targets.catch(() => this.cutOff('The browser does not take a CDP client.'));
    this.gone = new Promise((resolve) => this.#cut.signal.addEventListener('abort', resolve)).then(() =>
      this.#cleanUp(),
    );
    socket.on('message', (data) => this.#receive(String(data)));
    socket.on('error', () => this.cutOff('A message was too large, or not valid.'));
    socket.on('close', () => this.cutOff('The client has left.'));
  }

  /** Disconnects the client. From this call on, no message passes in either direction. */
  cutOff(reason: string): void {
    if (this.#cut.signal.aborted) return;
    this.#cut.abort(failure(reason));
    this.#markPages();
    this.#socket.close(1000, reason.replace(/[^ -~]/g, '?').slice(0, MAX_REASON_CHARS));
    setTimeout(() => this.#socket.terminate(), CLOSE_MS).unref();
  }

  #receive(text: string): void {
    if (this.#cut.signal.aborted) return;
    const command = parseCommand(text);
    if (!command) {
      this.#send({}, { error: { code: -32600, message: 'A command is JSON with an integer id and a method.' } });
      return;
    }
    this.#unanswered.set(command, undefined);
    this.#waitingBytes += text.length;
    if (this.#unanswered.size > MAX_UNANSWERED || this.#waitingBytes > MAX_BUFFERED_BYTES) {
      this.cutOff('Too many commands are waiting for an answer.');
      return;
    }
    const queueId = isReply(command.method) ? 'replies' : command.sessionId;
    const sent = (this.#queues.get(queueId) ?? Promise.resolve())
      .then(() => this.#dispatch(command))
      .catch((error: unknown) => this.#fail(command, messageOf(error)))
      .then(() => {
        this.#waitingBytes -= text.length;
        if (this.#queues.get(queueId) === sent) this.#queues.delete(queueId);
      });
    this.#queues.set(queueId, sent);
  }

  async #dispatch(command: Command): Promise<void> {
    const { browser, transfers } = this.#parts;
    const { signal } = this.#cut;
    const { method } = command;
    const targets = await this.#targets;
    const target = targets.get(command.sessionId);
    const refusal = findRefusal(command, target.isPage);
    if (refusal) {
      // Clients probe for domains as they connect, and go on without them.
      this.#fail(command, refusal, !command.method.endsWith('.enable'));
      return;
    }
    const isInput = method.startsWith('Input.');
    const isGated = needsGate(method);
    const release = isGated ? await this.#access.hold(isInput, signal) : undefined;
    let landed: Promise<unknown> = Promise.resolve();
    try {
      await this.#access.ready(signal);
      if (isGated) await this.#input.learnPasswords(command);
      const confined = await confine(command, { browser, transfers, signal });
      await this.#access.ready(signal);
      signal.throwIfAborted();
      if ('result' in confined) {
        this.#answerOurselves(command, confined.result);
        return;
      }
      const tab = targets.findTab({ pageId: (command.params.targetId as string | undefined) ?? target.pageId });
      if (tab && BRINGS_TO_FRONT.test(method)) browser.activate(tab);
      targets.hasEmulated ||= EMULATES.test(method);
      const answered = this.#relay(command, confined.params, target);
      if (isInput) landed = this.#followInput(command, answered, target, tab);
    } finally {
      landed.then(release);
    }
  }

  /** The answer is passed on synchronously, because libraries rely on its order among the events. */
  #relay(command: Command, params: Params, target: Attached): Promise<void> {
    const { browser } = this.#parts;
    this.#unanswered.set(command, target);
    this.#hasUsedPages ||= target.isPage || command.method === 'Target.createTarget';
    const answered = deferred();
    browser.connection.relay(command.method, params, {
      sessionId: target.id,
      resolve: (result = {}) => {
        const { targetInfos } = result as Partial<Protocol.Target.GetTargetsResponse>;
        const visible = targetInfos?.filter((each) => isVisible(browser, each));
        this.#succeed(command, visible ? { targetInfos: visible } : (result as object));
        answered.resolve();
      },
      reject: (error) => {
        this.#fail(command, error.message);
        answered.resolve();
      },
    });
    return answered.promise;
  }

  /** Input that opens a dialog or leaves the page has arrived, though it is not answered yet. */
  #followInput(command: Command, answered: Promise<void>, target: Attached, tab: Tab | undefined): Promise<unknown> {
    this.#input.note(command, target.session, tab);
    const landed = this.#parts.browser.changes.race(answered, () => tab?.blockedBy() !== undefined, INPUT_ACK_MS);
    this.#inputsUnderWay.add(landed);
    return landed.then(() => this.#inputsUnderWay.delete(landed));
  }

  #answerOurselves(command: Command, result: object): void {
    const { method, params, sessionId } = command;
    this.#succeed(command, result);
    if (method === 'Browser.close') this.cutOff('The client has left. The session goes on until it is stopped.');
    if (method !== 'Browser.setDownloadBehavior' || !params.eventsEnabled) return;
    const root = this.#parts.browser.connection.browser;
    for (const stop of this.#stopDownloadEvents) stop();
    this.#stopDownloadEvents = (['Browser.downloadWillBegin', 'Browser.downloadProgress'] as const).map((name) =>
      root.on(name, (event) => this.#send({ sessionId, method: name }, { params: { ...event, filePath: undefined } })),
    );
  }

  #succeed(command: Command, result: object): void {
    this.#log(command, (result as { errorText?: string }).errorText || undefined, false);
    this.#send({ id: command.id, sessionId: command.sessionId }, { result });
  }

  #fail(command: Command, message: string, isRefusal = false): void {
    this.#log(command, message, isRefusal);
    const code = message.startsWith('Session with given id') ? -32001 : -32000;
    this.#send({ id: command.id, sessionId: command.sessionId }, { error: { code, message } });
  }

  #log(command: Command, error: string | undefined, isRefusal: boolean): void {
    const { log, vault } = this.#parts;
    this.#unanswered.delete(command);
    // Libraries probe pages with scripts that they expect to fail.
    if (error !== undefined && !isRefusal && (this.#cut.signal.aborted || command.method.startsWith('Runtime.')))
      return;
    const entry = entryOf(command, (text) => vault.scrub(text)) ?? (isRefusal && { summary: `Send ${command.method}` });
    if (entry) log.add(this.#access.actor, entry, error && clip(vault.scrub(error), 300));
  }

  /** This runs inside the browser connection's message handler, where an exception would close the connection. */
  #send(envelope: object, content: object): void {
    if (this.#cut.signal.aborted) return;
    try {
      this.#socket.send(JSON.stringify({ ...envelope, ...content }));
      if (this.#socket.bufferedAmount > MAX_BUFFERED_BYTES) this.cutOff('The client does not read its messages.');
    } catch (error) {
      ignoreError('passing a message to a CDP client')(error);
      this.cutOff('A message from the browser could not be passed on.');
    }
  }

  #markPages(): void {
    if (this.#hasUsedPages) for (const tab of this.#parts.browser.tabs()) tab.mayHaveClientScripts = true;
  }

  async #cleanUp(): Promise<void> {
    for (const stop of this.#stopDownloadEvents) stop();
    // A page runs scripts in order, so those that were sent have started once this one is answered.
    const busy = new Set([...this.#unanswered.values()].filter((target) => target?.isPage));
    const started = [...busy].map((target) => target?.session.send('Runtime.evaluate', { expression: '0' }));
    await Promise.all([...this.#inputsUnderWay, within(Promise.allSettled(started), CLEAN_UP_MS)]);
    await within(this.#input.releaseAll(), CLEAN_UP_MS);
    await within(
      this.#targets.then((targets) => targets.detach()).catch(ignoreError('detaching a CDP client')),
      CLEAN_UP_MS,
    );
    // Until the client was detached, its scripts for new documents ran in any page that loaded.
    this.#markPages();
    this.#parts.browser.countCdpClients(-1);
    this.#parts.log.flush(this.#access.actor);
    this.#access.leave();
  }
}
