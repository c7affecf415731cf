import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { resolve } from 'node:path';

// These use no schema library, because `--help` loads them and must stay quick.

const MAX_URL_CHARS = 8192;

/** How one value is read. It arrives as text from a flag or a variable, and may be a plain value in code. */
export interface SettingType<Given, Value> {
  /** What `--help` calls the value. A flag that has none is a switch. */
  value?: string;
  /** Completes the sentence "It must be ...". */
  expected: string;
  /** Returns `undefined` for a value that is not what is expected. */
  read(given: Given): Value | undefined;
}

function fromText<Value>(
  value: string,
  expected: string,
  read: (text: string) => Value | undefined,
): SettingType<string, Value> {
  return { value, expected, read: (given) => (typeof given === 'string' ? read(given.trim()) : undefined) };
}

export function text(value: string, pattern = /./, expected = 'text that is not empty'): SettingType<string, string> {
  return fromText(value, expected, (given) => (pattern.test(given) ? given : undefined));
}

export function oneOf<const Choice extends string>(...choices: Choice[]): SettingType<string, Choice> {
  const expected = `one of: ${choices.join(', ')}`;
  return fromText(choices.join('|'), expected, (given) => choices.find((choice) => choice === given.toLowerCase()));
}

export function integer(min: number, max: number, value = 'N'): SettingType<number | string, number> {
  const fits = (given: number | string) => /^\d+$/.test(String(given)) && Number(given) >= min && Number(given) <= max;
  const expected = `a whole number from ${min} to ${max}`;
  return { value, expected, read: (given) => (fits(given) ? Number(given) : undefined) };
}

export const DAYS: SettingType<number | string, number> = {
  value: 'N',
  expected: 'a number above 0, and at most 36500',
  read: (given) => (Number(given) > 0 && Number(given) <= 36_500 ? Number(given) : undefined),
};

export const PRICE: SettingType<number | string, string> = {
  value: 'AMOUNT',
  expected: 'a number such as 0.02, with at most six decimals',
  read: (given) => /^\d{1,9}(\.\d{1,6})?$/.exec(String(given).replace(/^\$/, '').replace(/^\./, '0.'))?.[0],
};

export const SWITCH: SettingType<boolean | string, boolean> = {
  expected: 'on or off',
  read(given) {
    if (/^(1|true|y|yes|on|enabled)$/i.test(String(given))) return true;
    return /^(0|false|n|no|off|disabled)$/i.test(String(given)) ? false : undefined;
  },
};

function url(pattern: RegExp, expected: string): SettingType<string, string> {
  const isUrl = (given: string) => URL.canParse(given) && given.length <= MAX_URL_CHARS && !/\p{Cc}/u.test(given);
  return fromText('URL', expected, (given) => (isUrl(given) && pattern.test(given) ? given : undefined));
}

export const WEB_URL = url(/^https?:\/\//i, 'an http:// or https:// URL');
export const STEEL_URL = url(/^https?:\/\/(?![^/]*@)/i, 'an http:// or https:// URL, with no user or password');
export const CDP_URL = url(
  /^(wss?:\/\/|https?:\/\/(?![^/]*@))/i,
  'a ws:// or wss:// URL, or an http:// or https:// one with no user or password',
);

export const ORIGIN = fromText('ORIGIN', 'an origin such as https://agents.example.com, with no path', (given) => {
  const parsed = WEB_URL.read(given) ? new URL(given) : undefined;
  return parsed && parsed.href === `${parsed.origin}/` ? parsed.origin : undefined;
});

/** A leading "~" is expanded here, because a shell does that and a .env file does not. */
export const FOLDER = fromText('DIR', "a folder's path", (given) =>
  given ? resolve(given.replace(/^~(?=$|\/)/, homedir())) : undefined,
);

export const FILE = fromText('FILE', "a file's path", FOLDER.read);

export const STORE = fromText('DIR|s3://BUCKET', 'a folder, s3://BUCKET or s3://BUCKET/PREFIX', (given) =>
  given.includes('://')
    ? /^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/[\w.-]+)*\/?$/.exec(given)?.[0]
    : FOLDER.read(given),
);

export const PORT_RANGE = fromText('FROM-TO', 'a range of ports from 1024 to 65535, such as 50000-50500', (given) => {
  const [from = 0, to = 0] = /^\d+-\d+$/.test(given) ? given.split('-').map(Number) : [];
  return from >= 1024 && from < to && to <= 65_535 ? ([from, to] satisfies [number, number]) : undefined;
});

export const IP_ADDRESS = fromText('IP', 'an IP address', (given) => (isIP(given) ? given : undefined));
export const MAIL_ADDRESS = text('ADDRESS', /^[\w.+-]+@[\w.-]+$/, 'a bare address, such as agents@example.com');
export const WALLET = text('ADDRESS', /^.{1,64}$/, "a wallet's address");
export const CONTRACT = text('ADDRESS', /^0x[0-9a-fA-F]{40}$/, 'an address: 0x and 40 hex digits');
export const TURN_URL = text(
  'URL',
  /^turns?:[\w.:[\]-]+(\?transport=(udp|tcp))?$/,
  'a URL such as turn:example.com:3478',
);
