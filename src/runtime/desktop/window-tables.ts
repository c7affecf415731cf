import { type Branch, CELLS, descendantsOf } from './window-tree.ts';

const MAX_COLUMNS = 1000;
/** The cells that the rows of one window may be padded with, so that a sparse table cannot fill the memory. */
const MAX_PADDING = 200_000;

/** What stands in one column of a row. A cell that reaches down from an earlier row `isCarried`. */
export type Slot = { cell: Branch; isCarried: boolean } | undefined;

/** Places the cells of every row in their columns. The columns that a wide cell also covers stay empty. */
export function layOutRows(tops: Branch[]): Map<Branch, Slot[]> {
  const rows = new Map<Branch, Slot[]>();
  let padding = 0;

  function layOut(table: Branch): void {
    const laidOut: Slot[][] = [];
    let carried: { cell: Branch; column: number; rowsLeft: number }[] = [];
    for (const row of partsOf(table, /^table row$/)) {
      const slots: Slot[] = [];
      for (const { cell, column } of carried) slots[column] = { cell, isCarried: true };
      carried = carried.flatMap(({ rowsLeft, ...held }) => (rowsLeft > 1 ? { ...held, rowsLeft: rowsLeft - 1 } : []));
      let next = 0;
      for (const cell of partsOf(row, CELLS)) {
        const [given = 0, rowSpan = 1] = cell.cell ?? [];
        const column = Math.max(next, Math.min(given, MAX_COLUMNS));
        slots[column] = { cell, isCarried: false };
        if (rowSpan > 1) carried.push({ cell, column, rowsLeft: rowSpan - 1 });
        next = column + 1;
      }
      padding += slots.length;
      if (next === 0 || padding > MAX_PADDING) continue;
      rows.set(row, slots);
      laidOut.push(slots);
    }
    const width = Math.max(0, ...laidOut.map(({ length }) => length));
    padding += width * laidOut.length;
    if (padding <= MAX_PADDING) for (const slots of laidOut) slots.length = width;
  }

  for (const node of tops.flatMap(descendantsOf)) if (/^(tree )?table$/.test(node.role)) layOut(node);
  return rows;
}

/** The rows of a table or the cells of a row, through any wrappers, but not those of a table within. */
function partsOf({ children }: Branch, roles: RegExp): Branch[] {
  return children.flatMap((child) => {
    if (roles.test(child.role)) return child;
    return /^(tree )?table$/.test(child.role) ? [] : partsOf(child, roles);
  });
}
