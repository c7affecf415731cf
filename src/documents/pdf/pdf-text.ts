import type { Extracted } from '../extracted.ts';
import { requireFewChars } from '../limits.ts';
import { shownIn, symbolFamily } from '../symbol-fonts.ts';
import { readAnnotations } from './annotations.ts';
import { dropCoveredText } from './covered-text.ts';
import { layOut } from './layout.ts';
import { groupIntoLines, type Piece } from './lines.ts';
import { listObjects, pictureShare, SCAN_COVER } from './page-objects.ts';
import { type PdfFile, type PdfPage, type Rectangle, withPdf } from './pdf-file.ts';

/** A scan may carry a stamp or a page number as text. It is a page that pictures cover, and that has few letters. */
const SCAN_LETTERS = 300;
/** Pictures that take less of a page than this are as a rule its logo. */
const SIZEABLE_PICTURES = 0.02;
const LIGATURES = /[\uFB00-\uFB06]/g;
const SLANTED = 4;

export function readPdf(bytes: Uint8Array): Promise<Extracted> {
  return withPdf(bytes, (pdf) => {
    let chars = 0;
    const read = pdf.mapPages((page, number) => {
      const content = readPage(pdf, page, number);
      chars += content.drawnText.length;
      requireFewChars(chars);
      return content;
    });
    const bodies = layOut(read.map(({ lines }) => lines));
    let text = '';
    const pages = read.map(({ isScanned, drawnText, slantedText, remarks }, at) => {
      if (at > 0) text += '\n\n';
      const start = text.length;
      const heading = `--- Page ${at + 1} of ${pdf.pageCount}${isScanned ? ', scanned: see its picture' : ''} ---`;
      const body = [bodies[at], slantedText].filter(Boolean).join('\n\n');
      const plain = body.replace(LIGATURES, (ligature) => ligature.normalize('NFKC')).toWellFormed();
      text += [heading, ...remarks, plain].join('\n');
      requireFewChars(text.length);
      return { start, isScanned, drawnText };
    });
    return { format: 'pdf', text, pages };
  });
}

function readPage(pdf: PdfFile, page: PdfPage, number: number) {
  const { api } = pdf;
  const objects = listObjects(pdf, page);
  const covered = dropCoveredText(pdf, page, objects);
  const fonts = new Map<number, string>();
  /** The letters by their direction: in quarter turns clockwise, or slanted, as a watermark is. */
  const directions: Piece[][] = [[], [], [], [], []];
  let followsSpace = false;
  let unknown = 0;
  const drawn: string[] = [];
  const count = api.FPDFText_CountChars(page.text);
  for (let order = 0; order < count; order++) {
    const text = shownCharacter(pdf, page, order, fonts);
    const isCovered = covered.indexes.has(order);
    // What shows of a partly covered secret is scrubbed as a piece that was wrapped is.
    if (isCovered !== covered.indexes.has(order - 1)) drawn.push('\n');
    drawn.push(text);
    if (isCovered) continue;
    if (/\s/.test(text)) {
      followsSpace ||= api.FPDFText_IsGenerated(page.text, order) !== 1;
      continue;
    }
    if (/[\p{Cc}\p{Co}\uFFFD]/u.test(text)) unknown++;
    const turns = directionOf(pdf, page, order);
    const place = upright(pdf.characterBox(page, order), turns);
    directions[turns]?.push({ text: text.replace(/[\p{Cc}\p{Co}]/u, '\uFFFD'), ...place, order, followsSpace });
    followsSpace = false;
  }
  const letters = directions.reduce((sum, { length }) => sum + length, 0);
  const slanted = directions.pop() ?? [];
  const main = directions.reduce((most, each) => (each.length > most.length ? each : most));
  const usualHeight = main[main.length >> 1]?.height;
  for (const { text, box } of readAnnotations(pdf, page)) {
    const place = upright(box, directions.indexOf(main));
    const height = usualHeight ?? place.height;
    // The first line of a tall field stands at its top, where its label is.
    const middle = place.height > 3 * height ? place.middle - (place.height - height) / 2 : place.middle;
    main.push({ text, ...place, middle, height, order: count, followsSpace: true });
  }
  const pictures = pictureShare(pdf, page, objects);
  const isPicture = letters === 0 ? objects.length > 0 : letters < SCAN_LETTERS && pictures > SCAN_COVER;
  const isScanned = unknown > letters / 2 || isPicture;
  const remarks: string[] = [];
  if (covered.hasCovered) remarks.push('[Text that is painted over is left out.]');
  if (!isScanned && pictures >= SIZEABLE_PICTURES) {
    remarks.push(`[This page has a picture, which is not in this text. To see it, read the file with page ${number}.]`);
  }
  return {
    lines: [main, ...directions.filter((each) => each !== main)].map(groupIntoLines),
    slantedText: slanted.map((letter) => (letter.followsSpace ? ' ' : '') + letter.text).join(''),
    remarks,
    isScanned,
    drawnText: drawn.join(''),
  };
}

/** A file may give a symbol font's own codes in place of the signs that it draws. `fonts` keeps each run's font. */
function shownCharacter(pdf: PdfFile, page: PdfPage, index: number, fonts: Map<number, string>): string {
  const text = pdf.character(page, index);
  const run = pdf.api.FPDFText_GetTextObject(page.text, index);
  if (!fonts.has(run)) {
    const name = pdf.fontName(page, index);
    fonts.set(run, symbolFamily(name) ? name : '');
  }
  const font = fonts.get(run);
  // Symbol has real signs, such as × and µ, whose Unicode numbers are also its codes for others.
  return !font || (symbolFamily(font) === 'symbol' && /[^a-z\p{Co}]/iu.test(text)) ? text : shownIn(font, text);
}

/** The direction is that of the baseline. PDFium's own angle would take a slanted italic for turned text. */
function directionOf(pdf: PdfFile, page: PdfPage, index: number): number {
  const [a = 1, b = 0] = pdf.readNumbers(Float32Array, 2, (at) => pdf.api.FPDFText_GetMatrix(page.text, index, at));
  const turns = Math.atan2(-b, a) / (Math.PI / 2);
  return Math.abs(turns - Math.round(turns)) < 0.1 ? (Math.round(turns) + 4) % 4 : SLANTED;
}

function upright(box: Rectangle, turns: number): Pick<Piece, 'left' | 'right' | 'middle' | 'height'> {
  let [left, bottom, right, top] = box;
  for (let turn = 0; turn < turns; turn++) [left, bottom, right, top] = [-top, left, -bottom, right];
  return { left, right, middle: -(top + bottom) / 2, height: Math.max(1, top - bottom) };
}
