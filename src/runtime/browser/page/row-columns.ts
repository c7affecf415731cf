import type { PlacedCell } from './collection-parts.ts';
import type { DrawnColumns } from './reading.ts';
import type { RowStatus } from './row-status.ts';

export type RowColumns = ReturnType<typeof createRowColumns>;

/** Measures and scrolls the columns of a table, given the cells of some of its rows. */
export function createRowColumns(status: RowStatus) {
  /** Less than this is a border or a scroll bar, and no column. */
  const SLACK_PX = 24;
  const PINNED_PLACE = 1e9;

  /** A grid may draw its pinned columns in rows of their own, which do not scroll. */
  const widestOf = (rows: PlacedCell[][]): PlacedCell[] =>
    rows.reduce((widest, row) => (row.length > widest.length ? row : widest), []);
  const boxesAround = (cells: PlacedCell[]): Element[] => {
    const middle = cells[Math.floor(cells.length / 2)]?.cell.parentElement;
    return middle ? status.boxesAround(middle) : [];
  };
  const scrolls = (box: Element): boolean => /auto|scroll/.test(getComputedStyle(box).overflowX);

  /** A box that draws its own scroll bars hides its overflow. */
  function scrollerOf(cells: PlacedCell[]): Element | undefined {
    const wide = boxesAround(cells).filter((box) => box.scrollWidth > box.clientWidth + 1);
    const clips = (box: Element): boolean => getComputedStyle(box).overflowX === 'hidden';
    return wide.find(scrolls) ?? wide.find((box) => clips(box) || box === document.scrollingElement);
  }

  /** Returns how far a box is scrolled from where its lines start, which is on the right in some scripts. */
  const offsetOf = (box: Element): number => Math.abs(box.scrollLeft);
  const isReversed = (box: Element): boolean => getComputedStyle(box).direction === 'rtl';

  function measure(box: Element, rows: PlacedCell[][], headers: PlacedCell[][]): DrawnColumns | undefined {
    const cells = widestOf(rows);
    if (cells.length === 0) return undefined;
    const scroller = scrollerOf(cells);
    const view = scroller ?? box;
    const viewLeft = view === document.scrollingElement ? 0 : view.getBoundingClientRect().left + view.clientLeft;
    const hasContent = ({ cell }: PlacedCell): boolean => cell.childElementCount > 0 || cell.textContent.trim() !== '';
    const filled = new Set([...rows, ...headers].flatMap((row) => row.filter(hasContent).map(({ column }) => column)));
    const narrowest = rows.flat().sort((one, other) => other.span - one.span);
    const drawn = [...new Map(narrowest.map(({ column, cell }) => [column, cell]))].map(([column, cell]) => {
      const { left, right, width } = cell.getBoundingClientRect();
      const start = isReversed(view) ? viewLeft + view.clientWidth - right : left - viewLeft;
      const sticks = (each: Element | null): boolean => each !== null && getComputedStyle(each).position === 'sticky';
      // A row's header is drawn before whichever columns are in view.
      const isPinned = sticks(cell) || sticks(cell.parentElement) || cell.matches('th:first-child, [role=rowheader]');
      return { column, start, width, isPinned, isBlank: !filled.has(column) };
    });
    const moving = drawn.filter(({ isPinned }) => !isPinned);
    const worded = moving.filter(({ isBlank }) => !isBlank);
    const widest = Math.max(0, ...worded.map(({ width }) => width)) || Number.POSITIVE_INFINITY;
    // One blank cell may hold the place of all the columns that are not drawn.
    const real = moving.filter(({ isBlank, width }) => !isBlank || (width > 0 && width <= widest));
    const leads = ({ column }: { column: number }): boolean => moving.every((each) => each.column > column);
    const pinned = drawn.filter(({ isPinned }) => isPinned);
    const widthOf = (some: typeof drawn): number => some.reduce((sum, { width }) => sum + width, 0);
    const leavesRoom = (some: typeof drawn, from: number, to: number): boolean =>
      Math.min(...some.map(({ start }) => start)) > from + widthOf(pinned.filter(leads)) + SLACK_PX ||
      Math.max(...some.map(({ start, width }) => start + width)) <
        to - widthOf(pinned.filter((each) => !leads(each))) - SLACK_PX;
    const offset = offsetOf(view);
    const placeOf = (each: (typeof drawn)[number]): number => {
      if (!each.isPinned) return each.start + offset;
      return leads(each) ? 10 * each.column - PINNED_PLACE : PINNED_PLACE + 10 * pinned.indexOf(each);
    };
    // In a box that holds other things too, the room beside the rows may be theirs.
    const isOwn = view !== document.scrollingElement && view.textContent.trim().length <= box.textContent.length;
    return {
      places: Object.fromEntries(
        [...pinned, ...real].map((each) => [
          each.column,
          { place: placeOf(each), isPinned: each.isPinned, isBlank: each.isBlank },
        ]),
      ),
      hasRoom: scroller !== undefined && leavesRoom(worded, -offset, view.scrollWidth - offset),
      hasGap: scroller !== undefined && isOwn && leavesRoom(real, 0, view.clientWidth),
      isNumbered: box.hasAttribute('aria-colcount') && cells.every(({ cell }) => cell.hasAttribute('aria-colindex')),
      canScroll: scroller !== undefined || boxesAround(cells).some((each) => box.contains(each) && scrolls(each)),
    };
  }

  /** Returns whether anything moved. A step to the `right` keeps some columns in view, by which rows are matched. */
  function scroll(rows: PlacedCell[][], way: 'left' | 'right'): boolean {
    const scroller = scrollerOf(widestOf(rows));
    if (!scroller) return false;
    const before = offsetOf(scroller);
    const to = way === 'left' ? 0 : before + scroller.clientWidth * 0.7;
    scroller.scrollTo({ left: isReversed(scroller) ? -to : to, behavior: 'instant' });
    return offsetOf(scroller) !== before;
  }

  return { measure, scroll };
}
