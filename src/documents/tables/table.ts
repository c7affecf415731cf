import type { GridRow } from './grid.ts';

export interface TableQuery {
  /** The header is the row that has the most of these names. */
  names: string[];
  sheet?: string | undefined;
}

/** Every row has one cell for each column. */
export interface Table {
  columns: string[];
  rows: GridRow[];
}

/** `First name`, `first_name` and `FIRSTNAME` are one name, and so are `Prénom` and `prenom`. */
export function columnKey(name: string): string {
  return name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}
