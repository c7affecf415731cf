import type { PdfFile, PdfPage } from './pdf-file.ts';

export const OBJECT = { text: 1, path: 2, image: 3, form: 5 };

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
