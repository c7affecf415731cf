import { comparable } from '../../base/text.ts';
import { isBadNews, isGoodNews, isSentence, withoutNumbers } from '../../guard/app-news.ts';
import type { Wording } from '../../ports/inspection.ts';

const pathOf = (place: string): string => URL.parse(place)?.pathname ?? place;

/** An entry such as "Error Ltd" or "Sent Inc" says nothing of what the app did. */
export function withoutValues(text: string, values: string[]): string {
  return values.reduce((rest, value) => (value.length > 2 ? rest.replaceAll(value, 'it') : rest), text);
}

/**
 * An app may refuse in plain text with status 200. Returns what it newly says after a submit of these values, unless
 * something shows that it took them: good news, another page, or a value that is now listed.
 */
export function findUnconfirmingWords(before: Wording, after: Wording, values: string[]): string | undefined {
  const known = new Set(before.texts.map(withoutNumbers));
  const countIn = ({ texts }: Wording, wanted: string): number =>
    texts.filter((text) => comparable(text) === wanted).length;
  const isListed = values.map(comparable).some((value) => countIn(after, value) > countIn(before, value));
  const earlier = new Set(before.texts);
  const news = after.texts.filter((text) => !earlier.has(text));
  const said = news.map((text) => ({ text, bare: withoutValues(text, values) }));
  const isConfirmed = said.some(({ bare }) => isGoodNews(bare) && !isBadNews(bare));
  if (isConfirmed) return undefined;
  const refusal = said.find(({ bare }) => isBadNews(bare) && (isSentence(bare) || !isListed));
  if (refusal || isListed || pathOf(after.place) !== pathOf(before.place)) return refusal?.text;
  return said.find(({ text }) => isSentence(text) && !known.has(withoutNumbers(text)))?.text;
}
