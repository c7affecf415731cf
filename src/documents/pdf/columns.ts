import type { Line, Piece } from './lines.ts';

const MAX_OPEN_TABLES = 20;
/** A block with fewer rows may be a page's heading or foot, which shares the table's margins by chance. */
const MIN_ROWS = 3;

export interface Column {
  left: number;
  right: number;
}

/** Blocks whose cells stand at the same places, such as the parts of a table that runs over several pages. */
interface Table {
  blocks: Line[][];
  columns: Column[];
  edges: Set<string>;
  rows: number;
  lastPage: number;
}

export const rowsOf = (block: Line[]): Piece[][] => block.map(({ cells }) => cells).filter(({ length }) => length > 1);

export function findColumns(cells: Column[]): Column[] {
  const columns: Column[] = [];
  for (const { left, right } of cells.toSorted((a, b) => a.left - b.left)) {
    const last = columns.at(-1);
    if (last && left < last.right) last.right = Math.max(last.right, right);
    else columns.push({ left, right });
  }
  return columns;
}

export function columnOf(columns: Column[], cell: Column): number {
  return Math.max(
    0,
    columns.findLastIndex(({ left }) => left < cell.left + 1),
  );
}

/** Whether no row has two cells in one column. */
export function areApart(columns: Column[], rows: Column[][]): boolean {
  return rows.every((cells) => new Set(cells.map((cell) => columnOf(columns, cell))).size === cells.length);
}

/** Groups the blocks of rows that must share their columns. Alone, a page with no debits would have no column for them. */
export function groupIntoTables(pages: Line[][][]): Line[][][] {
  const tables: Table[] = [];
  let open: Table[] = [];
  for (const [page, blocks] of pages.entries()) {
    for (const block of blocks) {
      const rows = rowsOf(block);
      const cells = rows.flat();
      const columns = findColumns(cells);
      open = open.filter(({ lastPage }) => lastPage >= page - 1).slice(-MAX_OPEN_TABLES);
      const goesOn = (table: Table): boolean => {
        const aligned = cells.filter((cell) => edgesOf(cell, Math.round).some((edge) => table.edges.has(edge)));
        if (aligned.length <= cells.length / 2) return false;
        if (table.lastPage < page && Math.min(table.rows, rows.length) >= MIN_ROWS) return true;
        return areApart(findColumns([...table.columns, ...columns]), [table.columns, columns]);
      };
      const [earlier] = open.filter(goesOn).sort((a, b) => b.rows - a.rows);
      const table = earlier ?? { blocks: [], columns: [], edges: new Set(), rows: 0, lastPage: page };
      if (!earlier) tables.push(table);
      open = [...open.filter((each) => each !== table), table];
      table.blocks.push(block);
      table.columns = findColumns([...table.columns, ...columns]);
      table.rows += rows.length;
      table.lastPage = page;
      for (const cell of cells) {
        for (const edge of [...edgesOf(cell, Math.floor), ...edgesOf(cell, Math.ceil)]) table.edges.add(edge);
      }
    }
  }
  return tables.map(({ blocks }) => blocks);
}

function edgesOf({ left, right }: Column, round: (place: number) => number): string[] {
  return [`left ${round(left)}`, `right ${round(right)}`, `centre ${round((left + right) / 2)}`];
}
