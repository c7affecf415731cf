import { readAnnotations } from './annotations.ts';
import { type PdfFile, type PdfPage, type Rectangle, withPdf } from './pdf-file.ts';

const FILL_WINDING = 2;

/** Lists the characters of one page, or of each. Each of a page's fields and notes follows as one more entry. */
export function listCharacters({ bytes, page }: { bytes: Uint8Array; page?: number }): Promise<string[][]> {
  return withPdf(bytes, (pdf) => {
    const list = (each: PdfPage): string[] => [
      ...Array.from({ length: pdf.api.FPDFText_CountChars(each.text) }, (_, index) => pdf.character(each, index)),
      ...readAnnotations(pdf, each).map(({ text }) => `\n${text}\n`),
    ];
    return page === undefined ? pdf.mapPages(list) : [pdf.withPage(page, list)];
  });
}

/** Returns the boxes of these entries of `listCharacters`. */
export function boxesOf(pdf: PdfFile, page: PdfPage, indexes: number[]): Rectangle[] {
  const count = pdf.api.FPDFText_CountChars(page.text);
  const annotations = readAnnotations(pdf, page);
  return indexes.map((index) => annotations[index - count]?.box ?? pdf.characterBox(page, index));
}

/**
 * Removes these characters of each page, and draws black boxes in their place. The copy has only what the pages show,
 * because the title, the outline and the addresses of links may spell a secret too.
 */
export function blackOut({ bytes, hidden }: { bytes: Uint8Array; hidden: number[][] }): Promise<Uint8Array> {
  return withPdf(bytes, (pdf) => {
    const { api } = pdf;
    pdf.mapPages((page, number) => {
      const boxes = boxesOf(pdf, page, hidden[number - 1] ?? []);
      while (api.FPDFPage_RemoveAnnot(page.handle, 0));
      for (const box of boxes) removeText(pdf, page, box);
      for (const [left, bottom, right, top] of boxes) {
        const cover = api.FPDFPageObj_CreateNewRect(left, bottom, right - left, top - bottom);
        api.FPDFPageObj_SetFillColor(cover, 0, 0, 0, 255);
        api.FPDFPath_SetDrawMode(cover, FILL_WINDING, false);
        api.FPDFPage_InsertObject(page.handle, cover);
      }
      if (boxes.length > 0) api.FPDFPage_GenerateContent(page.handle);
    });
    const copy = api.FPDF_CreateNewDocument();
    const writer = api.PDFiumExt_OpenFileWriter();
    if (!api.FPDF_ImportPagesByIndex(copy, pdf.handle, 0, 0, 0) || !api.PDFiumExt_SaveAsCopy(copy, writer)) {
      throw new Error('it could not be copied');
    }
    const size = api.PDFiumExt_GetFileWriterSize(writer);
    const address = pdf.allocate(size);
    api.PDFiumExt_GetFileWriterData(writer, address, size);
    return pdf.bytesAt(address, size).slice();
  });
}

/** PDFium removes every letter that the rectangle touches, so it is made smaller to spare the neighbours. */
function removeText(pdf: PdfFile, page: PdfPage, [left, bottom, right, top]: Rectangle): void {
  const [dx, dy] = [(right - left) / 5, (top - bottom) / 10];
  const rectangle = new Uint8Array(Float32Array.of(left + dx, top - dy, right - dx, bottom + dy).buffer);
  const address = pdf.allocate(rectangle.length);
  pdf.bytesAt(address, rectangle.length).set(rectangle);
  pdf.api.EPDFText_RedactInRect(page.handle, address, true, false);
}
