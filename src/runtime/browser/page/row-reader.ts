import type { Collection, PlacedCell } from './collection-parts.ts';
import type { Collections } from './collections.ts';
import type { Context, Contexts } from './context.ts';
import type { Fields } from './fields.ts';
import type { Grids } from './grids.ts';
import type { Growth } from './growth.ts';
import type { LineWriter } from './line-writer.ts';
import type { Looks } from './looks.ts';
import type { Names } from './names.ts';
import type { AroundRows, CollectionKey, DrawnRow, DrawnRows } from './reading.ts';
import type { RowColumns } from './row-columns.ts';
import type { RowStatus } from './row-status.ts';
import type { Tree } from './tree.ts';

interface RowReaderParts {
  tree: Tree;
  looks: Looks;
  names: Names;
  fields: Fields;
  grids: Grids;
  contexts: Contexts;
  collections: Collections;
  status: RowStatus;
  growth: Growth;
  columns: RowColumns;
  writer: LineWriter;
}

/** Reads the rows of a collection that are drawn now, and scrolls to those that are not. */
export function createRowReader(parts: RowReaderParts) {
  const { tree, looks, names, fields, grids, contexts, collections, status, growth, columns, writer } = parts;
  const MAX_DEPTH = 100;
  const INDEX_ATTRIBUTES = ['aria-rowindex', 'aria-posinset'];
  const SAMPLE_ROWS = 30;
  const MAX_WRAPPERS = 7;
  let current: Collection | undefined;

  /** Returns the context inside an element, or undefined if nothing in it can be seen. */
  function enter(element: Element, style: CSSStyleDeclaration, outer: Context): Context | undefined {
    if (style.display === 'none' || outer.depth > MAX_DEPTH) return undefined;
    if (names.isUnread(element) && !element.matches('select, textarea')) return undefined;
    const context = contexts.contextIn(element, style, element.getBoundingClientRect(), outer);
    return context.shutIn || context.mark === 'unseen' ? undefined : context;
  }

  function fieldTextOf(field: Element): string | undefined {
    if (field.matches('[type=checkbox], [type=radio]')) return (field as HTMLInputElement).checked ? 'checked' : '';
    return field.matches('input, select, textarea') ? (fields.shownValueOf(field) ?? '') : undefined;
  }

  /** A table that stacks on a narrow screen draws each cell's header before it, from an attribute. That is no value. */
  function writeGenerated(
    element: Element,
    side: '::before' | '::after',
    style: CSSStyleDeclaration,
    context: Context,
  ): void {
    const text =
      element.firstElementChild || style.visibility !== 'visible' ? '' : looks.generatedTextOf(element, side);
    const isLabel = ({ name, value }: Attr): boolean =>
      /^data-(label|title|th|col|head)/.test(name) && value !== '' && text.startsWith(value);
    if (text !== '' && ![...element.attributes].some(isLabel)) writer.addText(text, style, context);
  }

  function write(element: Element, outer: Context): void {
    const style = getComputedStyle(element);
    const context = enter(element, style, outer);
    if (!context) return;
    const isBlock = !/^(inline|contents|ruby|math|table-cell)/.test(style.display);
    if (isBlock || element.localName === 'br') writer.breakLine(outer, !isBlock);
    else if (style.display === 'inline') writer.passEdge(style, 'Left');
    else writer.addSpace();
    context.breaks = style.display.endsWith('flex') && style.flexDirection === 'row' ? 'space' : 'cell';
    const value = fieldTextOf(element);
    if (value) writer.add(value, context);
    if (value === undefined) writeGenerated(element, '::before', style, context);
    for (const child of value === undefined ? tree.childrenOf(element) : []) {
      if (child instanceof Element) write(child, context);
      else if (child instanceof Text && style.visibility === 'visible') writer.addText(child.data, style, context);
    }
    if (value === undefined) writeGenerated(element, '::after', style, context);
    if (isBlock) writer.breakLine(outer);
    else if (style.display === 'inline') writer.passEdge(style, 'Right');
  }

  function textOf(element: Element, top: Context): string {
    write(element, { ...top, breaks: 'cell' });
    return writer
      .take()
      .flatMap(({ parts }) => parts)
      .join('');
  }

  /** Returns what the icons in an element stand for. Buttons are left out, since they offer something and state nothing. */
  function iconsIn(element: Element, outer: Context): string[] {
    const style = getComputedStyle(element);
    const context = enter(element, style, outer);
    if (!context || style.visibility !== 'visible') return [];
    if (element.ariaChecked) return [{ true: 'checked', mixed: 'mixed' }[element.ariaChecked] ?? ''];
    if (element.matches('button, [role=button], input, select, textarea, label')) return [];
    const inner = tree
      .childrenOf(element)
      .flatMap((child) => (child instanceof Element ? iconsIn(child, context) : []));
    if (inner.length > 0 || element.querySelector('input, button')) return inner;
    // A grid may label each cell with its place, and that is no value.
    const name = grids.isCell(element, style.display) ? '' : names.nameOf(element, 'img');
    return name ? [name] : [];
  }

  /** Icons count only in a cell with no words. Beside words they mostly repeat them, as a portrait does. */
  function meaningOf(cell: Element, top: Context): string {
    return textOf(cell, top) || iconsIn(cell, top).filter(Boolean).join(' ');
  }

  function cellsOf(row: Element, { isStyled, rowCells }: Collection): PlacedCell[] {
    if (rowCells) return rowCells.get(row) ?? [];
    if (isStyled) return [...row.children].map((cell, column) => ({ cell, column, span: 1 }));
    return grids.slotsOf(row).map(({ cell, column }) => {
      const given = Number(cell.getAttribute('aria-colindex'));
      return { cell, column: given > 0 ? given - 1 : column, span: grids.spanOf(cell, 'col') };
    });
  }

  /** Keys each part of a card by its place in the markup, so that a card which lacks a part keeps the others' columns. */
  function addParts(element: Element, path: string, outer: Context, cells: DrawnRow['cells']): void {
    const context = enter(element, getComputedStyle(element), outer);
    if (!context || element.matches('button, dt')) return;
    const isIcon = element.matches('[role=img], [aria-checked], svg, i') && element.textContent.trim() === '';
    if (
      isIcon ||
      tree.childrenOf(element).length === 0 ||
      names.hasOwnText(element) ||
      element.matches('input, select, textarea')
    ) {
      const text = isIcon ? meaningOf(element, outer) : textOf(element, outer);
      if (text !== '') cells[path] = text;
      return;
    }
    const counts = new Map<string, number>();
    for (const child of tree.childrenOf(element).filter((each) => each instanceof Element)) {
      const term =
        child.previousElementSibling?.localName === 'dt' ? names.textOf(child.previousElementSibling) : undefined;
      const shape = `${child.localName}.${child.classList[0] ?? ''}`;
      counts.set(shape, (counts.get(shape) ?? 0) + 1);
      addParts(
        child,
        term ? `=${term}` : path.startsWith('=') ? `${path} ` : `${path}>${shape}${counts.get(shape)}`,
        context,
        cells,
      );
    }
  }

  /** A grid may hide a row's header, and draw a copy that floats over it. One that only numbers the row is no data. */
  function shownCopyOf(cell: Element, { box }: Collection): Element {
    const isShown = (each: Element): boolean => each.checkVisibility({ visibilityProperty: true });
    if (cell.localName !== 'th' || isShown(cell) || /^[\d\s]*$/.test(cell.textContent)) return cell;
    const wrapper = status.boxesAround(box).slice(0, MAX_WRAPPERS).at(-1);
    const headers = [...(wrapper?.querySelectorAll('tbody th') ?? [])];
    return headers.find((each) => each.textContent === cell.textContent && isShown(each)) ?? cell;
  }

  function readRow(item: Element, collection: Collection, top: Context, scrolled: number): DrawnRow {
    const index = Number(INDEX_ATTRIBUTES.map((name) => item.getAttribute(name)).find(Boolean));
    const row: DrawnRow = {
      cells: {},
      top: Math.round(item.getBoundingClientRect().top + scrolled),
      ...(index > 0 && { index }),
    };
    if (collection.headings?.has(item)) return { ...row, cells: { 0: names.tidy(textOf(item, top)) }, isHeading: true };
    if (collection.headers) {
      for (const { cell, column } of cellsOf(item, collection))
        row.cells[column] = meaningOf(shownCopyOf(cell, collection), top);
      return row;
    }
    addParts(item, 'part', top, row.cells);
    const link = item.matches('a[href]') ? item : item.querySelector('a[href]:not([href^="#"], [href^="javascript:"])');
    if (link instanceof HTMLAnchorElement) row.cells['=Link'] = link.href.replace(/^(https?:\/\/)[^/]*@/, '$1');
    return row;
  }

  function sampleOf(collection: Collection, rows = collection.items): PlacedCell[][] {
    return rows.slice(0, SAMPLE_ROWS).map((row) => cellsOf(row, collection));
  }

  function readRows(key: CollectionKey, maxRows: number): DrawnRows | undefined {
    const collection = collections.findAgain(key, key.id === undefined ? undefined : tree.byId(key.id));
    current = collection;
    if (!collection) return undefined;
    const { box, items, headers = [], footers = [] } = collection;
    const top = contexts.start();
    const titles: Record<string, string[]> = {};
    for (const { cell, column, span } of headers.flatMap((row) => cellsOf(row, collection))) {
      const title = names.tidy(textOf(cell, top));
      for (let each = column; each < column + span; each++)
        titles[each] = [...new Set([...(titles[each] ?? []), title])];
    }
    const scrolled = status.boxesAround(items[0] ?? box).reduce((sum, { scrollTop }) => sum + scrollTop, 0);
    const rows = items.slice(0, maxRows).map((item) => readRow(item, collection, top, scrolled));
    return {
      id: tree.idOf(box),
      titles: Object.fromEntries(Object.entries(titles).map(([key, words]) => [key, names.tidy(words.join(' '))])),
      // A long list reuses its elements, whose order in the markup then says nothing.
      rows: rows.sort((one, other) => one.top - other.top),
      columnCount: Number(box.getAttribute('aria-colcount')),
      columns: collection.headers && columns.measure(box, sampleOf(collection), sampleOf(collection, headers)),
      leastRows: status.leastRowsOf(collection),
      drawnCount: items.length,
      firstId: items[0] && tree.idOf(items[0]),
      footers: footers.map((row) => cellsOf(row, collection).map(({ cell }) => names.tidy(textOf(cell, top)))),
      isLoading: status.isLoading(collection),
    };
  }

  function scrollToTop(): boolean {
    const movable = status
      .boxesAround(current?.items[0] ?? document.documentElement)
      .filter((each) => each === document.scrollingElement || /auto|scroll/.test(getComputedStyle(each).overflow));
    return (
      movable.filter((each) => {
        const before = each.scrollTop;
        each.scrollTo({ top: 0, behavior: 'instant' });
        return each.scrollTop !== before;
      }).length > 0
    );
  }

  /** Returns whether anything moved. `down` puts the last drawn row at the top, so the next reading overlaps this one. */
  function scrollRows(way: 'start' | 'down' | 'left' | 'right'): boolean {
    if (way === 'start') return scrollToTop();
    if (way !== 'down') return current?.headers !== undefined && columns.scroll(sampleOf(current), way);
    const tops = current?.items.map((item) => item.getBoundingClientRect().top) ?? [];
    const lowest = tops.reduce((most, top) => Math.max(most, top), Number.NEGATIVE_INFINITY);
    const last = current?.items[tops.indexOf(lowest)];
    last?.scrollIntoView({ block: 'start', inline: 'nearest', behavior: 'instant' });
    return last !== undefined && last.getBoundingClientRect().top !== lowest;
  }

  return {
    readRows,
    scrollRows,
    /** Reads around the collection that `readRows` last found. */
    readAroundRows: (): AroundRows => status.readAround(current),
    findPagerControls: (step: 1 | -1): number[] =>
      current ? status.findPagerControls(current, step).map(tree.idOf) : [],
    findControlsUnder: (): number[] => (current ? status.findControlsUnder(current).map(tree.idOf) : []),
    rowsQuietFor: (): number =>
      growth.quietFor([current?.box, current?.items.at(-1)?.parentNode].flatMap((each) => each ?? [])),
    /** Picks the collection at an element, or the largest. `weight` compares the choices of several frames. */
    chooseRows(id: number | null): (CollectionKey & { weight: number }) | undefined {
      const found = collections.findAt(id === null ? undefined : tree.byId(id));
      return (
        found && {
          kind: found.kind,
          place: collections.placeOf(found),
          id: tree.idOf(found.box),
          weight: collections.weightOf(found),
        }
      );
    },
  };
}
