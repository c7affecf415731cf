import { escapeCell } from '../../../base/table-row.ts';
import { clip } from '../../../base/text.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { PageElement, PageLine } from '../page/reading.ts';
import { describeElement, type ElementStyle, type Scrub } from './element-text.ts';
import { CELL_EDGE, marked, wrap } from './wording.ts';

const BRIEF_CELL_CHARS = 64;
const TEXT_FIELDS = /^(textbox|searchbox|combobox|spinbutton)$/;
/** These are named by their own content, so equal words beside one are no label. */
const CONTENT_ROLES = /^(link|button|heading|img|tab|option|menuitem|treeitem)$/;
const UNSEEN = /⟦unseen: [^⟧]*⟧/g;

export interface ShownLine extends PageLine {
  /** How many frames the line is nested in. */
  depth: number;
  /** Whether the line is a terminal's or an editor's text, in which spaces and empty lines matter. */
  isVerbatim?: boolean;
}

/** A piece of an observation that is shown whole or not at all. */
export interface Row {
  text: string;
  elements: Observation['elements'];
}

export interface RowStyle extends ElementStyle {
  /** Returns the lines of the row or card that a line is in, for a search to show whole. */
  linesAround?(line: ShownLine): ShownLine[] | undefined;
  /** Returns the texts of the records that a line is in, innermost first. */
  textsAround?(line: ShownLine): string[];
}

/** All the words of a line, scrubbed, for searching. */
export function wordsOf({ parts }: ShownLine, scrub: Scrub): string {
  const spelled = parts.map((part) => {
    if (typeof part === 'string') return part;
    if (part.isDetail) return '';
    return ` ${[part.name, part.value, part.text, ...(part.options ?? [])].filter(Boolean).join(' ')} `;
  });
  return scrub(spelled.join('')).replaceAll(CELL_EDGE, ' | ');
}

function proseOfElement(part: PageElement, scrub: Scrub): string {
  const { role, value, text, states = [] } = part;
  const name = part.isNameGuessed ? '' : part.name;
  if (/^(iframe|scrollable|canvas|terminal)$/.test(role) || part.isDetail) return '';
  if (states.includes('group') || states.includes('on hover')) return '';
  if (states.includes('unseen')) return marked('unseen', scrub(value || name));
  const isTyped = TEXT_FIELDS.test(role) && !part.options;
  if (value && isTyped && !states.includes('readonly')) return marked('field', scrub(value));
  if (role === 'heading') return `# ${name}`;
  // An empty field in a table's cell is named after its row, which is not what the cell says.
  if (value === '' && isTyped) return part.isNameBorrowed ? '' : ` ${name} `;
  if (role === 'link' || role === 'clickable') return text ?? name;
  return ` ${value || (part.isNameBorrowed ? '' : name)} `;
}

/** A line as a reader would see it, scrubbed. */
export function proseOf(line: ShownLine, scrub: Scrub): string {
  const spelled = line.parts.map((part) => (typeof part === 'string' ? part : proseOfElement(part, scrub)));
  const text = scrub(spelled.join(''));
  if (line.row) return joinCells(text.split(CELL_EDGE).map((cell) => escapeCell(tidyCell(cell, line))));
  return line.keepsSpaces || (text.includes('⟦field: ') && text.includes('\n'))
    ? text.trimEnd()
    : text.replace(/ {2,}/g, ' ').trim();
}

export function seenPartOf(line: ShownLine): ShownLine {
  const seen = line.parts.filter((part) => typeof part === 'string' || !part.states?.includes('unseen'));
  return { ...line, parts: seen.map((part) => (typeof part === 'string' ? part.replace(UNSEEN, '') : part)) };
}

function tidyCell(cell: string, { keepsSpaces }: ShownLine): string {
  return keepsSpaces
    ? cell.replace(/^ *\n+/, '').trimEnd()
    : cell
        .replace(/ {2,}/g, ' ')
        .replace(/ ?\n ?/g, '\n')
        .trim();
}

/** A list's previews are long, and a search shows the one that matters whole. */
function shortenCell(cell: string, { isBrief, wanted }: RowStyle): string {
  if (!isBrief || wanted !== undefined) return cell;
  return cell
    .split('\n')
    .map((line) => clip(line, BRIEF_CELL_CHARS))
    .join('\n');
}

function joinCells(cells: string[]): string {
  return cells.some((cell) => cell !== '') ? cells.join(' | ').trimEnd() : '';
}

