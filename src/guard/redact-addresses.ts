import { mapStrings } from '../base/json.ts';

export const REDACTED = '[redacted]';

const MAX_NESTING = 3;

/** The last `@` before the path ends the user and password, as it does for a browser. */
const USER_AFTER_SCHEME = /(?<=:\/\/)[^\s/?#"<>\\]+(?=@)/g;
/** Without a scheme, only a port or a path tells `ada:pw@host/` from a label and an email address. */
const USER_WITHOUT_SCHEME = /(?<![^\s"'(<])(?!mailto:)[\w.%+-]+:[^\s/?#"<>\\]{1,256}(?=@[\w.-]{1,253}(?:\/|:\d))/g;
const PARAMETER_NAME = /[?&#;]([\w.%[\]-]{1,100})=/g;
const WHOLE_VALUE = /[^\s&#"<>]*/y;
/** An ordinary value stops where an address inside it would begin its own parameters. */
const ORDINARY_VALUE = /[^\s&#"<>?;]*/y;
const SENTENCE_PUNCTUATION = ".,;:!?)'`";
const JSON_WEB_TOKEN = /(?<=[=/#])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/g;
const ONLY_PLACEHOLDERS = /^(?:\{\{\w+\}\}|\[hidden\])*$/;

/** These patterns are matched against a name in lower case, with everything but letters and digits removed. */
const CREDENTIAL_NAME = new RegExp(
  '(?:token|secret|password|passwd|passcode|passphrase|signature|credentials?|assertion|sessionid|sessid|ticket|' +
    '(?:api|access|account|activation|app|auth|client|consumer|encryption|licen[cs]e|login|master|pass|private|reset|' +
    'resource|rl|secret|sess|session|signing|subscription)key|' +
    '(?:access|activation|auth|authorization|backup|confirmation|device|invitation|invite|login|mfa|oob|otp|recovery|' +
    'reset|security|signin|sms|user|verification)code)$|' +
    '^(?:key|sid|session|code|codeverifier|oauthverifier|tokenhash|idtokenhint|auth|authorization|bearer|jwt|otp|totp|' +
    'pin|pw|pwd|pass|psk|sig|hmac|csrf|xsrf|wpnonce|cvc|cvv|samlresponse|samlart)$',
);
const PAGE_CURSOR_NAME = /(?:page|next|continuation|pagination)token$/;
/** Help desks and trackers use these names for a record's number, such as `4711` or `PROJ-12`, which is no secret. */
const RECORD_NAME = /^(?:key|sid|session|ticket)$/;
const RECORD_NUMBER = /^(?:\d{1,5}|[A-Z]{2,10}-\d{1,7})$/;

/**
 * Replaces the user, the password and each credential parameter of every address in a text with `REDACTED`.
 * An address may be relative or lack its scheme. A `{{NAME}}` placeholder stays, because it holds no secret.
 */
export function redactAddresses(text: string): string {
  return redact(text, MAX_NESTING);
}

export function redactAddressesDeep<T>(value: T): T {
  return mapStrings(value, redactAddresses) as T;
}

/** Returns an address without its user and password, as an address bar shows it. The browser still sends them. */
export function withoutUser(url: string): string {
  return url.replace(/^(https?:\/\/)[^/?#]*@/, '$1');
}

/** Whether a credential was removed from a text, which then cannot be opened or typed as it is. */
export function isRedacted(text: string): boolean {
  return text.includes(REDACTED);
}

function redact(text: string, nesting: number): string {
  const withoutUsers = text.replace(USER_AFTER_SCHEME, redactUser).replace(USER_WITHOUT_SCHEME, redactUser);
  return redactParameters(withoutUsers, nesting).replace(JSON_WEB_TOKEN, REDACTED);
}

function redactUser(userAndPassword: string): string {
  const parts = userAndPassword.split(':');
  const kept = parts.map((part) => (ONLY_PLACEHOLDERS.test(part) ? part : REDACTED));
  return kept.some((part) => part !== REDACTED && part !== '') ? kept.join(':') : REDACTED;
}

function redactParameters(text: string, nesting: number): string {
  let result = '';
  let copiedTo = 0;
  for (const { 0: opening, 1: name = '', index } of text.matchAll(PARAMETER_NAME)) {
    if (index < copiedTo) continue;
    const start = index + opening.length;
    const value = credentialAt(text, start, name, nesting);
    if (ONLY_PLACEHOLDERS.test(value)) continue;
    result += text.slice(copiedTo, start) + REDACTED;
    copiedTo = start + value.length;
  }
  return result + text.slice(copiedTo);
}

/** Returns the value that begins at `start` if it is or holds a credential, and otherwise an empty string. */
function credentialAt(text: string, start: number, name: string, nesting: number): string {
  const plainName = decoded(name)
    .toLowerCase()
    .replace(/[^a-z\d]/g, '');
  if (CREDENTIAL_NAME.test(plainName) && !PAGE_CURSOR_NAME.test(plainName)) {
    const whole = valueAt(text, start, WHOLE_VALUE);
    return RECORD_NAME.test(plainName) && RECORD_NUMBER.test(whole) ? '' : whole;
  }
  const value = valueAt(text, start, ORDINARY_VALUE);
  if (nesting === 0 || decoded(value) === value) return '';
  // A value may be a bare query, such as `token%3Dabc`, whose first name has no separator before it.
  const inner = decoded(value).replace(/^(?=[\w.[\]-]+=)/, '&');
  return redact(inner, nesting - 1) === inner ? '' : value;
}

function valueAt(text: string, start: number, pattern: RegExp): string {
  pattern.lastIndex = start;
  return trimEndPunctuation(pattern.exec(text)?.[0] ?? '');
}

/** Punctuation at the end of an address is taken to belong to the sentence around it. */
export function trimEndPunctuation(value: string): string {
  let end = value.length;
  while (end > 0 && SENTENCE_PUNCTUATION.includes(value.charAt(end - 1))) end -= 1;
  return value.slice(0, end);
}

/** Unlike `decodeURIComponent`, this accepts malformed input. Only ASCII matters here. */
function decoded(text: string): string {
  return text.replace(/%([2-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
