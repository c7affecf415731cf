import { formatRow } from '../../base/table-row.ts';
import { requireFewCells, requireFewChars, unreadable } from '../limits.ts';
import type { OfficeArchive } from './archive.ts';
import { type CellContext, cellText, listFonts, listPatterns, stringRuns } from './cell-text.ts';
import { childrenNamed, isTrue, type XmlElement } from './xml.ts';

const MAX_RANGES_LISTED = 50;
const MAX_COLUMNS = 16_384;

/** What the whole workbook has used of the limits. */
interface Totals {
  cells: number;
  chars: number;
}

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Only rows that show something. Their cells are by column, with holes. */
  rows: { number: number; cells: string[] }[];
  firstColumn: number;
  lastColumn: number;
  merged: string[];
  hiddenRows: string[];
  hiddenColumns: string[];
}

export async function readWorkbook(archive: OfficeArchive, path: string): Promise<string> {
  return (await readSheets(archive, path)).map(describeSheet).join('\n\n');
}

export async function readSheets(archive: OfficeArchive, path: string): Promise<Sheet[]> {
  const relations = await archive.relations(path);
  const pathOf = (wanted: string): string | undefined => relations.find(({ type }) => type === wanted)?.path;
  const parts = await archive.elements(path, ['sheet', 'workbookPr', 'calcPr']);
  const isSet = (setting: string): boolean => parts.some(({ attributes }) => isTrue(attributes[setting]));
  const styles = await archive.elements(pathOf('styles'), ['numFmts', 'fonts', 'cellXfs']);
  const context: CellContext = {
    strings: [],
    patterns: listPatterns(styles),
    fonts: listFonts(styles),
    countsFrom1904: isSet('date1904'),
    hasDummyResults: isSet('fullCalcOnLoad'),
  };
  await archive.visit(pathOf('sharedStrings'), ['si'], (item) =>
    requireFewCells(context.strings.push(stringRuns(item))),
  );

  const totals = { cells: 0, chars: 0 };
  const sheets: Sheet[] = [];
  for (const { attributes } of parts.filter(({ name }) => name === 'sheet')) {
    const { name = '', id, state = 'visible' } = attributes;
    const sheetPath = relations.find((relation) => relation.id === id)?.path;
    if (!sheetPath) throw unreadable('it is damaged (a sheet is missing)');
    sheets.push({ name, isHidden: state !== 'visible', ...(await readCells(archive, sheetPath, context, totals)) });
  }
  return sheets;
}

type Cells = Omit<Sheet, 'name' | 'isHidden'>;

async function readCells(archive: OfficeArchive, path: string, context: CellContext, totals: Totals): Promise<Cells> {
  const sheet: Cells = {
    rows: [],
    firstColumn: MAX_COLUMNS,
    lastColumn: 0,
    merged: [],
    hiddenRows: [],
    hiddenColumns: [],
  };
  const cellCount = (): number => sheet.rows.length * (sheet.lastColumn - sheet.firstColumn + 1);
  let number = 0;

  function addRow(row: XmlElement): void {
    number = Number(row.attributes.r ?? number + 1);
    const cells: string[] = [];
    let column = -1;
    for (const cell of childrenNamed(row, 'c')) {
      column = cell.attributes.r ? columnIndex(cell.attributes.r) : column + 1;
      const text = cellText(cell, context);
      if (text === '') continue;
      if (column < 0 || column >= MAX_COLUMNS) throw unreadable('it is damaged (a cell lies outside its sheet)');
      cells[column] = text;
      sheet.firstColumn = Math.min(sheet.firstColumn, column);
      sheet.lastColumn = Math.max(sheet.lastColumn, column);
      totals.chars += text.length;
    }
    if (cells.length === 0) return;
    sheet.rows.push({ number, cells });
    if (isTrue(row.attributes.hidden)) sheet.hiddenRows.push(String(number));
    requireFewCells(totals.cells + cellCount());
    requireFewChars(totals.chars);
  }

  await archive.visit(path, ['row', 'mergeCell', 'col'], (element) => {
    const { ref = '', hidden, min, max } = element.attributes;
    if (element.name === 'row') addRow(element);
    else if (element.name === 'mergeCell') sheet.merged.push(ref);
    else if (isTrue(hidden)) {
      sheet.hiddenColumns.push([...new Set([min, max])].map((each) => columnName(Number(each) - 1)).join(':'));
    }
  });
  totals.cells += cellCount();
  return sheet;
}

function describeSheet({ name, isHidden, rows, firstColumn, lastColumn, ...marked }: Sheet): string {
  const title = `Sheet ${JSON.stringify(name)}${isHidden ? ', hidden' : ''}`;
  if (rows.length === 0) return `--- ${title}, empty ---`;
  const range = `${columnName(firstColumn)}${rows[0]?.number}:${columnName(lastColumn)}${rows.at(-1)?.number}`;
  const lines = rows.map(({ number, cells }, index) => {
    const filled = Array.from({ length: lastColumn - firstColumn + 1 }, (_, at) => cells[firstColumn + at] ?? '');
    const followsGap = number - 1 > (rows[index - 1]?.number ?? number);
    return (followsGap ? '\n' : '') + formatRow(filled);
  });
  const remarks = [
    ...listRanges('Merged', marked.merged),
    ...listRanges('Hidden rows', marked.hiddenRows),
    ...listRanges('Hidden columns', marked.hiddenColumns),
  ];
  return [`--- ${title}, ${range} ---`, ...remarks, lines.join('\n')].join('\n');
}

function listRanges(label: string, ranges: string[]): string[] {
  const more = ranges.length > MAX_RANGES_LISTED ? ` and ${ranges.length - MAX_RANGES_LISTED} more` : '';
  return ranges.length > 0 ? [`[${label}: ${ranges.slice(0, MAX_RANGES_LISTED).join(', ')}${more}]`] : [];
}

export function columnIndex(address: string): number {
  const letters = /^[A-Z]*/.exec(address.toUpperCase())?.[0] ?? '';
  return [...letters].reduce((index, letter) => index * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));
}