function plainRows(text: string, line: ShownLine, maxChars: number): Row[] {
  const indent = '  '.repeat(line.indent ?? 0);
  const pieces = text.split('\n').flatMap((each) => wrap(each.trimEnd(), maxChars));
  const kept = line.keepsSpaces && text.trim() !== '' ? pieces : pieces.filter((each) => each.trim() !== '');
  return kept.map((each) => ({ text: indent + each, elements: [] }));
}

export function proseRowsOf(line: ShownLine, { scrub, maxChars }: RowStyle): Row[] {
  return plainRows(proseOf(line, scrub), line, maxChars);
}

function verbatimRowsOf({ parts }: ShownLine, { scrub, maxChars }: RowStyle): Row[] {
  const lines = withoutRefs(scrub(parts.join(''))).split('\n');
  return lines.flatMap((text) => wrap(text.trimEnd(), maxChars)).map((text) => ({ text, elements: [] }));
}

/** Rewrites "[e12]" in a page's own text, so that the text cannot pose as a control. */
function withoutRefs(words: string): string {
  return words.replace(/\[(e\d+)\]/g, '($1)');
}

/** Whether a text only says what the name of the control beside it does. */
export function repeatsName(text: string, beside: string | PageElement | undefined): boolean {
  if (typeof beside !== 'object' || CONTENT_ROLES.test(beside.role)) return false;
  // A group's name is left out in favour of its text, so that text must stay.
  const isNameShown = beside.isLabelled || !beside.states?.includes('group');
  return isNameShown && text.trim() === beside.name;
}

/** What a line is written from. A `text` of "\n" ends a row. */
interface Piece {
  text: string;
  element?: Row['elements'][number];
}

function piecesOf(line: ShownLine, style: RowStyle): Piece[] {
  const parts = line.parts.filter((part) => typeof part === 'string' || !part.isDetail || style.wanted !== undefined);
  return parts.flatMap((part, index): Piece[] => {
    if (typeof part !== 'string') {
      const piece = describeElement(part, style);
      return [line.row ? { ...piece, text: piece.text.replaceAll('|', '\\|') } : piece];
    }
    const cells = withoutRefs(style.scrub(part)).split(CELL_EDGE);
    return cells.flatMap((cell, at) => {
      const isRepeat =
        (at === cells.length - 1 && repeatsName(cell, parts[index + 1])) ||
        (at === 0 && repeatsName(cell, parts[index - 1]));
      const text = isRepeat ? '' : line.row ? escapeCell(shortenCell(tidyCell(cell, line), style)) : cell;
      const rows = text.split('\n').flatMap((row, count) => [...(count > 0 ? ['\n'] : []), row]);
      return [...(at > 0 ? ['|'] : []), ...rows].map((each) => ({ text: each }));
    });
  });
}

export function rowsOf(line: ShownLine, style: RowStyle): Row[] {
  if (line.isVerbatim) return verbatimRowsOf(line, style);
  const indent = '  '.repeat(line.depth + (line.indent ?? 0));
  const rows: Row[] = [];
  let row: Row = { text: '', elements: [] };
  const endRow = (mayBeEmpty = false): void => {
    const text = row.text.trimEnd();
    if (text !== '' || mayBeEmpty) rows.push({ text: text && indent + text, elements: row.elements });
    row = { text: '', elements: [] };
  };
  const append = (text: string, element?: Row['elements'][number]): void => {
    if (text === '') return;
    if (row.text.length + text.length >= style.maxChars) endRow();
    // A bar at the very start would be read as the table's border, and not as the end of an empty cell.
    const isFirst = row.text === '' && !(line.row && text === '|');
    row.text += isFirst || row.text.endsWith(' ') ? text : ` ${text}`;
    if (element) row.elements.push(element);
  };
  for (const { text, element } of piecesOf(line, style)) {
    if (element) append(text, element);
    else if (text === '\n') endRow(line.keepsSpaces && rows.length > 0);
    else if (line.keepsSpaces)
      for (const piece of wrap(text, style.maxChars)) append(row.text && !line.row ? piece.trim() : piece);
    else for (const piece of wrap(text.replace(/ {2,}/g, ' '), style.maxChars)) append(piece.trim());
  }
  endRow();
  return line.row && rows.every(({ text }) => /^[ |]*$/.test(text)) ? [] : rows;
}
