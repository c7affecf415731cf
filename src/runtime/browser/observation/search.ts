import { type RowStyle, type ShownLine, seenPartOf, wordsOf } from './rows.ts';
import { filterWithin } from './targets.ts';
import { comparable } from './wording.ts';

/** With more matches than this, each is shown by its own line only. */
const MAX_WIDENED_MATCHES = 40;
const LINES_AFTER = 2;

/** What has yet to fade in further down the page can be searched for and read, with its mark. */
export function soughtPartOf(line: ShownLine): ShownLine {
  return line.region === 'below' ? line : seenPartOf(line);
}

function addressesOf({ parts }: ShownLine): string {
  return parts
    .map((part) => (typeof part === 'string' ? '' : `${part.href ?? ''} ${part.isDetail ? part.name : ''}`))
    .join(' ');
}

/** Returns the lines that hold the text, each with its whole row or card, and a table's rows with their header. */
export function findMatches(
  lines: ShownLine[],
  wanted: string,
  { scrub, linesAround, textsAround }: Pick<RowStyle, 'scrub' | 'linesAround' | 'textsAround'>,
  within: string | undefined,
): { count: number; lines: ShownLine[] } {
  const words = lines.map((line) => comparable(wordsOf(soughtPartOf(line), scrub)));
  const indexesOf = (texts: string[], terms: string[]): number[] =>
    texts.flatMap((text, index) => (terms.every((term) => text.includes(term)) ? index : []));
  let found = indexesOf(words, [wanted]);
  if (found.length === 0) found = indexesOf(words, wanted.split(' '));
  if (found.length === 0 && linesAround)
    found = indexesOf(
      lines.map((line) => comparable(scrub(addressesOf(line)))),
      [wanted],
    );
  if (within !== undefined) {
    const matching = found.map((index) => lines[index] as ShownLine);
    const held = filterWithin(matching, within, (line) => textsAround?.(line) ?? [wordsOf(line, scrub)]);
    return { count: held.length, lines: held };
  }

  const shown = new Set<ShownLine>();
  for (const index of found) {
    const line = lines[index] as ShownLine;
    const isWidened = found.length <= MAX_WIDENED_MATCHES;
    const record = isWidened ? linesAround?.(line) : undefined;
    // Outside any record, the control that a plain text describes usually follows it.
    const isBare = isWidened && line.parts.every((part) => typeof part === 'string' || part.role === 'heading');
    for (const each of [line, ...(record ?? lines.slice(index, index + 1 + (isBare ? LINES_AFTER : 0)))])
      shown.add(each);
  }
  let header: ShownLine | undefined;
  for (const line of linesAround ? lines : []) {
    if (line.row !== 'data') header = line.row && line;
    else if (header && shown.has(line)) shown.add(header);
  }
  return { count: found.length, lines: lines.filter((line) => shown.has(line)) };
}
