import { unreadable } from '../limits.ts';
import { OfficeArchive } from '../office/archive.ts';
import { columnIndex, readSheets, type Sheet } from '../office/workbook.ts';
import { type Grid, isBlank } from './grid.ts';

const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$/;

/** Lists a workbook's visible sheets, or the one that is asked for. */
export async function listSheetGrids(bytes: Uint8Array, wanted: string | undefined): Promise<Grid[]> {
  const archive = await OfficeArchive.open(bytes);
  const main = (await archive.relations('')).find(({ type }) => type === 'officeDocument')?.path ?? '';
  if (!/^xl\/.*\.xml$/i.test(main)) throw unreadable('it is not a CSV or XLSX file. Save it as one of them');
  const sheets = await readSheets(archive, main);
  if (wanted === undefined) return sheets.filter(({ isHidden }) => !isHidden).map(toGrid);
  const found = sheets.find(({ name }) => name.trim().toLowerCase() === wanted.toLowerCase());
  if (found) return [toGrid(found)];
  throw unreadable(`it has no sheet "${wanted}". It has: ${sheets.map(({ name }) => name).join(', ')}`);
}

function toGrid({ name, rows, merged, hiddenRows }: Sheet): Grid {
  const hidden = new Set(hiddenRows.map(Number));
  const ranges = merged.map(parseRange).filter(({ top, bottom }) => bottom > top);
  return {
    sheet: name,
    rows: rows
      .filter(({ cells }) => !cells.every(isBlank))
      .map(({ number, cells }) => ({ line: number, cells: Array.from(cells, (cell) => cell ?? '') })),
    doubt({ line, cells }, column) {
      const cell = cells[column] ?? '';
      if (hidden.has(line)) return 'is in a hidden row. Show the row to enter it, or delete it';
      if (FORMULA_ERROR.test(cell)) return `holds the error ${cell}. Mend its formula`;
      if (cell.startsWith('[not calculated')) return 'holds a formula with no result. Open the workbook and save it';
      if (/~~.+~~/s.test(cell)) return 'is struck through. Delete what is not meant, or remove the line through it';
      const isCovered =
        cell === '' &&
        ranges.some(
          ({ top, bottom, left, right }) => line > top && line <= bottom && column >= left && column <= right,
        );
      return isCovered ? 'is merged with the cell above. Unmerge them, and give each row its value' : undefined;
    },
  };
}

function parseRange(range: string): Record<'top' | 'bottom' | 'left' | 'right', number> {
  const [first = '', last = first] = range.split(':');
  const lineOf = (address: string): number => Number(address.replace(/\D/g, ''));
  return { top: lineOf(first), bottom: lineOf(last), left: columnIndex(first), right: columnIndex(last) };
}
