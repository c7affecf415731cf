import { clip } from '../../../base/text.ts';
import { OBSERVATION_CHARS, type Observation, type ObservationQuery } from '../../../protocol/observation.ts';

export type Read = (query: ObservationQuery) => Promise<Observation>;

/** Adds words that take at most a `share` of the query's size. The page is read again, shorter, if they do not fit. */
export async function addHeaderLine(
  read: Read,
  page: Observation,
  query: ObservationQuery,
  words: string,
  share: number,
): Promise<Observation> {
  const budget = query.maxChars ?? OBSERVATION_CHARS;
  const line = clip(words, budget * share);
  const maxChars = budget - line.length - 1;
  const fitting = page.text.length > maxChars ? await read({ ...query, maxChars }) : page;
  return { ...fitting, text: fitting.text.replace(/\n\n|$/, (end) => `\n${line}${end}`) };
}
