import { findOpaquePixels, findOtherCovers, type OtherCover } from './other-covers.ts';
import { boundsOnPage, OBJECT, type PageObject } from './page-objects.ts';
import type { PdfFile, PdfPage, Rectangle } from './pdf-file.ts';

const SIDE = 1200;
const WITHOUT_SMOOTH_EDGES = 0x4000;
const BLACK = 0xff000000;
/** The tip of a letter may show past the box that hides it. */
const COVERED_SHARE = 0.8;
/** PDFium gives this grey as the colour of a tiled pattern, which may have gaps. */
const PATTERN_GREY = 0xbf;
const MAX_LAYERS = 5;

/**
 * Finds the characters that a later, opaque shape, picture or annotation paints over. This changes the loaded page: its fills lose their colours,
 * and `page.text` loses the runs that are wholly covered. The indexes are of the covered characters that remain in it.
 */
export function dropCoveredText(pdf: PdfFile, page: PdfPage, objects: PageObject[]) {
  const { api } = pdf;
  const firstText = objects.findIndex(({ type }) => type === OBJECT.text);
  const isCover = objects.map((object, order) => firstText >= 0 && order > firstText && isOpaqueFill(pdf, object));
  const others = firstText < 0 ? [] : findOtherCovers(pdf, page, objects, isCover);
  const lastCover = Math.max(isCover.lastIndexOf(true), others.at(-1)?.order ?? -1);
  const indexes = new Set<number>();
  let hasCovered = false;
  if (lastCover < 0) return { hasCovered, indexes };

  const bitmap = drawCovers(pdf, page, objects, isCover, others);
  const orders = new Map<number, number>();
  for (const [order, object] of objects.slice(0, lastCover).entries()) {
    // Most runs touch no cover, so their letters need no look.
    if (object.type === OBJECT.text && shareCovered(pdf, page, bitmap, boundsOnPage(pdf, object), order) > 0)
      orders.set(object.handle, order);
  }
  for (let layer = 1; orders.size > 0; layer++) {
    const [hidden, shown] = [new Set<number>(), new Set<number>()];
    indexes.clear();
    for (let index = api.FPDFText_CountChars(page.text) - 1; index >= 0; index--) {
      const run = api.FPDFText_GetTextObject(page.text, index);
      const order = orders.get(run);
      if (order === undefined || /\s/.test(pdf.character(page, index))) continue;
      const isCovered = shareCovered(pdf, page, bitmap, inkBox(pdf, page, index), order) >= COVERED_SHARE;
      (isCovered ? hidden : shown).add(run);
      if (isCovered) indexes.add(index);
    }
    hasCovered ||= indexes.size > 0;
    const gone = [...hidden].filter((run) => !shown.has(run));
    if (gone.length === 0 || layer === MAX_LAYERS) break;
    // PDFium skips a run that repeats another in the same place, so words written again on the cover appear only now.
    for (const run of gone) api.FPDFPageObj_SetIsActive(run, false);
    api.FPDFText_ClosePage(page.text);
    page.text = api.FPDFText_LoadPage(page.handle);
  }
  api.FPDFBitmap_Destroy(bitmap);
  return { hasCovered, indexes };
}

function isOpaqueFill(pdf: PdfFile, { handle, type, forms }: PageObject): boolean {
  const { api } = pdf;
  if (type !== OBJECT.path || [handle, ...forms].some((each) => api.FPDFPageObj_HasTransparency(each))) return false;
  const [fillMode] = pdf.readNumbers(Int32Array, 1, (at) => api.FPDFPath_GetDrawMode(handle, at, at + 4));
  const colour = pdf.readNumbers(Int32Array, 3, (at) =>
    api.FPDFPageObj_GetFillColor(handle, at, at + 4, at + 8, at + 12),
  );
  return fillMode !== 0 && !colour.every((part) => part === PATTERN_GREY);
}

/** Draws the covers alone, each with its place in the order as its colour. PDFium thus sees to shapes, clips and layers. */
function drawCovers(
  pdf: PdfFile,
  page: PdfPage,
  objects: PageObject[],
  isCover: boolean[],
  others: OtherCover[],
): number {
  const { api } = pdf;
  for (const [order, { handle }] of objects.entries()) {
    const colour = [order >> 16, (order >> 8) & 255, order & 255, 255] as const;
    if (isCover[order]) {
      api.FPDFPageObj_SetFillColor(handle, ...colour);
      api.FPDFPageObj_SetStrokeColor(handle, ...colour);
    } else {
      api.FPDFPageObj_SetIsActive(handle, false);
    }
  }
  const bitmap = api.FPDFBitmap_Create(SIDE, SIDE, 0);
  api.FPDFBitmap_FillRect(bitmap, 0, 0, SIDE, SIDE, BLACK);
  api.FPDF_RenderPageBitmap(bitmap, page.handle, 0, 0, SIDE, SIDE, 0, WITHOUT_SMOOTH_EDGES);
  for (const { handle } of objects) api.FPDFPageObj_SetIsActive(handle, false);
  for (const cover of others) {
    const opaque = findOpaquePixels(pdf, page, cover, SIDE);
    const pixels = pdf.pixelsIn(bitmap, SIDE * SIDE);
    for (const at of opaque) pixels[at] = Math.max((pixels[at] ?? 0) & 0xffffff, cover.order);
  }
  for (const { handle } of objects) api.FPDFPageObj_SetIsActive(handle, true);
  return bitmap;
}

function inkBox(pdf: PdfFile, page: PdfPage, index: number): Rectangle {
  const [left = 0, right = 0, bottom = 0, top = 0] = pdf.readNumbers(Float64Array, 4, (at) =>
    pdf.api.FPDFText_GetCharBox(page.text, index, at, at + 8, at + 16, at + 24),
  );
  return [left, bottom, right, top];
}

function shareCovered(pdf: PdfFile, page: PdfPage, bitmap: number, box: Rectangle, order: number): number {
  const { x, y, width, height } = pdf.pixelsOf(page, box, SIDE);
  const pixels = pdf.pixelsIn(bitmap, SIDE * SIDE);
  let covered = 0;
  for (let row = Math.max(0, y); row < Math.min(SIDE, y + height); row++) {
    for (let column = Math.max(0, x); column < Math.min(SIDE, x + width); column++) {
      if (((pixels[row * SIDE + column] ?? 0) & 0xffffff) > order) covered++;
    }
  }
  return covered / (width * height);
}
