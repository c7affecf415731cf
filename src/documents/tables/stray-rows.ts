import { clip } from '../../base/text.ts';
import { unreadable } from '../limits.ts';
import { type GridRow, isBlank } from './grid.ts';

const TOTAL_LABEL =
  /^((grand|sub)[ -]?)?(totals?|totaal|totale|sum|summe|summa|suma|somme|gesamt|gesamtsumme|zwischensumme|итого|合計|合计)( ?[:(].*)?$/iu;
const NUMBER = /^[^\p{L}\d]*\d[^\p{L}]*$/u;
const UNIT = /^([([].{1,20}[)\]]|[\p{Sc}%°][^\d]{0,3}|[A-Z]{3}|[kmc]?[gml]|pcs|h|min|s)$/u;

const filledOf = ({ cells }: GridRow): string[] => cells.filter((cell) => !isBlank(cell)).map((cell) => cell.trim());

/** Throws for a row that people add around a table, and that would be entered like any other. */
export function requireNoStrayRows(rows: GridRow[]): void {
  const [first, ...others] = rows;
  if (!first || others.length === 0) return;
  const refuse = (row: GridRow, what: string): never => {
    throw unreadable(`row ${row.line} looks like ${what}: "${clip(filledOf(row).join(', '), 80)}". Delete it`);
  };
  const total = rows.find(isTotal);
  if (total) refuse(total, 'a total');
  if (isUnits(first, others)) refuse(first, "the columns' units");
  const note = findNote(rows);
  if (note) refuse(note, 'a note below the table');
}

/** A record may be named Total too, but it has the other cells that its neighbours have. */
function isTotal(row: GridRow, index: number, rows: GridRow[]): boolean {
  const [label = '', ...figures] = filledOf(row);
  if (!TOTAL_LABEL.test(label) || figures.length === 0 || !figures.every((cell) => NUMBER.test(cell))) return false;
  const above = rows[index - 1];
  return above !== undefined && (index === rows.length - 1 || figures.length + 1 < filledOf(above).length);
}

function isUnits({ cells }: GridRow, below: GridRow[]): boolean {
  const hasFigures = (at: number): boolean =>
    below.every((row) => isBlank(row.cells[at]) || /\d/.test(row.cells[at] ?? ''));
  const places = cells.flatMap((cell, at) => (isBlank(cell) ? [] : [at]));
  return places.every((at) => UNIT.test(cells[at]?.trim() ?? '')) && places.some(hasFigures);
}

/** After an empty row come only rows of one cell, and no row above it has so few. */
function findNote(rows: GridRow[]): GridRow | undefined {
  const at = rows.findIndex((row) => filledOf(row).length === 1);
  const [above, row] = [rows[at - 1], rows[at]];
  const isApart = above !== undefined && row !== undefined && row.line > above.line + 1;
  return isApart && rows.slice(at).every((each) => filledOf(each).length === 1) ? row : undefined;
}
