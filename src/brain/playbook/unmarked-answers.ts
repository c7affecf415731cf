import { comparable } from '../../base/text.ts';
import { isBadNews, isGoodNews, isSentence, withoutNumbers } from '../../guard/app-news.ts';
import type { Wording } from '../../ports/inspection.ts';

const pathOf = (place: string): string => URL.parse(place)?.pathname ?? place;

const MIN_REWORDED_WORDS = 3;
const MOST = 0.7;

const wordsIn = (text: string): string[] => comparable(text).match(/\p{L}{2,}/gu) ?? [];

function isMostlyAmong(words: string[], others: string[]): boolean {
  const known = new Set(others);
  return words.length > 0 && words.filter((word) => known.has(word)).length >= words.length * MOST;
}

/** A wiki shows an entry without its markup, and in several pieces. Returns those pieces, if the texts hold most of it. */
export function findPiecesOf(value: string, texts: string[]): string[] {
  const words = wordsIn(value);
  if (words.length < MIN_REWORDED_WORDS) return [];
  const pieces = texts.filter((text) => isMostlyAmong(wordsIn(text), words));
  return isMostlyAmong(words, pieces.flatMap(wordsIn)) ? pieces : [];
}

/** An entry such as "Error Ltd" or "Sent Inc" says nothing of what the app did. */
export function withoutValues(text: string, values: string[]): string {
  return values.reduce((rest, value) => (value.length > 2 ? rest.replaceAll(value, 'it') : rest), text);
}

/** A clock or a timing that has moved on is no change. */
export function isUnchanged(before: Wording, after: Wording): boolean {
  const essenceOf = ({ place, texts }: Wording): string => [pathOf(place), ...texts.map(withoutNumbers)].join('\n');
  const isNewGoodNews = (text: string): boolean => isGoodNews(text) && !before.texts.includes(text);
  return essenceOf(before) === essenceOf(after) && !after.texts.some(isNewGoodNews);
}

/**
 * An app may refuse in plain text with status 200. Returns what it newly says after a submit of these values, unless
 * something shows that it took them: good news, another page, or a value that is now listed.
 */
export function findUnconfirmingWords(before: Wording, after: Wording, values: string[]): string | undefined {
  const known = new Set(before.texts.map(withoutNumbers));
  const countIn = ({ texts }: Wording, wanted: string): number =>
    texts.filter((text) => comparable(text) === wanted).length;
  const earlier = new Set(before.texts);
  const news = after.texts.filter((text) => !earlier.has(text));
  // A message that quotes an entry whole, among words of its own, does not list it.
  const pieces = values
    .filter((value) => !news.some((text) => text !== value && text.includes(value)))
    .flatMap((value) => findPiecesOf(value, news));
  const isListed =
    pieces.length > 0 || values.map(comparable).some((value) => countIn(after, value) > countIn(before, value));
  const said = news
    .filter((text) => !pieces.includes(text))
    .map((text) => ({ text, bare: withoutValues(text, values) }));
  const isConfirmed = said.some(({ bare }) => isGoodNews(bare) && !isBadNews(bare));
  if (isConfirmed) return undefined;
  const refusal = said.find(({ bare }) => isBadNews(bare) && (isSentence(bare) || !isListed));
  if (refusal || isListed || pathOf(after.place) !== pathOf(before.place)) return refusal?.text;
  return said.find(({ text }) => isSentence(text) && !known.has(withoutNumbers(text)))?.text;
}
