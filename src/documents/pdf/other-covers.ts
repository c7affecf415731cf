import { boundsOnPage, OBJECT, type PageObject, pictureShare, SCAN_COVER } from './page-objects.ts';
import type { PdfFile, PdfPage, Rectangle } from './pdf-file.ts';

/** Free text, square, circle, polygon, highlight, stamp, ink and redaction. A note's icon is only a marker. */
const PAINTING_SUBTYPES = [3, 5, 6, 7, 9, 13, 15, 28];
const HIDDEN_FLAG = 2;
const WITH_ANNOTATIONS = 1;
const BACKDROPS = [0xff000000, 0xffffffff];
/** A rule or a border is thinner than this many points, and hides no letter. */
const MIN_SIDE = 2;

/** Things that are drawn with no text between them, and that may or may not let what is under them show. */
export interface OtherCover {
  order: number;
  /** Empty for the page's annotations, which are drawn last. */
  handles: number[];
  bounds: Rectangle[];
}

function touch([left, bottom, right, top]: Rectangle, other: Rectangle): boolean {
  const [width, height] = [
    Math.min(right, other[2]) - Math.max(left, other[0]),
    Math.min(top, other[3]) - Math.max(bottom, other[1]),
  ];
  return Math.min(width, height) >= MIN_SIDE;
}

function isOutline(pdf: PdfFile, { handle, type }: PageObject): boolean {
  if (type !== OBJECT.path) return false;
  const [fillMode] = pdf.readNumbers(Int32Array, 1, (at) => pdf.api.FPDFPath_GetDrawMode(handle, at, at + 4));
  const [width = 0] = pdf.readNumbers(Float32Array, 1, (at) => pdf.api.FPDFPageObj_GetStrokeWidth(handle, at));
  return fillMode === 0 && width <= MIN_SIDE;
}

function mapAnnotations<T>({ api }: PdfFile, page: PdfPage, use: (annotation: number, index: number) => T): T[] {
  return Array.from({ length: api.FPDFPage_GetAnnotCount(page.handle) }, (_, index) => {
    const annotation = api.FPDFPage_GetAnnot(page.handle, index);
    const result = use(annotation, index);
    api.FPDFPage_CloseAnnot(annotation);
    return result;
  });
}

function paints({ api }: PdfFile, annotation: number): boolean {
  return PAINTING_SUBTYPES.includes(api.FPDFAnnot_GetSubtype(annotation));
}

/** Lists the pictures, shapes and annotations that lie over text, apart from the plain fills that `isPlain` marks. */
export function findOtherCovers(pdf: PdfFile, page: PdfPage, objects: PageObject[], isPlain: boolean[]): OtherCover[] {
  const { api } = pdf;
  const later = objects.slice(objects.findIndex(({ type }) => type === OBJECT.text));
  // Some scanners put the words that they recognised under the scan, which shows those same words.
  const isScan = pictureShare(pdf, page, later) > SCAN_COVER;
  const texts: Rectangle[] = [];
  const isOverText = (bounds: Rectangle): boolean => texts.some((text) => touch(bounds, text));
  const covers: OtherCover[] = [];
  let open: OtherCover | undefined;
  for (const [order, object] of objects.entries()) {
    const { handle, type } = object;
    if (type === OBJECT.text) {
      texts.push(boundsOnPage(pdf, object));
      open = undefined;
      continue;
    }
    if (texts.length === 0 || isPlain[order] || (type === OBJECT.image && isScan) || isOutline(pdf, object)) continue;
    const bounds = boundsOnPage(pdf, object);
    if (!isOverText(bounds)) continue;
    if (!open) covers.push({ order, handles: [], bounds: [] });
    open = covers.at(-1);
    open?.handles.push(handle);
    open?.bounds.push(bounds);
  }
  const bounds = mapAnnotations(pdf, page, (annotation) =>
    paints(pdf, annotation) ? [pdf.readRectangle((at) => api.FPDFAnnot_GetRect(annotation, at))] : [],
  )
    .flat()
    .filter(isOverText);
  return bounds.length > 0 ? [...covers, { order: objects.length, handles: [], bounds }] : covers;
}

/**
 * Returns the pixels, of the page drawn as a square of `side`, that look the same under this cover whether
 * the page is black or white. All of the page's objects must be inactive.
 */
export function findOpaquePixels(pdf: PdfFile, page: PdfPage, { handles, bounds }: OtherCover, side: number): number[] {
  const { api } = pdf;
  const boxes = bounds.map((each) => pdf.pixelsOf(page, each, side));
  const [x, y] = [boxes.map((box) => box.x), boxes.map((box) => box.y)].map((starts) =>
    Math.max(
      0,
      starts.reduce((least, each) => Math.min(least, each)),
    ),
  ) as [number, number];
  const width =
    Math.min(
      side,
      boxes.reduce((most, box) => Math.max(most, box.x + box.width), 0),
    ) - x;
  const height =
    Math.min(
      side,
      boxes.reduce((most, box) => Math.max(most, box.y + box.height), 0),
    ) - y;
  if (width <= 0 || height <= 0) return [];
  const isAnnotations = handles.length === 0;
  const flags = isAnnotations ? mapAnnotations(pdf, page, (each) => api.FPDFAnnot_GetFlags(each)) : [];
  if (isAnnotations)
    mapAnnotations(pdf, page, (each) => paints(pdf, each) || api.FPDFAnnot_SetFlags(each, HIDDEN_FLAG));
  for (const handle of handles) api.FPDFPageObj_SetIsActive(handle, true);
  // PDFium ignores blend modes on a bitmap with no alpha.
  const bitmap = api.FPDFBitmap_Create(width, height, 1);
  const [onBlack = [], onWhite = []] = BACKDROPS.map((backdrop) => {
    api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, backdrop);
    api.FPDF_RenderPageBitmap(bitmap, page.handle, -x, -y, side, side, 0, isAnnotations ? WITH_ANNOTATIONS : 0);
    return pdf.pixelsIn(bitmap, width * height).slice();
  });
  api.FPDFBitmap_Destroy(bitmap);
  for (const handle of handles) api.FPDFPageObj_SetIsActive(handle, false);
  if (isAnnotations) mapAnnotations(pdf, page, (each, index) => api.FPDFAnnot_SetFlags(each, flags[index] ?? 0));
  const opaque: number[] = [];
  for (let at = 0; at < onBlack.length; at++) {
    if (onBlack[at] === onWhite[at]) opaque.push((y + Math.floor(at / width)) * side + x + (at % width));
  }
  return opaque;
}
