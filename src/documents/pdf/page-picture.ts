import type { Picture } from '../../ports/picture.ts';
import { withPdf } from './pdf-file.ts';
import { boxesOf } from './redaction.ts';

/** Models shrink a picture whose longer side is above this. */
const LONG_SIDE = 1568;
const JPEG_QUALITY = 80;
const WITH_ANNOTATIONS_AS_RGBA = 0x11;
const [WHITE, BLACK] = [0xffffffff, 0xff000000];

interface PageRequest {
  bytes: Uint8Array;
  page: number;
  /** The entries of `listCharacters` to paint over. */
  hidden: number[];
}

export async function drawPage({ bytes, page: number, hidden }: PageRequest): Promise<Picture> {
  const { encode } = await import('jpeg-js');
  return withPdf(bytes, (pdf) =>
    pdf.withPage(number, (page) => {
      const { api } = pdf;
      const size = [api.FPDF_GetPageWidthF(page.handle), api.FPDF_GetPageHeightF(page.handle)];
      const [width = 1, height = 1] = size.map((side) => Math.ceil((side / Math.max(...size)) * LONG_SIDE));
      const view = [0, 0, width, height, 0] as const;
      const bitmap = api.FPDFBitmap_Create(width, height, 1);
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
      api.FPDF_RenderPageBitmap(bitmap, page.handle, ...view, WITH_ANNOTATIONS_AS_RGBA);
      api.FPDF_FFLDraw(pdf.form, bitmap, page.handle, ...view, WITH_ANNOTATIONS_AS_RGBA);
      const toPixels = (x: number, y: number) =>
        pdf.readNumbers(Int32Array, 2, (at) => api.FPDF_PageToDevice(page.handle, ...view, x, y, at, at + 4));
      for (const [left, bottom, right, top] of boxesOf(pdf, page, hidden)) {
        const [[x1 = 0, y1 = 0], [x2 = 0, y2 = 0]] = [toPixels(left, top), toPixels(right, bottom)];
        const [x, y] = [Math.min(x1, x2) - 1, Math.min(y1, y2) - 1];
        api.FPDFBitmap_FillRect(bitmap, x, y, Math.abs(x2 - x1) + 2, Math.abs(y2 - y1) + 2, BLACK);
      }
      const data = pdf.bytesAt(api.FPDFBitmap_GetBuffer(bitmap), width * height * 4);
      return { mediaType: 'image/jpeg', bytes: encode({ data, width, height }, JPEG_QUALITY).data, width, height };
    }),
  );
}
