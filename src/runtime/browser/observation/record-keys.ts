import type { PageElement } from '../page/reading.ts';
import { steady } from './identity.ts';
import type { Words } from './outline.ts';

const MAX_KEY_CHARS = 200;
const NAMING_ROLES = /^(link|heading|img|clickable|generic|row|option|treeitem)$/;
const VERBS =
  /^(edit|quick edit|copy|delete|remove|view|open|show|details|reply|trash|bin|spam|(un)?approve|reject|select|download|more|cancel|save|add)\b/i;
const STATE_WORDS =
  'pending|(un)?approved|rejected|open|closed|(in)?active|drafts?|published|(un)?paid|overdue|shipped|done|new|' +
  '(un)?read|failed|(en|dis)abled|(on|off)line|in progress|in stock|today|yesterday|yes|no|null';
const STATES = new RegExp(
  `^(\\d+ |no |not |status:? )?(${STATE_WORDS})( (comments?|items?|review|payment|approval))?$`,
  'i',
);
const MONTH = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)';
const DATES = new RegExp(`\\d{1,4}[-/.]\\d{1,2}[-/.]\\d{2,4}|\\d:\\d\\d|\\b${MONTH}[a-z]*\\.? \\d|\\d ${MONTH}`, 'i');
const MOVING_DATES = /updat|modif|chang|edit|last|next|seen|due|until|expir|activ|sync/i;
const AMOUNTS = /^.{0,20}(\p{Sc} ?\d[\d.,]*|\d ?\p{Sc})\P{L}*$|^[\d.,\s]+ ?(%|\p{L}{1,10})$/u;
const CODES = /^(\p{L}+ )?(#\d+|\p{L}{1,8}[-_/#]?\d{2,}[\w-]*|\d{3,})$/u;
const ID_HEADERS = /\b(id|no|nr|number|code|ref|sku)\b/i;

/** Whether these words may change while their record stays the same, as a state, a date or an amount does. */
export function isPassing(text: string): boolean {
  return steady(text) === '' || DATES.test(text) || AMOUNTS.test(text) || STATES.test(text);
}

/** Whether this is a date that stays with its record, as that of its creation does. */
export function isFixedDate(text: string, column: string | undefined): boolean {
  return DATES.test(text) && /\d{4}/.test(text) && !MOVING_DATES.test(`${column} ${text}`);
}

/** Whether these words are about the record, and not the name of something to do with it. */
export function isWording({ text, from }: Words): boolean {
  if (!/\p{L}/u.test(text)) return false;
  return !from || (NAMING_ROLES.test(from.role) && text !== from.value && !VERBS.test(text));
}

export function isCode(text: string, column: string | undefined): boolean {
  if (/^\d+$/.test(text)) return ID_HEADERS.test(column ?? '');
  return CODES.test(text);
}

/** Orders a record's words by how well they would name it: codes, then names, and last what may change. */
export function rankKeys(words: Words[], own: PageElement, columnOf: (text: string) => string | undefined): Words[] {
  const labels = new Set(words.flatMap(({ from }) => (from && !NAMING_ROLES.test(from.role) ? [from.name] : [])));
  const rankOf = (each: Words): number | undefined => {
    const { text, from } = each;
    if (text.length > MAX_KEY_CHARS) return undefined;
    if (from && text === from.value) return from === own || from.role !== 'textbox' ? undefined : 3;
    if (from && !NAMING_ROLES.test(from.role)) return undefined;
    if (isCode(text, columnOf(text)) && !DATES.test(text)) return 0;
    if (!isWording(each)) return from || !/^\d{3,}$/.test(text) ? undefined : 2;
    if (labels.has(text) && text !== own.name) return undefined;
    return isPassing(text) ? 4 : 1;
  };
  const ranked = words.flatMap((each) => {
    const rank = rankOf(each);
    return rank === undefined ? [] : [{ each, rank }];
  });
  return ranked.sort((one, other) => one.rank - other.rank).map(({ each }) => each);
}
