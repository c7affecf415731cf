import { invalidField } from '../../../base/errors.ts';
import type { Observation, ObservationQuery } from '../../../protocol/observation.ts';
import { proseRowsOf, type Row, type RowStyle, rowsOf, type ShownLine, wordsOf } from './rows.ts';
import { comparable } from './wording.ts';

const MAX_ROW_CHARS = 2000;
const FOOTER_CHARS = 110;
const CURSOR = /^(\d{1,9})\.(\d{1,9})(?:\.(t?)(?:\.([\w-]+))?)?$/;
/** A cursor is at most 200 characters, so a longer search must be given again. */
const MAX_FIND_IN_CURSOR = 160;

interface Entry {
  line: ShownLine;
  heading?: string | undefined;
}

export type PagePart = Pick<Observation, 'text' | 'elements' | 'next'>;

/** Returns the part of a page that a query asks for, in at most `maxChars` characters. */
export function selectPart(
  view: { lines: ShownLine[] },
  given: ObservationQuery,
  maxChars: number,
  style: Omit<RowStyle, 'maxChars'>,
): PagePart {
  const { query, start } = resume(given);
  const wanted = query.find === undefined ? undefined : comparable(query.find);
  const budget = maxChars - FOOTER_CHARS;
  const rowStyle = { ...style, wanted, maxChars: Math.min(MAX_ROW_CHARS, budget - 70) };
  const render = (line: ShownLine): Row[] => (query.mode === 'text' ? proseRowsOf : rowsOf)(line, rowStyle);
  const fillWith = (entries: Entry[], renderLine = render): PagePart => fill(entries, renderLine, start, budget, query);
  if (wanted !== undefined) {
    const matches = matchesOf(view.lines, wanted, style);
    if (matches.length === 0) return { text: 'Nothing on the page matches that search.', elements: [] };
    return fillWith(matches, (line) => narrowed(render(line), wanted));
  }
  if (query.mode === 'text') {
    const content = view.lines.filter(({ isBoilerplate }) => !isBoilerplate);
    return fillWith((content.length > 0 ? content : view.lines).map((line) => ({ line })));
  }
  if (given.cursor === undefined && leastCharsOf(view.lines) <= budget) {
    const whole = fillWith(view.lines.map((line) => ({ line })));
    if (!whole.next) return whole;
  }
  return fillWith(screenFirst(view.lines));
}

function resume(given: ObservationQuery): { query: ObservationQuery; start: [number, number] } {
  if (given.cursor === undefined) return { query: given, start: [0, 0] };
  const [, line, row, isText, find] = CURSOR.exec(given.cursor.trim()) ?? [];
  if (!line) throw invalidField('cursor', 'must be the `next` of an earlier observation');
  const carried = {
    ...(isText && { mode: 'text' as const }),
    ...(find && { find: Buffer.from(find, 'base64url').toString() }),
  };
  return { query: { ...given, ...carried }, start: [Number(line), Number(row)] };
}

function cursorAt(line: number, row: number, { mode, find = '' }: ObservationQuery): string {
  const search = Buffer.from(find).toString('base64url');
  const fields = [line, row, mode === 'text' ? 't' : '', search.length <= MAX_FIND_IN_CURSOR ? search : ''];
  return fields.join('.').replace(/\.+$/, '');
}

function leastCharsOf(lines: ShownLine[]): number {
  let chars = 0;
  for (const { parts } of lines) {
    for (const part of parts) chars += typeof part === 'string' ? part.trim().length / 2 : 10;
  }
  return chars;
}

function screenFirst(lines: ShownLine[]): Entry[] {
  const headings = { screen: undefined, below: '-- Below the screen --', above: '-- Above the screen --' };
  return Object.entries(headings).flatMap(([region, heading]) =>
    lines
      .filter((line) => line.region === region)
      .map((line, index) => ({ line, heading: index === 0 ? heading : undefined })),
  );
}

/** A match in plain text also shows the next two lines, which usually hold the control that it describes. */
function matchesOf(lines: ShownLine[], wanted: string, { scrub }: Pick<RowStyle, 'scrub'>): Entry[] {
  const words = lines.map((line) => comparable(wordsOf(line, scrub)));
  const indexesOf = (terms: string[]): number[] =>
    words.flatMap((text, index) => (terms.every((term) => text.includes(term)) ? index : []));
  const exact = indexesOf([wanted]);
  const found = exact.length > 0 ? exact : indexesOf(wanted.split(' '));
  const shown = new Set<number>();
  for (const index of found) {
    const isBare = lines[index]?.parts.every((part) => typeof part === 'string' || part.role === 'heading');
    for (let offset = 0; offset <= (isBare && found.length <= 20 ? 2 : 0); offset++) shown.add(index + offset);
  }
  return [...shown].flatMap((index, order) => {
    const line = lines[index];
    const count = `${found.length} ${found.length === 1 ? 'line matches' : 'lines match'}:`;
    return line ? { line, heading: order === 0 ? count : undefined } : [];
  });
}

/** Keeps only the matching rows of a very long line. */
function narrowed(rows: Row[], wanted: string): Row[] {
  const matching = rows.length > 3 ? rows.filter(({ text }) => comparable(text).includes(wanted)) : [];
  return matching.length > 0 ? matching : rows;
}

function fill(
  entries: Entry[],
  render: (line: ShownLine) => Row[],
  [firstLine, firstRow]: [number, number],
  budget: number,
  query: ObservationQuery,
): PagePart {
  const texts: string[] = [];
  const elements: Observation['elements'] = [];
  let used = 0;
  for (let index = firstLine; index < entries.length; index++) {
    const { line, heading } = entries[index] as Entry;
    const rows = render(line);
    for (let row = index === firstLine ? firstRow : 0; row < rows.length; row++) {
      const shown = rows[row] as Row;
      const text = heading && row === 0 ? `${heading}\n${shown.text}` : shown.text;
      used += text.length + 1;
      if (used > budget && texts.length > 0) {
        const next = cursorAt(index, row, query);
        const pointer = next.length <= 40 ? `cursor "${next}"` : 'the next cursor';
        texts.push(`-- There is more: observe with ${pointer}, or with find --`);
        return { text: texts.join('\n'), elements, next };
      }
      texts.push(text);
      elements.push(...shown.elements);
    }
  }
  return { text: texts.join('\n') || (firstLine > 0 ? 'Nothing more.' : 'The page is empty.'), elements };
}
