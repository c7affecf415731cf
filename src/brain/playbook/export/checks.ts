import { escapeRegExp, squeeze } from '../../../base/text.ts';
import { isGoodNews, isSentence } from '../../../guard/app-news.ts';
import type { Trace } from '../../../protocol/trace.ts';
import { asPlainText } from '../filling.ts';
import type { Expect } from '../playbook.ts';
import type { Anchored } from './anchoring.ts';
import type { ParamNames } from './param-names.ts';

const MAX_PATTERN_CHARS = 120;
/** What is quoted, has a digit, is a secret or a digest, or is a name in the middle of a sentence. */
const PARTICULARS =
  /["“«`][^"”»`]*["”»`]|\{\{\w+\}\}|\[(hidden|redacted)\]|[^\s]*[\d@][^\s]*|(?<=[\p{Ll}*,] )\p{Lu}[\p{L}'’-]*/gu;

/** Returns a message with a `*` for whatever would differ with other values, or undefined if too little is left. */
export function generalize(message: string, values: string[]): string | undefined {
  const longestFirst = values
    .toSorted((one, other) => other.length - one.length)
    .map((value) => escapeRegExp(squeeze(value)));
  const echoes = new RegExp(`(?<![\\p{L}\\d])(${longestFirst.join('|')})(?![\\p{L}\\d])`, 'giu');
  const blanked = values.length > 0 ? squeeze(message).replace(echoes, '*') : squeeze(message);
  const [sentence = ''] = blanked.split(/(?<=[\p{L}*][.!?]) /u);
  const pattern = sentence
    .replace(PARTICULARS, (found) => (isGoodNews(found) && /^\p{L}+$/u.test(found) ? found : '*'))
    // A count changes the noun after it.
    .replace(/(?<=\* (?!(?:was|has|were|have|and|for|with|from) )\p{L}{3,}?)s?(?= )/gu, '*')
    .slice(0, MAX_PATTERN_CHARS)
    .replace(/\*([^\p{L}]*\*)+/gu, '*')
    .replace(/^[^\p{L}]+|[^\p{L}]+$/gu, '');
  return /\p{L}{2}/u.test(pattern) ? asPlainText(pattern) : undefined;
}

/**
 * Writes the check that follows a submit. Besides the app's not objecting, it asks for the best sign of success that the
 * recording saw, in a form that holds for other values. `isEntry` says that the submit sent a form or ended the job, so that
 * what the page says next is about it, and not the details of a record that it only opened.
 */
export function writeCheck(
  { after, sent }: Trace,
  at: Anchored | undefined,
  params: ParamNames,
  isEntry: boolean,
): Expect | undefined {
  if (!after) return undefined;
  const generalizeAll = (texts: string[]): string[] => texts.flatMap((text) => generalize(text, params.values) ?? []);
  const { lines, errors: despite } = after;
  const notices = generalizeAll(after.alerts);
  const check: Expect = {
    type: 'expect',
    accepted: true,
    ...(sent && { sent: true }),
    ...(despite.length > 0 && { despite }),
  };

  const goodNews = notices.find(isGoodNews);
  if (goodNews) return { ...check, like: goodNews };
  if (at && after.control) return { ...check, ...at, target: { ...at.target, ...after.control } };
  const [path] = (after.url ?? '').split(/(?<=\/)[^/]*(?:[\d%[{]|-.*-)/);
  const url = path && path.length > 1 && !params.isEchoedIn(path) ? path : undefined;
  const like = generalizeAll(lines.filter((line) => !/\(\d+\)$/.test(line))).find((text) => isGoodNews(text) && !url);
  if (like) return { ...check, like };
  if (at && after.isGone) return { ...check, ...at, absent: true };
  if (url) return { ...check, url };
  if (notices[0]) return { ...check, like: notices[0] };
  const echo = lines.map((line) => (/\p{L}{2}/u.test(line) ? params.find(line) : undefined)).find(Boolean);
  if (echo) return { ...check, text: echo };
  const [title] = generalizeAll(after.title ? [after.title] : []).flatMap((text) => (text.includes('*') ? [] : [text]));
  if (title) return { ...check, title };
  const message = isEntry ? generalizeAll(lines.filter(isSentence))[0] : undefined;
  if (message) return { ...check, like: message };
  // An app that showed nothing may also refuse with nothing, so only the playbook's author can add `silent`.
  return check;
}
