import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { WrappedPdfiumModule } from '@embedpdf/pdfium';
import { counted } from '../../base/text.ts';
import { LIMITS, outOfMemory, overLimit, unreadable } from '../limits.ts';

const ENCRYPTION_ERRORS = [4, 5];
/** Word's lists use this code, which means something only in the Symbol font. */
const SYMBOL_FONT_BULLET = 0xf0b7;
const SCRATCH_BYTES = 64;

/** PDFium's handles for one page. */
export interface PdfPage {
  handle: number;
  text: number;
}

/** A rectangle in the page's own space, where y grows upwards. */
export type Rectangle = [left: number, bottom: number, right: number, top: number];

/**
 * Opens a PDF in a PDFium of its own, and runs `work` on it. No memory is shared between files, and all of it goes with
 * the instance.
 */
export async function withPdf<Value>(bytes: Uint8Array, work: (pdf: PdfFile) => Value): Promise<Value> {
  const { init } = await import('@embedpdf/pdfium');
  const binary = await readFile(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
  const compiled = await WebAssembly.compile(binary);
  let memory: WebAssembly.Memory | undefined;
  const api = await init({
    print() {},
    printErr() {},
    instantiateWasm(imports: WebAssembly.Imports, receive: (instance: WebAssembly.Instance) => void) {
      // A thread's resource limits do not cover WebAssembly's memory, so its growth is limited here.
      const grow = imports.env?.emscripten_resize_heap as (bytes: number) => boolean;
      const growWithinLimit = (wanted: number): boolean => {
        if (wanted >>> 0 > LIMITS.memoryMb * 2 ** 20) throw outOfMemory();
        return grow(wanted);
      };
      const env = { ...imports.env, emscripten_resize_heap: growWithinLimit };
      const instance = new WebAssembly.Instance(compiled, { ...imports, env });
      memory = instance.exports.memory as WebAssembly.Memory;
      receive(instance);
      return instance.exports;
    },
  });
  api.PDFiumExt_Init();
  return work(new PdfFile(api, memory as WebAssembly.Memory, bytes));
}

export class PdfFile {
  readonly api: WrappedPdfiumModule;
  readonly handle: number;
  readonly form: number;
  readonly pageCount: number;
  readonly #memory: WebAssembly.Memory;
  readonly #scratch: number;

  constructor(api: WrappedPdfiumModule, memory: WebAssembly.Memory, bytes: Uint8Array) {
    this.api = api;
    this.#memory = memory;
    this.#scratch = this.allocate(SCRATCH_BYTES);
    const address = this.allocate(bytes.length);
    this.bytesAt(address, bytes.length).set(bytes);
    this.handle = api.FPDF_LoadMemDocument(address, bytes.length, '');
    if (!this.handle) {
      const isEncrypted = ENCRYPTION_ERRORS.includes(api.FPDF_GetLastError());
      throw unreadable(isEncrypted ? 'it is encrypted. Save a copy without its password' : 'it is a damaged PDF');
    }
    this.pageCount = api.FPDF_GetPageCount(this.handle);
    if (this.pageCount > LIMITS.pages) throw overLimit(`it has more than ${LIMITS.pages} pages`);
    this.form = api.PDFiumExt_InitFormFillEnvironment(this.handle, api.PDFiumExt_OpenFormFillInfo());
  }

  /** Pages are counted from 1. */
  withPage<Value>(number: number, work: (page: PdfPage) => Value): Value {
    const { api, form } = this;
    if (number > this.pageCount) throw unreadable(`it has ${counted(this.pageCount, 'page')}, and no page ${number}`);
    const handle = api.FPDF_LoadPage(this.handle, number - 1);
    if (!handle) throw unreadable(`its page ${number} is damaged`);
    api.FORM_OnAfterLoadPage(handle, form);
    const page = { handle, text: api.FPDFText_LoadPage(handle) };
    const value = work(page);
    api.FPDFText_ClosePage(page.text);
    api.FORM_OnBeforeClosePage(handle, form);
    api.FPDF_ClosePage(handle);
    return value;
  }

  mapPages<Value>(work: (page: PdfPage, number: number) => Value): Value[] {
    return Array.from({ length: this.pageCount }, (_, at) => this.withPage(at + 1, (page) => work(page, at + 1)));
  }

  allocate(length: number): number {
    return this.api.pdfium.wasmExports.malloc(length);
  }

  /** The view is good only until the next call, which may move the memory. */
  bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, address, length);
  }

  /** Like `bytesAt`, for the pixels of a bitmap. */
  pixelsIn(bitmap: number, count: number): Uint32Array {
    const address = this.api.FPDFBitmap_GetBuffer(bitmap);
    return new Uint32Array(this.#memory.buffer, address, count);
  }

  /** Returns where a box falls when the page is drawn as a square of `side` pixels. */
  pixelsOf({ handle }: PdfPage, [left, bottom, right, top]: Rectangle, side: number) {
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = this.readNumbers(Int32Array, 4, (at) => {
      this.api.FPDF_PageToDevice(handle, 0, 0, side, side, 0, left, top, at, at + 4);
      this.api.FPDF_PageToDevice(handle, 0, 0, side, side, 0, right, bottom, at + 8, at + 12);
    });
    return { x: Math.min(x1, x2), y: Math.min(y1, y2), width: Math.abs(x2 - x1) || 1, height: Math.abs(y2 - y1) || 1 };
  }

  /** Calls a function that answers by writing numbers, the first at `address`. */
  readNumbers(
    kind: typeof Float32Array | typeof Float64Array | typeof Int32Array,
    count: number,
    fill: (address: number) => unknown,
  ) {
    this.bytesAt(this.#scratch, SCRATCH_BYTES).fill(0);
    fill(this.#scratch);
    return [...new kind(this.#memory.buffer, this.#scratch, count)];
  }

  readRectangle(fill: (address: number) => unknown): Rectangle {
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = this.readNumbers(Float32Array, 4, fill);
    return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  }

  /** Calls a function that first says how many bytes its answer needs, and then writes it. */
  readString(fill: (address: number, length: number) => number): string {
    const length = fill(0, 0);
    if (length <= 2) return '';
    const address = this.allocate(length);
    fill(address, length);
    const text = Buffer.from(this.bytesAt(address, length - 2)).toString('utf16le');
    this.api.pdfium.wasmExports.free(address);
    return text;
  }

  character({ text }: PdfPage, index: number): string {
    const code = this.api.FPDFText_GetUnicode(text, index);
    // PDFium puts a control character in place of a hyphen that ends a line.
    if (code === 2 && this.api.FPDFText_IsHyphen(text, index) === 1) return '-';
    if (code === SYMBOL_FONT_BULLET) return '•';
    return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '\uFFFD';
  }

  /** A name that is too long for the scratch space comes back empty. */
  fontName({ text }: PdfPage, index: number): string {
    const length = this.api.FPDFText_GetFontInfo(text, index, this.#scratch, SCRATCH_BYTES, 0);
    return length > 0 && length <= SCRATCH_BYTES ? String.fromCharCode(...this.bytesAt(this.#scratch, length - 1)) : '';
  }

  characterBox({ text }: PdfPage, index: number): Rectangle {
    return this.readRectangle((address) => this.api.FPDFText_GetLooseCharBox(text, index, address));
  }
}
