import { invalidField } from '../../../base/errors.ts';
import type { Observation, ObservationQuery } from '../../../protocol/observation.ts';
import { abridge } from './brief.ts';
import { condense, remark } from './condense.ts';
import { proseRowsOf, type Row, type RowStyle, rowsOf, type ShownLine, seenPartOf } from './rows.ts';
import { findMatches, soughtPartOf } from './search.ts';
import { comparable } from './wording.ts';

const MAX_ROW_CHARS = 2000;
/** A brief view has all that is on the screen, and goes beyond that only up to this length. */
const BRIEF_CHARS = 3000;
const FOOTER_CHARS = 110;
const CURSOR = /^(\d{1,9})\.(\d{1,9})(?:\.([tb]?)(?:\.([\w-]+))?)?$/;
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
  style: Omit<RowStyle, 'maxChars'> & { onShown?(line: ShownLine): void },
): PagePart {
  const { query, start } = resume(given);
  const wanted = query.find === undefined ? undefined : comparable(query.find);
  const isSought = wanted !== undefined || query.mode === 'text';
  const budget = maxChars - FOOTER_CHARS;
  const isBrief = query.mode === 'brief';
  const rowStyle = { ...style, wanted, isBrief, maxChars: Math.min(MAX_ROW_CHARS, budget - 70) };
  const render = (line: ShownLine): Row[] => {
    style.onShown?.(line);
    return (query.mode === 'text' ? proseRowsOf : rowsOf)(isSought ? soughtPartOf(line) : seenPartOf(line), rowStyle);
  };
  const fillWith = (entries: Entry[], renderLine = render): PagePart => fill(entries, renderLine, start, budget, query);
  if (wanted !== undefined) {
    const matches = findMatches(
      view.lines,
      wanted,
      query.mode === 'text' ? { ...style, linesAround: undefined } : style,
      query.within,
    );
    if (matches.count === 0) return { text: 'Nothing on the page matches that search.', elements: [] };
    const heading = `${matches.count} ${matches.count === 1 ? 'line matches' : 'lines match'}:`;
    return fillWith(entriesOf(matches.lines, heading), (line) => narrowed(render(line), wanted));
  }
  const front = view.lines.filter(({ isCovered }) => !isCovered);
  const behind = view.lines.filter(({ isCovered }) => isCovered);
  if (query.mode === 'text') {
    const content = behind.length > 0 ? front : withoutBoilerplate(front);
    return fillWith([...entriesOf(content), ...entriesOf(withoutBoilerplate(behind), '-- Behind the dialog --')]);
  }
  const lines = isBrief ? abridge(condense(front)) : condense(front);
  const ending =
    behind.length > 0 ? entriesOf([remark('-- The rest of the page is covered until this is closed --')]) : [];
  const isFirstPart = given.cursor === undefined;
  const wholeBudget = isBrief && given.maxChars === undefined ? BRIEF_CHARS : budget;
  if (isFirstPart && leastCharsOf(lines) <= wholeBudget) {
    const whole = fill([...entriesOf(lines), ...ending], render, start, wholeBudget, query);
    if (!whole.next) return whole;
  }
  return fill([...screenFirst(lines), ...ending], render, start, budget, query, isFirstPart ? wholeBudget : budget);
}

function entriesOf(lines: ShownLine[], heading?: string): Entry[] {
  return lines.map((line, index) => ({ line, heading: index === 0 ? heading : undefined }));
}

function withoutBoilerplate(lines: ShownLine[]): ShownLine[] {
  const content = lines.filter(({ isBoilerplate }) => !isBoilerplate);
  return content.length > 0 ? content : lines;
}

function resume(given: ObservationQuery): { query: ObservationQuery; start: [number, number] } {
  if (given.cursor === undefined) return { query: given, start: [0, 0] };
  const [, line, row, mode, find] = CURSOR.exec(given.cursor.trim()) ?? [];
  if (!line) throw invalidField('cursor', 'must be the `next` of an earlier observation');
  const carried = {
    ...(mode && { mode: mode === 't' ? ('text' as const) : ('brief' as const) }),
    ...(find && { find: Buffer.from(find, 'base64url').toString() }),
  };
  return { query: { ...given, ...carried }, start: [Number(line), Number(row)] };
}

function cursorAt(line: number, row: number, { mode, find = '' }: ObservationQuery): string {
  const search = Buffer.from(find).toString('base64url');
  const fields = [
    line,
    row,
    mode === 'elements' ? '' : (mode?.[0] ?? ''),
    search.length <= MAX_FIND_IN_CURSOR ? search : '',
  ];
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
    entriesOf(
      lines.filter((line) => line.region === region),
      heading,
    ),
  );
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
  offScreenBudget = budget,
): PagePart {
  const texts: string[] = [];
  const elements: Observation['elements'] = [];
  let used = 0;
  let heading: string | undefined;
  for (let index = firstLine; index < entries.length; index++) {
    const entry = entries[index] as Entry;
    const rows = render(entry.line);
    heading = entry.heading ?? heading;
    for (let row = index === firstLine ? firstRow : 0; row < rows.length; row++) {
      const shown = rows[row] as Row;
      const text = heading && row === 0 ? `${heading}\n${shown.text}` : shown.text;
      used += text.length + 1;
      if (used > (entry.line.region === 'screen' ? budget : offScreenBudget) && texts.length > 0) {
        const next = cursorAt(index, row, query);
        const pointer = next.length <= 40 ? `cursor "${next}"` : 'the next cursor';
        texts.push(`-- There is more: observe with ${pointer}, or with find --`);
        return { text: texts.join('\n'), elements, next };
      }
      texts.push(text);
      heading = undefined;
      elements.push(...shown.elements);
    }
  }
  return { text: texts.join('\n') || (firstLine > 0 ? 'Nothing more.' : 'The page is empty.'), elements };
}
