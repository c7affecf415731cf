import type { AroundRows } from '../page/reading.ts';

const NUMBER = String.raw`(\d{1,3}(?:[,.]\d{3})+|\d+)`;
const RANGE = new RegExp(`${NUMBER} ?(?:[-–—]|to) ?${NUMBER} (?:of|out of|/) ${NUMBER}`, 'i');
const PAGE = new RegExp(String.raw`\bpage:? ${NUMBER}(?: ?(?:of|/) ?${NUMBER})?`, 'i');
const FAILURE = /\b(could(n.t| not)|failed|unable to|went wrong|try again|error)\b/i;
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

/** Reads the nearest "11–20 of 35" or "Page 2 of 4". A range of another size than `rowCount` is about other rows. */
export function findPosition({ lines, currentPage }: AroundRows, rowCount: number): Position {
  for (const line of lines) {
    const [from, to, totalRows] = numbersIn(line, RANGE);
    if (from !== undefined && to === from + rowCount - 1) return { at: from, totalRows };
    const [at, totalPages] = numbersIn(line, PAGE);
    if (totalPages !== undefined) return { at, totalPages };
  }
  const [alone] = lines.flatMap((line) => (/^page:? \d+$/i.test(line) ? numbersIn(line, PAGE) : []));
  return { at: currentPage ?? alone };
}

export function hasAdvanced(before: Position, after: Position): boolean {
  return before.at !== undefined && after.at !== undefined && after.at > before.at;
}

/** Returns a message of failure that the page did not show before. */
export function findNewFailure(before: AroundRows, after: AroundRows): string | undefined {
  const known = new Set(before.lines);
  return after.lines.find((line) => line.length <= MAX_MESSAGE_CHARS && !known.has(line) && FAILURE.test(line));
}
