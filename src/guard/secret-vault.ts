import { Secret, TOTP, URI } from 'otpauth';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { PLACEHOLDER, PLACEHOLDER_BREAK } from '../base/text.ts';
import type { Secrets } from '../protocol/computer-settings.ts';
import { isCoveredBy } from './domain-match.ts';
import { withDefaultDomains } from './secret-domains.ts';
import { spellingsOf } from './secret-spellings.ts';

const MAX_SECRETS = 500;
/** Values that were replaced stay scrubbed, so they count too. */
const MAX_GIVEN_VALUES = 1000;
/** Scrubbing costs time for each byte of each value. The largest secret is 8 KB, and most are under 100 bytes. */
const MAX_GIVEN_BYTES = 32 * 1024;
/** Passwords that are typed in clear have their own limit, so that given secrets cannot crowd them out. */
const MAX_TYPED = { values: 500, bytes: 32 * 1024 };
/** A one-time code expires within a minute or two, so only the newest are kept. */
const MAX_CODES = 200;
/** Hiding a shorter password everywhere would damage more text than it protects. */
export const MIN_HIDDEN_CHARS = 4;
const HIDDEN = '[hidden]';
/** Matches our own placeholders and refs, which must stay intact even if a short secret occurs in them. */
const OWN_MARK = /\{\{\w+\}\}|\[hidden\]|\[e\d+\]/g;

/** Fields whose values are our own vocabulary, never text from a page or a user. */
const FIXED_FIELD = new RegExp(
  '^(ref|kind|type|op|role|button|status|state|topic|code|endReason|cap|reachedCap|tier|isolation|mediaType|next|cursor|sha256|root|' +
    'id|tabId|sessionId|agentId|amount|symbol|network|transaction|payer|payTo|asset|[a-z]+At|[a-z]+Until)$',
);
/** Inside these fields a user chooses the keys, so every value there is scrubbed. */
const FREE_FIELD = /^(output|params|outputSchema|playbook)$/;

interface Entry {
  source: string | TOTP;
  domains: string[];
}

interface Hidden {
  label: string;
  /** An `internal` value, such as a model key, is never entered in a computer. */
  origin: 'given' | 'typed' | 'code' | 'internal';
  /** The pattern is compiled on first use, so a hire that is refused never pays for it. */
  pattern?: RegExp;
}

export interface Span {
  start: number;
  end: number;
  label: string;
}

/** Holds a session's secrets. They are revealed only to be typed, and all text that leaves must pass `scrub`. */
export class SecretVault {
  readonly #entries = new Map<string, Entry>();
  readonly #hidden = new Map<string, Hidden>();
  readonly #listeners: (() => void)[] = [];
  #hasPersonsPassword = false;

