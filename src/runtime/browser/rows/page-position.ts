import type { AroundRows } from '../page/reading.ts';
import { FAILURE, PAGE_WORD, TO_WORD } from './pager-words.ts';

const NUMBER = String.raw`(?<![\d.,])(\d{1,3}(?:[,.'’ ]\d{3})+|\d+)(?![.,]?\d)`;
/** What stands between a number and its total, in any language: a slash, or a few words. */
const OF = String.raw`(?:[\p{L} ]{0,12}[/(][\p{L} ]{0,8}| ?\p{L}[\p{L}' ]{0,24})`;
const SPAN = String.raw`${NUMBER} ?\p{L}?? ?(?:[-–—~〜]|${TO_WORD}) ?${NUMBER}`;
const RANGE = new RegExp(`${SPAN}${OF}${NUMBER}`, 'iu');
/** Japanese, Chinese and Korean give the total first. */
const AMONG = String.raw` ?\p{L}{0,3} ?[中중] ?[,、]? ?`;
const TOTAL_FIRST = new RegExp(`${NUMBER}${AMONG}(?:${SPAN}|${NUMBER})`, 'iu');
const COUNT = new RegExp(String.raw`^\D*${NUMBER}(?: ?件? ?/ ?| (?:out of|\p{Ll}{2,3}) )${NUMBER}\D*$`, 'u');
const PAGE = new RegExp(String.raw`(?<![a-z])(?:${PAGE_WORD}):? ?${NUMBER}(?: ?(?:/|\p{L}{1,4}) ?${NUMBER})?`, 'iu');
const PAGE_LAST = new RegExp(`${NUMBER} ?(?:${PAGE_WORD})? ?/ ?${NUMBER} ?(?:${PAGE_WORD})`, 'iu');
const PAGE_ALONE = new RegExp(String.raw`^(?:${PAGE_WORD}):? \d+$`, 'iu');
const SPAN_ALONE = new RegExp(String.raw`^(?!.*\b(?:19|20)\d\d\b)\D*${SPAN}\D*$`, 'iu');
/** "1–10 March 2031" is no range of rows. */
const DATE = /\d\.? (de )?(\p{Lu}\p{L}{2,}|\p{L}{4,})\.?,? (de )?(19|20)\d\d\b/u;
/** "4 of 5" is more often a rating or a step than a count of rows. */
const MIN_COUNT = 6;
const MAX_MESSAGE_CHARS = 200;

/** What a pager says of the page that is shown. Any part may be unknown. */
export interface Position {
  /** Grows from page to page and starts at 1: a page's number, or that of its first row. */
  at?: number | undefined;
  totalRows?: number | undefined;
  totalPages?: number | undefined;
}

function numbersIn(text: string, pattern: RegExp): (number | undefined)[] {
  return (pattern.exec(text) ?? []).slice(1).map((digits) => (digits ? Number(digits.replace(/\D/g, '')) : undefined));
}

/** Numbers that do not fit `rowCount` are about something else, which is what lets the words between them be any. */
function positionIn(line: string, rowCount: number): Position | undefined {
  const [from, to = 0, totalRows = 0] = DATE.test(line) ? [] : numbersIn(line, RANGE);
  if (from !== undefined && to === from + rowCount - 1 && totalRows >= to) return { at: from, totalRows };
  const [among, first, last, shown] = numbersIn(line, TOTAL_FIRST);
  if (first !== undefined && last === first + rowCount - 1) return { at: first, totalRows: among };
  if (shown === rowCount) return { totalRows: among };
  const [at, totalPages] = numbersIn(line, PAGE_LAST.test(line) ? PAGE_LAST : PAGE);
  return totalPages === undefined ? undefined : { at, totalPages };
}

/** Reads the nearest "11–20 of 35" or "Page 2 of 4", or else a "20 of 170". */
export function findPosition({ lines, currentPage }: AroundRows, rowCount: number): Position {
  const short = lines.filter(({ length }) => length <= MAX_MESSAGE_CHARS).map((line) => line.normalize('NFKC'));
  for (const line of short) {
    const position = positionIn(line, rowCount);
    if (position) return position;
  }
  const [alone] = short.flatMap((line) => (PAGE_ALONE.test(line) ? numbersIn(line, PAGE) : []));
  const [, totalRows] =
    short
      .map((line) => numbersIn(line, COUNT))
      .find(([count, total = 0]) => count === rowCount && count >= MIN_COUNT && total > count) ?? [];
  const [from] =
    short
      .map((line) => numbersIn(line, SPAN_ALONE))
      .find(([first = 0, last]) => rowCount >= MIN_COUNT && last === first + rowCount - 1) ?? [];
  return { at: currentPage ?? alone ?? from, totalRows };
}

export function hasAdvanced(before: Position, after: Position): boolean {
  return before.at !== undefined && after.at !== undefined && after.at > before.at;
}

/** Returns a message of failure that the page did not show before. */
export function findNewFailure(before: AroundRows, after: AroundRows): string | undefined {
  const known = new Set(before.lines);
  return after.lines.find((line) => line.length <= MAX_MESSAGE_CHARS && !known.has(line) && FAILURE.test(line));
}
