import type { Collection, PlacedCell } from './collection-parts.ts';
import type { Grids } from './grids.ts';
import type { RowStatus } from './row-status.ts';

export type Tables = ReturnType<typeof createTables>;

/** Sorts the rows of a table into its headers, its data, the headings of its groups and its footers. */
export function createTables(grids: Grids, status: RowStatus) {
  const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
  const ROWS = 'tr, [role=row]';
  const MAX_WRAPPERS = 5;
  const MAX_FLAT_PX = 2;
  const SAMPLE_ROWS = 5;

  const isShown = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === 'contents';
  const isHeader = (row: Element): boolean =>
    grids.isHeaderRow(row) ||
    (row.querySelector('[role=columnheader]') !== null && !row.querySelector('[role=gridcell], [role=cell]'));
  const lettersOf = ({ textContent }: Element): string => textContent.replace(/\P{L}/gu, '');
  const isIn = (row: Element, section: string): boolean => row.parentElement?.localName === section;

  /** A table that scrolls under its header keeps a flat copy of it, only to give the columns their widths. */
  function isSizer(row: Element): boolean {
    if (!isHeader(row) && row.ariaHidden !== 'true') return false;
    const heightOf = (each: Element): number => each.getBoundingClientRect().height;
    return [row, ...row.children].every((each) => heightOf(each) <= MAX_FLAT_PX);
  }

  function rowsOf(box: Element): Element[] {
    return [...box.querySelectorAll(ROWS)].filter(
      (row) => row.parentElement?.closest(TABLES) === box && isShown(row) && !isSizer(row),
    );
  }

  function widthOf(rows: Element[]): number {
    const slots = rows.slice(0, SAMPLE_ROWS).flatMap((row) => grids.slotsOf(row).at(-1) ?? []);
    return Math.max(0, ...slots.map(({ cell, column }) => column + grids.spanOf(cell, 'col')));
  }

  /** Finds the table of headers alone that stands above a scrolling one. It may have one cell more, over the scroll bar. */
  function borrowHeaders(box: Element, width: number): Element[] {
    for (const wrapper of status.boxesAround(box).slice(0, MAX_WRAPPERS)) {
      const rows = [...(wrapper.previousElementSibling?.querySelectorAll(ROWS) ?? [])];
      if (rows.length === 0) continue;
      const headers = rows.every(isHeader) ? rows.filter(isShown) : [];
      return width === 0 || [0, 1].includes(widthOf(headers) - width) ? headers : [];
    }
    return [];
  }

  /** A grid may hide its own header, and draw a copy in a table that floats over the rows. */
  function findCopiedHeaders(box: Element): Element[] {
    const hidden = [...box.querySelectorAll(':scope > thead > tr')].filter((row) => !isShown(row));
    if (hidden.length === 0) return [];
    for (const wrapper of status.boxesAround(box).slice(1, MAX_WRAPPERS + 2)) {
      const others = [...wrapper.querySelectorAll('thead > tr')].filter((row) => isShown(row) && !isSizer(row));
      const copies = hidden.flatMap(({ textContent }) => others.find((row) => row.textContent === textContent) ?? []);
      if (copies.length > 0) return copies;
    }
    return [];
  }

  function tableAt(box: Element): Collection {
    const all = rowsOf(box);
    const rows = all.filter((row) => !isIn(row, 'tfoot'));
    const width = widthOf(rows);
    const isBand = (row: Element): boolean => {
      const [slot, other] = row.childElementCount === 1 && width > 1 ? grids.slotsOf(row) : [];
      return slot !== undefined && !other && (slot.cell.localName === 'th' || grids.spanOf(slot.cell, 'col') > 1);
    };
    const firstData = rows.findIndex((row) => !isHeader(row));
    const leading = firstData < 0 ? rows : rows.slice(0, firstData);
    const own = leading.slice(0, leading.findLastIndex((row) => isIn(row, 'thead') || !isBand(row)) + 1);
    const near = own.length > 0 ? own : findCopiedHeaders(box);
    const headers = near.length > 0 ? near : borrowHeaders(box, width);
    const titles = headers.map(lettersOf);
    const repeatsHeader = (row: Element): boolean => titles.includes(lettersOf(row));
    const items = rows.slice(own.length).filter((row) => !isHeader(row) || !(repeatsHeader(row) || isIn(row, 'thead')));
    const last = items.at(-1);
    // One cell across an otherwise empty table, such as "No orders", speaks of the rows and is not one.
    const isNotice = last && ((items.length === 1 && isBand(last)) || status.saysLoading(last));
    const notice = isNotice ? items.pop() : undefined;
    const [first] = items;
    // Other cells that span the table hold the details of the row above, and stay rows.
    const startsGroup = (row: Element): boolean =>
      isHeader(row) || /group/i.test(row.className) || (first !== undefined && isBand(first) && isLike(row, first));
    return {
      box,
      items,
      headers,
      notice,
      headings: new Set(items.filter((row) => isBand(row) && startsGroup(row))),
      footers: all.filter((row) => isIn(row, 'tfoot') && !repeatsHeader(row)),
      kind: `table ${box.getAttribute('aria-colcount') ?? (titles.join() || width)}`,
    };
  }

  function isLike(one: Element, other: Element): boolean {
    return one.className === other.className && one.firstElementChild?.localName === other.firstElementChild?.localName;
  }

  /** Places the children of a CSS grid as the browser does when it fills row after row. */
  function placeCells(cells: Element[], width: number): PlacedCell[][] {
    const rows: PlacedCell[][] = [];
    let free = width;
    for (const cell of cells) {
      const { gridColumnStart, gridColumnEnd } = getComputedStyle(cell);
      const [start, end] = [gridColumnStart, gridColumnEnd].map(Number).map((at) => (at < 0 ? width + 1 + at : at - 1));
      const span = Number(/span (\d+)/.exec(gridColumnStart + gridColumnEnd)?.[1]) || Number(end) - Number(start) || 1;
      const given = Number.isNaN(start) ? undefined : start;
      const wraps = given === undefined ? free + span > width : given < free;
      const column = given ?? (wraps ? 0 : free);
      if (wraps || rows.length === 0) rows.push([]);
      rows.at(-1)?.push({ cell, column, span });
      free = column + span;
    }
    return rows;
  }

  /** Reads a CSS grid whose children are cells. Cards and tiles fill grids too, but their columns are all alike. */
  function flatGridAt(box: Element): Collection | undefined {
    if (box.childElementCount < 4) return undefined;
    const { display, gridTemplateColumns, gridAutoFlow } = getComputedStyle(box);
    const width = display.endsWith('grid') ? (gridTemplateColumns.match(/\dpx/g)?.length ?? 0) : 0;
    if (width < 2 || gridAutoFlow !== 'row') return undefined;
    const cells = [...box.children].filter((cell) => getComputedStyle(cell).display !== 'none');
    const hasParts = (cell: Element): boolean =>
      [cell, ...cell.querySelectorAll('*')].some(
        ({ children }) => [...children].filter(({ textContent }) => textContent.trim() !== '').length > 1,
      );
    if (cells.filter(hasParts).length * 2 > cells.length) return undefined;
    const [top = [], ...rest] = placeCells(cells, width);
    const [second] = rest;
    if (!second || top.length < 2) return undefined;
    const lookOf = ({ cell }: PlacedCell): string => {
      const { fontWeight, backgroundColor } = getComputedStyle(cell);
      return `${cell.localName} ${cell.className} ${fontWeight} ${backgroundColor} ${cell.firstElementChild?.localName}`;
    };
    const columns = [...Map.groupBy(rest.flat(), ({ column }) => column).values()];
    const holdsNumbers = (column: PlacedCell[]): boolean =>
      column.every(({ cell }) => !/\p{L}{4}/u.test(cell.textContent) && /\d|^\P{L}*$/u.test(cell.textContent)) &&
      column.some(({ cell }) => /\d/.test(cell.textContent));
    const looksBelow = new Set(rest.slice(0, SAMPLE_ROWS).flat().map(lookOf));
    const hasHeader =
      top.every((each) => !looksBelow.has(lookOf(each))) ||
      (columns.some(holdsNumbers) && top.every(({ cell }) => /^\D+$/.test(cell.textContent)));
    const makes = columns.map((column) => `${holdsNumbers(column)} ${[...new Set(column.map(lookOf))].sort()}`);
    const isRegular = rest.every((row) => row.length === top.length);
    const hasGaps = cells.some((cell) => !cell.hasChildNodes());
    if (!hasHeader && !(isRegular && (hasGaps || new Set(makes).size > 1))) return undefined;
    const rowCells = new Map([top, ...rest].flatMap((row) => (row[0] ? [[row[0].cell, row] as const] : [])));
    const items = [...rowCells.keys()];
    return {
      box,
      headers: items.splice(0, Number(hasHeader)),
      items,
      rowCells,
      kind: `grid ${box.classList[0]} ${width}`,
    };
  }

  return { TABLES, ROWS, isShown, tableAt, flatGridAt, borrowHeaders };
}
