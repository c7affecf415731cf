import type { PdfFile, PdfPage, Rectangle } from './pdf-file.ts';

export const OBJECT = { text: 1, path: 2, image: 3, form: 5 };
/** Pictures that take more of a page than this may be a scan of it. */
export const SCAN_COVER = 0.4;

export interface PageObject {
  handle: number;
  type: number;
  /** The forms that it is inside. */
  forms: number[];
}

/** Lists what a page draws, in the order of drawing, with the contents of each form in its place. */
export function listObjects({ api }: PdfFile, page: PdfPage): PageObject[] {
  const unfold = (handle: number, forms: number[]): PageObject[] => {
    const type = api.FPDFPageObj_GetType(handle);
    if (type !== OBJECT.form) return [{ handle, type, forms }];
    const inside = [...forms, handle];
    return Array.from({ length: api.FPDFFormObj_CountObjects(handle) }, (_, at) =>
      unfold(api.FPDFFormObj_GetObject(handle, at), inside),
    ).flat();
  };
  return Array.from({ length: api.FPDFPage_CountObjects(page.handle) }, (_, at) =>
    unfold(api.FPDFPage_GetObject(page.handle, at), []),
  ).flat();
}

/** Inside a form, PDFium gives bounds in the form's own space. */
export function boundsOnPage(pdf: PdfFile, { handle, forms }: PageObject): Rectangle {
  const { api } = pdf;
  const own = pdf.readRectangle((at) => api.FPDFPageObj_GetBounds(handle, at, at + 4, at + 8, at + 12));
  return forms.reduceRight(([left, bottom, right, top], form): Rectangle => {
    const [a = 1, b = 0, c = 0, d = 1, e = 0, f = 0] = pdf.readNumbers(Float32Array, 6, (at) =>
      api.FPDFPageObj_GetMatrix(form, at),
    );
    const xs = [left, right].flatMap((x) => [bottom, top].map((y) => a * x + c * y + e));
    const ys = [left, right].flatMap((x) => [bottom, top].map((y) => b * x + d * y + f));
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  }, own);
}

/** Returns the share of the page that its pictures take. */
export function pictureShare(pdf: PdfFile, page: PdfPage, objects: PageObject[]): number {
  const { api } = pdf;
  // A picture is a square of side 1, which its own matrix and those of its forms stretch.
  const stretch = (area: number, handle: number): number => {
    const [a = 0, b = 0, c = 0, d = 0] = pdf.readNumbers(Float32Array, 4, (at) =>
      api.FPDFPageObj_GetMatrix(handle, at),
    );
    return area * Math.abs(a * d - b * c);
  };
  const area = objects
    .filter(({ type }) => type === OBJECT.image)
    .reduce((sum, { handle, forms }) => sum + [handle, ...forms].reduce(stretch, 1), 0);
  return area / (api.FPDF_GetPageWidthF(page.handle) * api.FPDF_GetPageHeightF(page.handle));
}
