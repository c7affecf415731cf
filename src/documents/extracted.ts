import type { FileFormat } from '../protocol/file.ts';

export interface ExtractedPage {
  /** Where it begins in the whole text. */
  start: number;
  isScanned: boolean;
  /** Its text in the order of drawing, in which the lines of a table's cell follow each other. */
  drawnText: string;
}

/** A file's whole text, with its secrets still in it. */
export interface Extracted {
  format: FileFormat;
  text: string;
  pages?: ExtractedPage[];
  note?: string;
}
