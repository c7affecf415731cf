import type { PdfFile, PdfPage, Rectangle } from './pdf-file.ts';

const SUBTYPE = { note: 1, freeText: 3, strikeOut: 12, widget: 20 };
const FIELD = { checkBox: 2, radioButton: 3, comboBox: 4, listBox: 5, text: 6 };
const HIDDEN_FLAGS = 0b100010;
const PASSWORD_FLAG = 1 << 13;

export interface Annotation {
  text: string;
  box: Rectangle;
}

/** Lists form fields with their values, and notes. A page's own text holds neither. */
export function readAnnotations(pdf: PdfFile, page: PdfPage): Annotation[] {
  const { api } = pdf;
  return Array.from({ length: api.FPDFPage_GetAnnotCount(page.handle) }, (_, index) => {
    const annotation = api.FPDFPage_GetAnnot(page.handle, index);
    const text = api.FPDFAnnot_GetFlags(annotation) & HIDDEN_FLAGS ? '' : describe(pdf, annotation);
    const box = pdf.readRectangle((address) => api.FPDFAnnot_GetRect(annotation, address));
    // The mark follows the words that it is about.
    if (api.FPDFAnnot_GetSubtype(annotation) === SUBTYPE.strikeOut) box[0] = box[2];
    api.FPDFPage_CloseAnnot(annotation);
    return { text: text.replace(/\r\n?|\n/g, '\\n'), box };
  }).filter(({ text }) => text !== '');
}

function describe(pdf: PdfFile, annotation: number): string {
  const subtype = pdf.api.FPDFAnnot_GetSubtype(annotation);
  if (subtype === SUBTYPE.widget) return describeField(pdf, annotation);
  if (subtype === SUBTYPE.strikeOut) return '[struck out]';
  if (subtype !== SUBTYPE.note && subtype !== SUBTYPE.freeText) return '';
  const text = pdf.readString((...into) => pdf.api.FPDFAnnot_GetStringValue(annotation, 'Contents', ...into));
  return text && subtype === SUBTYPE.note ? `[Note: ${text}]` : text;
}

function describeField(pdf: PdfFile, widget: number): string {
  const { api, form } = pdf;
  const type = api.FPDFAnnot_GetFormFieldType(form, widget);
  if (type === FIELD.checkBox || type === FIELD.radioButton)
    return api.FPDFAnnot_IsChecked(form, widget) ? '[x]' : '[ ]';
  if (type !== FIELD.text && type !== FIELD.comboBox && type !== FIELD.listBox) return '';
  if (type === FIELD.text && api.FPDFAnnot_GetFormFieldFlags(form, widget) & PASSWORD_FLAG) return '[password]';
  const chosen = Array.from({ length: api.FPDFAnnot_GetOptionCount(form, widget) }, (_, index) => index)
    .filter((index) => api.FPDFAnnot_IsOptionSelected(form, widget, index))
    .map((index) => pdf.readString((...into) => api.FPDFAnnot_GetOptionLabel(form, widget, index, ...into)));
  const value =
    chosen.join(', ') || pdf.readString((...into) => api.FPDFAnnot_GetFormFieldValue(form, widget, ...into));
  return value ? `[${value}]` : '[empty]';
}
