import { isGoodNews, isSentence, withoutNumbers } from '../../../guard/app-news.ts';
import type { Scrub } from './element-text.ts';
import { type ShownLine, seenPartOf } from './rows.ts';

const MAX_LINES = 8;
const MAX_OF_A_KIND = 3;
export const MAX_LINE_CHARS = 160;

/** Returns the runs of words of a page or a window, scrubbed, without what stands in its fields. */
export function listTexts(lines: ShownLine[], scrub: Scrub): string[] {
  return lines
    .filter(({ isVerbatim }) => !isVerbatim)
    .flatMap((line) => seenPartOf(line).parts)
    .flatMap((part) =>
      typeof part === 'string'
        ? scrub(part).split(/\p{Cc}| · /u)
        : /^(heading|link|alert|status|cell)$/.test(part.role)
          ? [scrub(part.name)]
          : [],
    )
    .map((text) => text.trim())
    .filter((text) => /\p{L}/u.test(text));
}

/** Returns what the log keeps of the texts that a submit brought up, the most telling first. */
export function chooseNews(texts: string[], earlier: string[]): string[] {
  const known = new Set([...earlier, ...earlier.map(withoutNumbers)]);
  const isNew = (text: string): boolean => !known.has(isGoodNews(text) ? text : withoutNumbers(text));
  const short = [...new Set(texts)].filter((text) => text.length <= MAX_LINE_CHARS && isNew(text));
  const telling = [isGoodNews, isSentence].flatMap((test) => short.filter(test).slice(0, MAX_OF_A_KIND));
  return [...new Set([...telling, ...short])].slice(0, MAX_LINES);
}