  /** Adds all of them or none. A name that is given again takes the new value, and the old one stays scrubbed. */
  add(secrets: Secrets): void {
    const entries = Object.entries(withDefaultDomains(secrets, [])).map(([name, { value, totp, domains = [] }]) => ({
      name,
      given: value ?? totp ?? '',
      entry: { source: value ?? parseTotp(name, totp ?? ''), domains },
    }));
    if (new Set([...this.names(), ...Object.keys(secrets)]).size > MAX_SECRETS) {
      throw new AgentComputerError('invalid_request', `secrets: a session holds at most ${MAX_SECRETS} secrets.`);
    }
    const values = entries.flatMap(({ name, given, entry: { source } }) =>
      (source instanceof TOTP ? [given, source.secret.base32] : [given]).map((value) => ({ name, value })),
    );
    const all = new Set([...this.#valuesOf('given'), ...values.map(({ value }) => value)]);
    if (all.size > MAX_GIVEN_VALUES || bytesOf(all) > MAX_GIVEN_BYTES) throw tooManyGiven();
    for (const { name, entry } of entries) this.#entries.set(name, entry);
    for (const { name, value } of values) this.#conceal(value, `{{${name}}}`, 'given');
    if (entries.length > 0) this.#announce();
  }

  /** Calls back before a new secret can be typed, and when a typed password becomes known. @internal */
  onAdded(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Scrubs a value that can never be typed, such as a hirer's model key. @internal */
  hide(value: string): void {
    if (!this.#hidden.has(value)) this.#conceal(value, HIDDEN, 'internal');
  }

  /** Scrubs a password that was typed in clear. On `too_large`, the caller must refuse the input. @internal */
  hideTyped(password: string): void {
    if ((this.#hidden.get(password)?.origin ?? 'internal') !== 'internal') return;
    const all = [...this.#valuesOf('typed'), password];
    if (all.length > MAX_TYPED.values || bytesOf(all) > MAX_TYPED.bytes) throw tooManyTyped();
    this.#conceal(password, HIDDEN, 'typed');
    this.#announce();
  }

  /** Call before the first key of a person's password arrives, whatever its length turns out to be. @internal */
  notePersonsPassword(): void {
    if (this.#hasPersonsPassword) return;
    this.#hasPersonsPassword = true;
    this.#announce();
  }

  /** @internal */
  hasPersonsPassword(): boolean {
    return this.#hasPersonsPassword;
  }

  /** Whether the computer may have been given anything that pictures must not show. @internal */
  needsMasking(): boolean {
    return this.#hasPersonsPassword || [...this.#hidden.values()].some(({ origin }) => origin !== 'internal');
  }

  names(): string[] {
    return [...this.#entries.keys()];
  }

  /** Whether any secret may be typed on that host. @internal */
  hasSecretFor(host: string): boolean {
    return [...this.#entries.values()].some(({ domains }) => isCoveredBy(host, domains));
  }

  /** @internal */
  isEmpty(): boolean {
    return this.#hidden.size === 0;
  }

  /** Lists the secrets whose placeholders occur in a text. @internal */
  namedIn(text: string): string[] {
    return [...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name).filter((name) => this.#entries.has(name));
  }

  /** @internal */
  isOnlySecrets(text: string): boolean {
    return text.replace(PLACEHOLDER, (whole, name: string) => (this.#entries.has(name) ? '' : whole)) === '';
  }

  /** Returns the text to type into a page of that host, with each `{{NAME}}` filled in. @internal */
  reveal(text: string, host: string, nowMs: number = Date.now()): string {
    const revealed = text.replace(PLACEHOLDER, (whole, name: string) => {
      const entry = this.#entries.get(name);
      if (!entry) {
        // Templates use the same braces, so only a lone upper-case name is taken for a mistake.
        if (whole === text && name === name.toUpperCase()) throw unknownSecret(name, this.names());
        return whole;
      }
      if (!isCoveredBy(host, entry.domains)) throw wrongDomain(name, host, entry.domains);
      if (typeof entry.source === 'string') return entry.source;
      const code = entry.source.generate({ timestamp: nowMs });
      if (!this.#hidden.has(code)) this.#conceal(code, `{{${name}}}`, 'code');
      for (const old of this.#valuesOf('code').slice(0, -MAX_CODES)) this.#hidden.delete(old);
      return code;
    });
    return revealed.replaceAll(`{${PLACEHOLDER_BREAK}{`, '{{');
  }

  scrub(text: string): string {
    const spans = this.find(text);
    return spans.length === 0 ? text : replaceSpans(text, this.#outsideOwnMarks(text, spans));
  }

  /** Finds where a text spells a secret. The spans may overlap. @internal */
  find(text: string): Span[] {
    const spans: Span[] = [];
    for (const [value, hidden] of this.#hidden) {
      hidden.pattern ??= new RegExp(spellingsOf(value).join('|'), 'g');
      const { label, pattern } = hidden;
      pattern.lastIndex = 0;
      for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
        spans.push({ start: match.index, end: pattern.lastIndex, label });
      }
    }
    return spans;
  }

  /**
   * Scrubs the text in a JSON value, and leaves its keys, refs, kinds, hashes and other fixed fields alone.
   * @internal
   */
  scrubDeep<T>(value: T): T {
    return this.isEmpty() ? value : (this.#scrubValue(value, false) as T);
  }

  #scrubValue(value: unknown, isFree: boolean): unknown {
    if (typeof value === 'string') return this.scrub(value);
    if (Array.isArray(value)) return value.map((item) => this.#scrubValue(item, isFree));
    if (!isPlainObject(value)) return value;
    const fields = Object.entries(value).map(([key, item]) => {
      const isFixed = !isFree && typeof item === 'string' && FIXED_FIELD.test(key) && /^[\w:./-]*$/.test(item);
      return [key, isFixed ? item : this.#scrubValue(item, isFree || FREE_FIELD.test(key))];
    });
    return Object.fromEntries(fields);
  }

  #outsideOwnMarks(text: string, spans: Span[]): Span[] {
    const markEnds = new Map<number, number>();
    for (const { 0: mark, index } of text.matchAll(OWN_MARK)) {
      if (mark.startsWith('{{') && !this.#entries.has(mark.slice(2, -2))) continue;
      for (let at = index; at < index + mark.length; at++) markEnds.set(at, index + mark.length);
    }
    return spans.filter(({ start, end }) => end > (markEnds.get(start) ?? 0));
  }

  #conceal(value: string, label: string, origin: Hidden['origin']): void {
    if (value.trim() !== '') this.#hidden.set(value, { ...this.#hidden.get(value), label, origin });
  }

  #valuesOf(origin: Hidden['origin']): string[] {
    return [...this.#hidden].flatMap(([value, hidden]) => (hidden.origin === origin ? [value] : []));
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }
}

function bytesOf(values: Iterable<string>): number {
  return [...values].reduce((sum, value) => sum + Buffer.byteLength(value), 0);
}

function tooManyGiven(): AgentComputerError {
  return invalidField(
    'secrets',
    `a session holds at most ${MAX_GIVEN_BYTES / 1024} KB of secrets in ${MAX_GIVEN_VALUES} values, ` +
      'counting those that were replaced. Give it only the ones that its task needs.',
  );
}

function tooManyTyped(): AgentComputerError {
  return new AgentComputerError(
    'too_large',
    `A session can hide at most ${MAX_TYPED.values} typed passwords, of ${MAX_TYPED.bytes / 1024} KB in all, and this ` +
      'one does not fit. Empty the password field, or start another session.',
  );
}

function replaceSpans(text: string, spans: Span[]): string {
  let result = '';
  let done = 0;
  for (const { start, end, label } of spans.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= done) continue;
    result += text.slice(done, Math.max(done, start)) + label;
    done = end;
  }
  return result + text.slice(done);
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function parseTotp(name: string, seed: string): TOTP {
  try {
    const text = seed.trim();
    const totp = /^otpauth:/i.test(text)
      ? URI.parse(text)
      : new TOTP({ secret: Secret.fromBase32(text.replace(/[\s-]/g, '')) });
    if (totp instanceof TOTP && totp.secret.bytes.length >= 5) return totp;
  } catch {
    // The library's error is dropped, and never logged, because it may quote the seed.
  }
  throw invalidField(`secrets.${name}.totp`, 'must be a base32 seed or an otpauth://totp/ URI');
}

function unknownSecret(name: string, names: string[]): AgentComputerError {
  const known = names.length > 0 ? `Its secrets are ${names.join(', ')}.` : 'It has none.';
  return new AgentComputerError(
    'action_failed',
    `This session has no secret named ${name}. ${known} Add it to the session, or ask for a person with ask_human.`,
  );
}

function wrongDomain(name: string, host: string, domains: string[]): AgentComputerError {
  return new AgentComputerError(
    'action_failed',
    `{{${name}}} may be typed only on ${domains.join(', ') || 'no domain'}, and this field belongs to ` +
      `${host || 'a page with no domain'}. The secret's "domains" setting decides this.`,
  );
}
