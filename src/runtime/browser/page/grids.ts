import type { Tree } from './tree.ts';

export type Grids = ReturnType<typeof createGrids>;

/** A cell's place in its row. A cell that reaches down from an earlier row `isCarried`. */
export interface Slot {
  cell: Element;
  column: number;
  isCarried: boolean;
}

/** Finds the rows of tables, whether made of table tags, ARIA roles or styles, and the column of each cell. */
export function createGrids(tree: Tree) {
  const MAX_COLUMNS = 1000;
  const MAX_SHORT_ROW_PX = 150;
  const MAX_STYLED_ROW_PX = 100;
  /** A narrower row is an entry of a menu. */
  const MIN_STYLED_ROW_PX = 280;
  const MIN_STYLED_CELLS = 3;
  const CELL_ROLES = /^(cell|gridcell|columnheader|rowheader)$/;
  const NOT_IN_DATA = 'table, form, h1, h2, h3, iframe, nav';
  let slots = new WeakMap<Element, Slot[]>();
  let headed = new WeakMap<Element, boolean>();

  function hasHeaders(table: HTMLTableElement): boolean {
    const firstRows = (): HTMLTableRowElement[] => [table.rows[0], table.rows[1]].filter((row) => row !== undefined);
    const found =
      headed.get(table) ??
      (table.tHead !== null || firstRows().some(({ cells }) => [...cells].some(({ localName }) => localName === 'th')));
    headed.set(table, found);
    return found;
  }

  /** Old pages lay themselves out with tables, and the content of such a row must not be joined into one line. */
  function holdsData(row: Element, rect: DOMRect): boolean {
    const table = row instanceof HTMLTableRowElement ? row.closest('table') : null;
    if (row.getAttribute('role') === 'row' || (table && hasHeaders(table))) return true;
    if (rect.height < MAX_SHORT_ROW_PX) return row.childElementCount > 1 || !row.querySelector('table');
    const isLike = (other: Element | null): boolean => other?.childElementCount === row.childElementCount;
    const isRegular = row.childElementCount > 1 && [row.previousElementSibling, row.nextElementSibling].some(isLike);
    return isRegular && !row.querySelector(NOT_IN_DATA);
  }

  /** Whether a flex or grid box is one of several alike, whose children stand in the same columns. */
  function isStyledRow(box: Element, rect: DOMRect): boolean {
    const count = box.childElementCount;
    if (count < MIN_STYLED_CELLS || rect.height > MAX_STYLED_ROW_PX || rect.width < MIN_STYLED_ROW_PX) return false;
    const worded = [...box.children].filter(({ textContent }) => textContent.trim() !== '');
    if (box.localName === 'label' || worded.length < 2) return false;
    const [first, last] = [box.firstElementChild, box.lastElementChild].map((cell) => cell?.getBoundingClientRect());
    if (!first || !last || (last.width > 0 && (last.left < first.right - 1 || last.top > first.bottom + 20)))
      return false;
    const leftOf = (row: Element): number | undefined => row.children[1]?.getBoundingClientRect().left;
    const isAlike = (other: Element | null): boolean => {
      // One row may have a cell more than the next, such as a paper clip.
      const isSameMake =
        other?.childElementCount === count || (box.className !== '' && other?.classList[0] === box.classList[0]);
      return (
        other !== null && isSameMake && other.getBoundingClientRect().top !== rect.top && leftOf(other) === leftOf(box)
      );
    };
    const above = box.previousElementSibling;
    // A header is often outside the box that holds the rows.
    const neighbours = [above, box.nextElementSibling, box.nextElementSibling?.firstElementChild ?? null];
    return neighbours.some(isAlike) || isAlike(box.parentElement?.previousElementSibling ?? null);
  }

  /** `styled` is a row by its layout alone, of which every child is a cell. */
  function rowKindOf(element: Element, display: string, rect: DOMRect): 'marked' | 'styled' | undefined {
    const isMarked = display === 'table-row' || element.localName === 'tr' || element.getAttribute('role') === 'row';
    if (isMarked) return holdsData(element, rect) ? 'marked' : undefined;
    return (display === 'flex' || display === 'grid') && isStyledRow(element, rect) ? 'styled' : undefined;
  }

  function isCell(element: Element, display: string): boolean {
    if (display === 'table-cell' || element instanceof HTMLTableCellElement) return true;
    return CELL_ROLES.test(element.getAttribute('role') ?? '');
  }

  function spanOf(cell: Element, axis: 'col' | 'row'): number {
    const given = cell.getAttribute(`${axis}span`) ?? cell.getAttribute(`aria-${axis}span`);
    if (given === null) return 1;
    return axis === 'row' && given === '0'
      ? Number.POSITIVE_INFINITY
      : Math.min(Number.parseInt(given, 10) || 1, MAX_COLUMNS);
  }

  function isShown(element: Element): boolean {
    return getComputedStyle(element).display !== 'none';
  }

  function cellsOf(row: Element, depth = 0): Element[] {
    const children = tree.childrenOf(row).filter((child) => child instanceof Element);
    return children.flatMap((child) => {
      const { display } = getComputedStyle(child);
      if (display === 'none') return [];
      return isCell(child, display) ? child : depth < 3 ? cellsOf(child, depth + 1) : [];
    });
  }

  /** Lays out the rows of one section as the browser does, with each merged cell in all the rows that it spans. */
  function layOut(rows: Element[]): void {
    let carried: (Slot & { rowsLeft: number })[] = [];
    for (const row of rows) {
      const placed = carried.map((slot) => ({ ...slot, isCarried: true, rowsLeft: slot.rowsLeft - 1 }));
      let column = 0;
      for (const cell of cellsOf(row)) {
        for (const held of carried) if (held.column === column) column += spanOf(held.cell, 'col');
        placed.push({ cell, column, isCarried: false, rowsLeft: spanOf(cell, 'row') - 1 });
        column += spanOf(cell, 'col');
      }
      placed.sort((one, other) => one.column - other.column);
      slots.set(row, placed);
      carried = placed.filter(({ rowsLeft }) => rowsLeft > 0);
    }
  }

  function slotsOf(row: Element): Slot[] {
    if (!slots.has(row)) {
      const section = tree.parentOf(row);
      layOut(
        section && isMerged(section) ? [...section.children].filter((each) => each === row || isShown(each)) : [row],
      );
    }
    return slots.get(row) ?? [];
  }

  let merged = new WeakMap<Element, boolean>();

  /** Whether any cell under this element spans rows or columns. Few do, and the rest need no layout. */
  function isMerged(section: Element): boolean {
    const found =
      merged.get(section) ?? section.querySelector('[rowspan], [colspan], [aria-rowspan], [aria-colspan]') !== null;
    merged.set(section, found);
    return found;
  }

  /** Returns the header cells above a column, from the top down. */
  function headersOf(table: HTMLTableElement, column: number): Element[] {
    const isHeader = ({ cells }: HTMLTableRowElement): boolean =>
      [...cells].some(({ localName }) => localName === 'th');
    const rows = table.tHead ? [...table.tHead.rows] : [table.rows[0]].filter((row) => row && isHeader(row));
    const above = rows.flatMap((row) => (row && isShown(row) ? slotsOf(row) : []));
    const covers = (slot: Slot): boolean => slot.column <= column && column < slot.column + spanOf(slot.cell, 'col');
    return above.filter((slot) => covers(slot) && !slot.isCarried).map(({ cell }) => cell);
  }

  return {
    rowKindOf,
    isCell,
    slotsOf,
    spanOf,
    isMerged,
    headersOf,
    isHeaderRow: (row: Element): boolean =>
      row.parentElement?.localName === 'thead' || row.lastElementChild?.matches('th, [role=columnheader]') === true,
    /** Call this before each reading, since the page may have changed. */
    forget(): void {
      [slots, headed, merged] = [new WeakMap(), new WeakMap(), new WeakMap()];
    },
  };
}
