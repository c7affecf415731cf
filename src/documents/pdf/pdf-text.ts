import type { Extracted } from '../extracted.ts';
import { requireFewChars } from '../limits.ts';
import { readAnnotations } from './annotations.ts';
import { layOut } from './layout.ts';
import { groupIntoLines, type Piece } from './lines.ts';
import { type PdfFile, type PdfPage, type Rectangle, withPdf } from './pdf-file.ts';

const OBJECT = { image: 3, form: 5 };
/** A scan may carry a stamp or a page number as text. It is a page that pictures cover, and that has few letters. */
const SCAN = { cover: 0.4, letters: 300 };
const LIGATURES = /[\uFB00-\uFB06]/g;
const SLANTED = 4;

export function readPdf(bytes: Uint8Array): Promise<Extracted> {
  return withPdf(bytes, (pdf) => {
    let text = '';
    const pages = pdf.mapPages((page, number) => {
      const { body, ...facts } = readPage(pdf, page);
      if (number > 1) text += '\n\n';
      const start = text.length;
      text += `--- Page ${number} of ${pdf.pageCount}${facts.isScanned ? ', scanned: see its picture' : ''} ---\n${body}`;
      requireFewChars(text.length);
      return { start, ...facts };
    });
    return { format: 'pdf', text, pages };
  });
}

function readPage(pdf: PdfFile, page: PdfPage): { body: string; isScanned: boolean; drawnText: string } {
  const { api } = pdf;
  /** The letters by their direction: in quarter turns clockwise, or slanted, as a watermark is. */
  const directions: Piece[][] = [[], [], [], [], []];
  let followsSpace = false;
  let unknown = 0;
  const drawn: string[] = [];
  const count = api.FPDFText_CountChars(page.text);
  for (let order = 0; order < count; order++) {
    const text = pdf.character(page, order);
    drawn.push(text);
    if (/\s/.test(text)) {
      followsSpace ||= api.FPDFText_IsGenerated(page.text, order) !== 1;
      continue;
    }
    if (/[\p{Cc}\p{Co}\uFFFD]/u.test(text)) unknown++;
    const turns = directionOf(pdf, page, order);
    const place = upright(pdf.characterBox(page, order), turns);
    directions[turns]?.push({ text: text.replace(/\p{Cc}/u, '\uFFFD'), ...place, order, followsSpace });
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
  const parts = [main, ...directions.filter((each) => each !== main)].map((each) => layOut(groupIntoLines(each)));
  parts.push(slanted.map((letter) => (letter.followsSpace ? ' ' : '') + letter.text).join(''));
  const body = parts.filter(Boolean).join('\n\n');
  const isScanned = unknown > letters / 2 || (letters < SCAN.letters && isPicture(pdf, page, letters));
  return {
    body: body.replace(LIGATURES, (ligature) => ligature.normalize('NFKC')).toWellFormed(),
    isScanned,
    drawnText: drawn.join(''),
  };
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

function isPicture(pdf: PdfFile, { handle }: PdfPage, letters: number): boolean {
  const { api } = pdf;
  const objects = Array.from({ length: api.FPDFPage_CountObjects(handle) }, (_, at) =>
    api.FPDFPage_GetObject(handle, at),
  );
  if (letters === 0) return objects.length > 0;
  const holdsImage = (object: number): boolean => {
    const type = api.FPDFPageObj_GetType(object);
    const length = type === OBJECT.form ? api.FPDFFormObj_CountObjects(object) : 0;
    return (
      type === OBJECT.image || Array.from({ length }, (_, at) => api.FPDFFormObj_GetObject(object, at)).some(holdsImage)
    );
  };
  const covered = objects.filter(holdsImage).reduce((sum, image) => {
    const [left, bottom, right, top] = pdf.readRectangle((at) =>
      api.FPDFPageObj_GetBounds(image, at, at + 4, at + 8, at + 12),
    );
    return sum + (right - left) * (top - bottom);
  }, 0);
  return covered > SCAN.cover * api.FPDF_GetPageWidthF(handle) * api.FPDF_GetPageHeightF(handle);
}
