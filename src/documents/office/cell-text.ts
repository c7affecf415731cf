import { dateToSerial, format, getFormatFromId, isDateFormat } from 'numfmt';
import { joinRuns, type Run, styledRun } from './styled-runs.ts';
import { child, childrenNamed, isOn, property, type XmlElement } from './xml.ts';

/** These two follow the settings of whoever opens the workbook, so they are written in the way that nobody misreads. */
const LOCAL_DATES: Record<string, string> = { 14: 'yyyy-mm-dd', 22: 'yyyy-mm-dd hh:mm' };
const DAYS_FROM_1900_TO_1904 = 1462;
const SIGNIFICANT_DIGITS = 15;

export interface CellContext {
  strings: Run[][];
  /** The number format of each cell style. */
  patterns: string[];
  /** The font of each cell style. */
  fonts: Omit<Run, 'text'>[];
  countsFrom1904: boolean;
  /** The program that wrote the workbook left its formulas to be calculated on opening, and stored 0 for each. */
  hasDummyResults: boolean;
}

export function listPatterns(styles: XmlElement[]): string[] {
  const listOf = (name: string) => styles.find((each) => each.name === name)?.children ?? [];
  const own = new Map(listOf('numFmts').map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]));
  return listOf('cellXfs').map(
    ({ attributes: { numFmtId: id = '0' } }) => own.get(id) ?? LOCAL_DATES[id] ?? getFormatFromId(Number(id)),
  );
}

export function listFonts(styles: XmlElement[]): CellContext['fonts'] {
  const [fonts, cellStyles] = ['fonts', 'cellXfs'].map((name) => styles.find((each) => each.name === name)?.children);
  return (cellStyles ?? []).map(({ attributes }) => {
    const font = fonts?.[Number(attributes.fontId)];
    return { isStruck: isOn(child(font, 'strike')), font: property(font, 'name') };
  });
}

/** Returns the runs of a string, without the hints on how to pronounce it. */
export function stringRuns(string: XmlElement | undefined): Run[] {
  return [string, ...childrenNamed(string, 'r')].map((run) => {
    const [text, font] = [unescapeControls(child(run, 't')?.text ?? ''), child(run, 'rPr')];
    return font ? styledRun(text, [font]) : { text };
  });
}

function unescapeControls(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Returns what the workbook displays in a cell. */
export function cellText(cell: XmlElement, context: CellContext): string {
  const { isStruck, font } = context.fonts[Number(cell.attributes.s ?? 0)] ?? {};
  const isText = /^(s|str|inlineStr)$/.test(cell.attributes.t ?? '');
  // The cell's font applies to the runs that have none of their own.
  return joinRuns(
    cellRuns(cell, context).map((run) => ({ isStruck, ...run, font: run.font ?? (isText ? font : undefined) })),
  );
}

function cellRuns(cell: XmlElement, context: CellContext): Run[] {
  const { t: type } = cell.attributes;
  if (type === 'inlineStr') return stringRuns(child(cell, 'is'));
  if (type === 's') return context.strings[Number.parseInt(child(cell, 'v')?.text ?? '', 10)] ?? [];
  return [{ text: valueText(cell, context) }];
}

function valueText(cell: XmlElement, context: CellContext): string {
  const { t: type = 'n', s: style = '0' } = cell.attributes;
  const value = child(cell, 'v')?.text ?? '';
  const formula = child(cell, 'f');
  if (formula && type === 'n' && (value === '' || (value === '0' && context.hasDummyResults))) {
    return `[not calculated${formula.text && `: =${formula.text}`}]`;
  }
  if (value === '') return '';
  if (type === 'b') return value === '0' ? 'FALSE' : 'TRUE';
  const pattern = context.patterns[Number(style)] || 'General';
  if (type === 'd') return formatIsoDate(value, pattern);
  if (type !== 'n' || Number.isNaN(Number(value))) return unescapeControls(value);
  const isShifted = context.countsFrom1904 && isDateFormat(pattern) && /[dy]/i.test(pattern);
  return formatNumber(Number(value) + (isShifted ? DAYS_FROM_1900_TO_1904 : 0), pattern);
}

function formatIsoDate(value: string, pattern: string): string {
  const serial = /^\d{4}-/.test(value) && dateToSerial(value.split(/[-T:Z]/, 6).map(Number));
  return serial && isDateFormat(pattern) ? formatNumber(serial, pattern) : value;
}

/** A number with no format keeps all its digits, where a narrow column would show it rounded. */
function formatNumber(value: number, pattern: string): string {
  const plain = String(Number(value.toPrecision(SIGNIFICANT_DIGITS)));
  if (/^(general|@)$/i.test(pattern)) return plain;
  // A currency's country would bring its separators, and 1,234 euros would read as 1.234.
  const english = pattern.replace(/(\[\$[^\]-]+)-[^\]]*/g, '$1');
  const write = (number: number): string =>
    format(english, number, { throws: false, invalid: plain, overflow: plain, nbsp: false }).trim();
  const text = write(value);
  return value < 0 && lacksSign(text, write(-value)) ? `-${text}` : text;
}

/** A format may tell a negative number from its opposite by colour alone. Brackets, an arrow or `DR` are signs. */
function lacksSign(negative: string, positive: string): boolean {
  const marks = [...negative.replace(/[\d\s.,]/g, '')];
  return /[1-9]/.test(negative) && !negative.startsWith('-') && marks.every((mark) => positive.includes(mark));
}
