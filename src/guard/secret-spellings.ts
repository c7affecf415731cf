import { escapeRegExp } from '../base/text.ts';

/** Below this length a value also occurs inside unrelated words and numbers, so it is matched only on its own. */
const DISTINCTIVE_LENGTH = 7;
/** Above this length a pattern per character grows too large, so only whole encodings are matched. */
const PER_CHARACTER_LENGTH = 256;

/** V8 unrolls a repetition of up to 3, and a pattern then takes over ten times as long to compile. */
const MAX_GAP = 4;

const HTML_NAMES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/** Returns the source of a regular expression for each way in which a page, a URL or a log may spell a value. */
export function spellingsOf(secret: string): string[] {
  const value = (secret.trim() || secret).toWellFormed();
  if (value.length < DISTINCTIVE_LENGTH) return [standingAlone(value)];
  const groups = regrouped(value);
  // Compiling patterns is the vault's main cost, so a pattern that another one covers is left out.
  const isCovered = groups.length > 0 && /^[!-,.-~]+$/.test(value);
  const spellings = value.length > PER_CHARACTER_LENGTH ? wholeEncodings(value) : isCovered ? [] : inAnyCase(value);
  // A page's btoa() encodes Latin-1.
  const encodings = [Buffer.from(value), ...(/^[\0-\xff]*$/.test(value) ? [Buffer.from(value, 'latin1')] : [])];
  return [
    ...new Set([
      ...spellings,
      ...groups,
      ...encodings.flatMap(base64Forms),
      eitherCase(Buffer.from(value).toString('hex').slice(0, 512)),
    ]),
  ];
}

function standingAlone(value: string): string {
  const before = /^[a-z0-9]/i.test(value) ? '(?<=^|[^A-Za-z0-9]|%[0-9A-Fa-f]{2})' : '';
  const after = /[a-z0-9]$/i.test(value) ? '(?![A-Za-z0-9])' : '';
  return `${before}${perCharacter(value)}${after}`;
}

/** A plain word in another case is more likely the page's own text than the secret. */
function inAnyCase(value: string): string[] {
  if (/^\p{L}+$/u.test(value)) return [perCharacter(value)];
  return [value, value.toUpperCase(), value.toLowerCase()].map((form) => perCharacter(form, caselessPattern));
}

/** Card, account and phone numbers are echoed in groups of the page's own choosing. Plain words are left alone. */
function regrouped(value: string): string[] {
  const characters = [...value.replace(/[\s-]/g, '')];
  const fits = characters.length >= DISTINCTIVE_LENGTH && characters.length <= PER_CHARACTER_LENGTH;
  if (!fits || /^\p{L}+$/u.test(characters.join(''))) return [];
  const forms = new Set([characters.join(''), characters.join('').toUpperCase()]);
  return [...forms].map((form) => [...form].map(caselessPattern).join(String.raw`[\s-]{0,${MAX_GAP}}`));
}

function perCharacter(value: string, patternOf = characterPattern): string {
  return (value.match(/\s+|./gsu) ?? []).map(patternOf).join('');
}

/** An ASCII letter has one pattern for both of its cases, so the case forms of most values come out as one pattern. */
function caselessPattern(character: string): string {
  if (!/^[a-z]$/i.test(character)) return characterPattern(character);
  const [upper, lower] = [character.toUpperCase(), character.toLowerCase()];
  const code = upper.charCodeAt(0);
  return `(?:[${upper}${lower}]|%(?:25)?[${code >> 4}${(code >> 4) + 2}]${hex(code & 15, 1)})`;
}

function characterPattern(character: string): string {
  if (/^\s/.test(character))
    return String.raw`(?:\s|\+|\\[nrt]|&nbsp;|${[...new Set(`${character} \r`)].map(percentEncoded).join('|')}){1,${Math.max(MAX_GAP, character.length * 2)}}`;
  const percent = percentEncoded(character);
  if (/[a-z0-9]/i.test(character)) return `(?:${character}|${percent})`;
  const point = character.codePointAt(0) ?? 0;
  const units = character.split('').map((unit) => String.raw`\\u${hex(unit.charCodeAt(0), 4)}`);
  const entities = [`#0*${point}`, `#[xX]0*${hex(point, 1)}`, HTML_NAMES[character]].filter(Boolean);
  const literal = `${'"\'\\/|'.includes(character) ? '\\\\?' : ''}${escapeRegExp(character)}`;
  // The browser puts "_" for these in the name of a download.
  const inFileName = /["*/:<>?\\|~]/.test(character) ? '|_' : '';
  return `(?:${percent}|&(?:${entities.join('|')});|${units.join('')}|${literal}${inFileName})`;
}

function percentEncoded(character: string): string {
  return [...Buffer.from(character)].map((byte) => `%(?:25)?${hex(byte, 2)}`).join('');
}

function hex(value: number, digits: number): string {
  return eitherCase(value.toString(16).padStart(digits, '0'));
}

function eitherCase(digits: string): string {
  return digits.replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

function wholeEncodings(value: string): string[] {
  const forms = [
    value,
    value.replace(/\s+/g, ' '),
    value.replace(/[\r\n]/g, ''),
    encodeURIComponent(value),
    encodeURI(value),
    new URLSearchParams({ v: value }).toString().slice(2),
    JSON.stringify(value).slice(1, -1),
  ];
  return forms.map(escapeRegExp);
}

/** Inside a longer string, such as `user:password`, a value starts at any of three byte offsets. */
function base64Forms(bytes: Buffer): string[] {
  const cores = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  const forms = [bytes.toString('base64'), ...cores];
  return forms.flatMap((form) => [form, encodeURIComponent(form), toUrlAlphabet(form)]).map(escapeRegExp);
}

function toUrlAlphabet(base64: string): string {
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}
