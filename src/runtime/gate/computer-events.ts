import { systemClock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/logger.ts';
import { clip } from '../../base/text.ts';
import { REDACTED, redactAddressesDeep } from '../../guard/redact-addresses.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { ComputerEvent } from '../../ports/computer.ts';
import type { FileEntry } from '../../protocol/file.ts';
import { TakeoverPrivacy } from './takeover-privacy.ts';

/** Each error code has its own limit, so that blocked adverts cannot crowd out the report of a lost file. */
const MAX_PROBLEMS = 100;
const MAX_NAMES_LISTED = 30;
const REPEAT_AFTER_MS = 60_000;
const MAX_URL_CHARS = 2048;
/** A page can change its own address thousands of times a second, and every event is stored for good. */
const NAVIGATIONS = { burst: 60, perSecond: 1 };

const PRIVATE_DETAILS = 'The details are private, because a person had taken over.';
const PRIVATE_PROBLEMS: Record<string, string> = { egress_denied: 'An address was blocked.' };

/** Files that did not reach the session's files, for one reason. The reason must not quote a name. */
export interface LostFiles {
  code: 'download_failed' | 'file_not_saved';
  names: string[];
  reason: string;
  isPrivate: boolean;
}

/**
 * Every event leaves a computer through this class, which removes secrets and private addresses, makes text storable,
 * and limits the events whose number a page controls.
 */
export class ComputerEvents {
  readonly privacy = new TakeoverPrivacy(systemClock);
  readonly #vault: SecretVault;
  readonly #logger: Logger;
  readonly #listeners = new Set<(event: ComputerEvent) => void>();
  readonly #reportedAt = new Map<string, number>();
  readonly #problems = new Map<string, number>();
  /** Problems that arise while a computer is set up wait here for its first listener. */
  #unheard: ComputerEvent[] | undefined = [];
  #isAddressWithheld = false;
  #navigations = { allowance: NAVIGATIONS.burst, at: Date.now() };

  constructor(vault: SecretVault, logger: Logger) {
    this.#vault = vault;
    this.#logger = logger;
  }

  listen(listener: (event: ComputerEvent) => void): () => void {
    const own = this.guardListener(listener);
    this.#listeners.add(own);
    const unheard = this.#unheard ?? [];
    this.#unheard = undefined;
    for (const event of unheard) own(event);
    return () => void this.#listeners.delete(own);
  }

  /** Wraps a listener so that an error in it is logged, and does not close the browser's connection. */
  guardListener<T>(listener: (value: T) => void): (value: T) => void {
    return (value) => {
      try {
        listener(value);
      } catch (error) {
        this.#logger.error({ error: this.#vault.scrub(messageOf(error)) }, "A computer's listener threw.");
      }
    };
  }

  /** A CDP client's commands bypass the drivers, so their events are the only sign that an agent has acted. */
  emitFromCdp(event: ComputerEvent): void {
    this.privacy.agentGaveInput();
    this.privacy.agentActionEnded();
    this.emit(event);
  }

  emit(event: ComputerEvent): void {
    const scrubbed = redactAddressesDeep(this.#vault.scrubDeep(this.privacy.conceal(event)));
    if ('url' in scrubbed) scrubbed.url = clip(scrubbed.url, MAX_URL_CHARS);
    const storable: ComputerEvent = JSON.parse(JSON.stringify(scrubbed), (_key, value: unknown) =>
      typeof value === 'string' ? value.toWellFormed().replaceAll('\0', '\uFFFD') : value,
    );
    if (storable.kind === 'error') this.#unheard?.push(storable);
    for (const listener of [...this.#listeners]) listener(storable);
  }

  /** A run of private addresses gives one redacted event, so that a viewer stops showing the last public address. */
  navigated(tabId: string, url: string, isActiveTab = true): void {
    const isPrivate = this.privacy.classifyNavigation(tabId, url, isActiveTab);
    if (isPrivate && (this.#isAddressWithheld || !isActiveTab)) return;
    const now = Date.now();
    const earned = ((now - this.#navigations.at) / 1000) * NAVIGATIONS.perSecond;
    const allowance = Math.min(NAVIGATIONS.burst, this.#navigations.allowance + earned);
    this.#navigations = { allowance: allowance >= 1 ? allowance - 1 : allowance, at: now };
    if (allowance < 1) return;
    this.#isAddressWithheld = isPrivate;
    this.emit({ kind: 'nav', url: isPrivate ? REDACTED : url, tabId });
  }

  downloaded(file: FileEntry, url: string): void {
    this.privacy.noteFiles([file]);
    if (file.private) this.privacy.notePrivateAddress(url);
    this.emit({ kind: 'download', file, url: file.private ? REDACTED : url });
  }

  filesLost({ code, names, reason, isPrivate }: LostFiles): void {
    const listed = names.slice(0, MAX_NAMES_LISTED).map((name) => `"${clip(this.#vault.scrub(name), 200)}"`);
    const more = names.length > listed.length ? ` and ${names.length - listed.length} more` : '';
    const count = names.length === 1 ? 'A file' : `${names.length} files`;
    const which = isPrivate ? `${count} from a takeover` : listed.join(', ') + more;
    const verb = names.length === 1 ? 'was' : 'were';
    this.report(code, `${which} ${verb} not added to the session's files: ${reason.replace(/\.$/, '')}.`);
  }

  /** The same problem is reported at most once a minute. */
  reportProblem(code: string, given: string): void {
    const isPrivate = this.privacy.classifyProblem(given);
    const message = isPrivate ? `${PRIVATE_PROBLEMS[code] ?? 'Something went wrong.'} ${PRIVATE_DETAILS}` : given;
    const isRepeat = Date.now() - (this.#reportedAt.get(message) ?? 0) < REPEAT_AFTER_MS;
    if (!isRepeat && this.report(code, message)) this.#reportedAt.set(message, Date.now());
  }

  /** Emits an error whose message quotes no address or file name. Returns false if the code is over its limit. */
  report(code: string, message: string): boolean {
    const count = (this.#problems.get(code) ?? 0) + 1;
    if (count > MAX_PROBLEMS + 1) return false;
    this.#problems.set(code, count);
    const last = `${MAX_PROBLEMS} problems of this kind have been reported, and no more will be.`;
    this.emit({ kind: 'error', code, message: count > MAX_PROBLEMS ? last : message });
    return true;
  }

  close(): void {
    this.#listeners.clear();
  }
}
