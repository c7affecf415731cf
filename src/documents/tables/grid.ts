/** A sheet of a workbook, or a text file as one separator divides it. */
export interface Grid {
  /** The name of a workbook's sheet. */
  sheet?: string;
  /** Only the rows that hold something. */
  rows: GridRow[];
  /** Why the rows end early, if they do. It counts only if this grid turns out to be the table. */
  fault?: string;
  /** Says why a cell cannot be taken at its word, if it cannot. Columns are counted from 0. */
  doubt?(row: GridRow, column: number): string | undefined;
}

export interface GridRow {
  /** The number that a spreadsheet shows beside the row. */
  line: number;
  cells: string[];
}

export const isBlank = (cell: string | undefined): boolean => !cell?.trim();
