import type { Clock } from '../../base/clock.ts';
import { escapeRegExp } from '../../base/text.ts';
import { REDACTED, trimEndPunctuation } from '../../guard/redact-addresses.ts';
import { type FileEntry, publicFileEntry } from '../../protocol/file.ts';
import { listParameterValues, listPathSegments, redactValues } from './address-values.ts';

/** For this long after a hand-back, a slow site may still be answering the person. */
const LATE_ANSWER_MS = 60_000;
/** Each set below holds this many entries, and then forgets the oldest. */
const MAX_REMEMBERED = 2000;
const MAX_ADDRESS_CHARS = 2048;

const ADDRESS = /https?:\/\/[^\s"<>]+/g;
/** The fields of events and results that can quote an address or a file's name. */
const TEXT_FIELD =
  /^(summary|message|error|reason|url|text|name|within|files|column|recorded|under|around|alerts|lines|title)$/;

/** Knows which addresses and file names come from a person who took over, and keeps them from watchers. */
export class TakeoverPrivacy {
  readonly #clock: Pick<Clock, 'now'>;
  readonly #privateAddresses = new Set<string>();
  readonly #publicAddresses = new Set<string>();
  readonly #privateValues = new Set<string>();
  readonly #publicValues = new Set<string>();
  readonly #privateTabs = new Set<string>();
  readonly #privateProblems = new Set<string>();
  readonly #privateNames = new Set<string>();
  #namePattern: RegExp | undefined;
  #isPersonHolding = false;
  #hasAgentActed = true;
  #isAgentActing = false;
  #handedBackAt = Number.NEGATIVE_INFINITY;

  constructor(clock: Pick<Clock, 'now'>) {
    this.#clock = clock;
  }

  /**
   * Whether a person may have caused what happens now. A browser does not say who caused an event. After a hand-back
   * this is therefore true until an agent gives input, and for a minute it is also true between the agent's actions.
   */
  get mayBePerson(): boolean {
    return !this.#hasAgentActed || (this.isSoonAfterHandBack && !this.#isAgentActing);
  }

  get isSoonAfterHandBack(): boolean {
    return this.#clock.now() - this.#handedBackAt < LATE_ANSWER_MS;
  }

  get hasHadTakeover(): boolean {
    return this.#isPersonHolding || this.#handedBackAt !== Number.NEGATIVE_INFINITY;
  }

  personTookOver(): void {
    this.#isPersonHolding = true;
    this.#hasAgentActed = false;
  }

  personLeft(): void {
    this.#isPersonHolding = false;
    this.#handedBackAt = this.#clock.now();
  }

  agentGaveInput(): void {
    if (this.#isPersonHolding) return;
    this.#hasAgentActed = true;
    this.#isAgentActing = true;
  }

  agentActionEnded(): void {
    this.#isAgentActing = false;
  }

  /** An address or a value that is in the log already is not hidden later just because a person opens it too. */
  noteLoggedAddress(url: string): void {
    const page = pageOf(url);
    if (this.#privateAddresses.has(page)) return;
    remember(this.#publicAddresses, page);
    for (const value of [...listParameterValues(page), ...listPathSegments(page)]) {
      if (!this.#privateValues.has(value)) remember(this.#publicValues, value);
    }
  }

  /** Records a tab's new address, and returns whether it is private. An agent's later visit keeps it private. */
  classifyNavigation(tabId: string, url: string, isActiveTab: boolean): boolean {
    const page = pageOf(url);
    const isLeftBehind = !isActiveTab && (this.isSoonAfterHandBack || this.#privateTabs.has(tabId));
    const isPrivate = this.mayBePerson || isLeftBehind || this.#privateAddresses.has(page);
    if (isPrivate) {
      remember(this.#privateTabs, tabId);
      this.notePrivateAddress(url);
    } else {
      this.#privateTabs.delete(tabId);
      this.noteLoggedAddress(url);
    }
    return isPrivate;
  }

  /** Returns whether a problem is private. It stays private, because a page that the person left open may repeat it. */
  classifyProblem(message: string): boolean {
    if (this.mayBePerson) remember(this.#privateProblems, message);
    return this.#privateProblems.has(message);
  }

  notePrivateAddress(url: string): void {
    const page = pageOf(url);
    if (!this.#publicAddresses.has(page)) remember(this.#privateAddresses, page);
    // A site carries a search or a filter on into its links, which an agent may then follow.
    for (const value of listParameterValues(url.slice(0, MAX_ADDRESS_CHARS))) {
      if (!this.#publicValues.has(value)) remember(this.#privateValues, value);
    }
  }

  noteFiles(entries: FileEntry[]): void {
    for (const { name } of entries.filter((entry) => entry.private)) {
      // Windows and pages show a file's name without its folders. A name with no extension may be an ordinary word.
      const lastPart = name.slice(name.lastIndexOf('/') + 1);
      for (const spelling of lastPart.includes('.') ? [name, lastPart] : [name]) {
        if (!this.#privateNames.has(spelling)) this.#namePattern = undefined;
        remember(this.#privateNames, spelling);
      }
    }
  }

  /** Redacts private addresses, values and file names, which an agent may quote later. A result's `output` is kept. */
  conceal<T>(value: T): T {
    return this.#privateAddresses.size + this.#privateValues.size + this.#privateNames.size === 0
      ? value
      : (this.#concealValue(value, false) as T);
  }

  #concealValue(value: unknown, isText: boolean): unknown {
    if (typeof value === 'string') return isText ? this.#concealText(value) : value;
    if (Array.isArray(value)) return value.map((item) => this.#concealValue(item, isText));
    if (typeof value !== 'object' || value === null) return value;
    if ('sha256' in value) return publicFileEntry(value as FileEntry);
    const fields = Object.entries(value).map(([key, item]) => [
      key,
      key === 'output' ? item : this.#concealValue(item, TEXT_FIELD.test(key)),
    ]);
    return Object.fromEntries(fields);
  }

  #concealText(text: string): string {
    const withoutAddresses = text.replace(ADDRESS, (quoted) => {
      const trimmed = trimEndPunctuation(quoted);
      const isPrivate = [quoted, trimmed].some((url) => this.#privateAddresses.has(pageOf(url)));
      return isPrivate ? REDACTED + quoted.slice(trimmed.length) : quoted;
    });
    const concealed = redactValues(withoutAddresses, this.#privateValues);
    if (this.#privateNames.size === 0) return concealed;
    this.#namePattern ??= buildNamePattern([...this.#privateNames]);
    return concealed.replace(this.#namePattern, REDACTED);
  }
}

/** Normalises an address as a browser would, and drops its fragment. */
function pageOf(url: string): string {
  const [page = ''] = (URL.canParse(url) ? new URL(url).href : url).split('#', 1);
  return page.slice(0, MAX_ADDRESS_CHARS);
}

function buildNamePattern(names: string[]): RegExp {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  return new RegExp(`(?<![\\w-])(?:${longestFirst.map(escapeRegExp).join('|')})(?![\\w-]|\\.\\w)`, 'g');
}

function remember(known: Set<string>, item: string): void {
  known.delete(item);
  known.add(item);
  const [oldest = ''] = known;
  if (known.size > MAX_REMEMBERED) known.delete(oldest);
}
