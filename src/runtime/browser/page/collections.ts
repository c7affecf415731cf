import type { Collection } from './collection-parts.ts';
import type { Grids } from './grids.ts';
import type { CollectionKey } from './reading.ts';
import type { RowStatus } from './row-status.ts';
import type { Tables } from './tables.ts';
import type { Tree } from './tree.ts';

export type Collections = ReturnType<typeof createCollections>;

/** Finds the tables, lists and sets of cards in a document. */
export function createCollections(tree: Tree, grids: Grids, tables: Tables, status: RowStatus) {
  const { TABLES, ROWS, isShown } = tables;
  /** A long item counts no more than this, or the few sections of a page would outweigh its list. */
  const MAX_ITEM_WEIGHT = 150;
  /** A row under headers counts at least this, since it is data however short it is. */
  const MIN_ROW_WEIGHT = 15;
  const MAX_LAYOUT_ITEMS = 8;
  const SAMPLE_ROWS = 20;
  const MAX_TITLE_CHARS = 40;
  /** Words that stand in a column of numbers or dates as its values. */
  const NO_NUMBER = /^(n\/?a|none|free|tb[ad]|unknown|pending|unlimited|never|(just )?now|today|yesterday|sold out)$/i;

  const shapeOf = (element: Element): string => `${element.localName}.${element.classList[0] ?? ''}`;

  function lookOf(cell: Element): string {
    const holder = [...cell.querySelectorAll('*')].findLast(({ textContent }) => textContent.trim() !== '') ?? cell;
    const { fontWeight, fontSize, textTransform } = getComputedStyle(holder);
    return `${fontWeight} ${fontSize} ${textTransform}`;
  }

  /** Whether an unmarked first row is clearly a header: short titles, set in other type or standing over numbers. */
  function headsRows(top: Element, rows: Element[]): boolean {
    const textOf = (cell: Element | undefined): string => cell?.textContent.trim() ?? '';
    const cells = [...top.children];
    const titled = cells.filter((cell) => textOf(cell) !== '');
    const below = (cell: Element): Element[] => rows.flatMap((row) => row.children[cells.indexOf(cell)] ?? []);
    const isTitle = (cell: Element): boolean => {
      const text = textOf(cell);
      const isWords = text.length <= MAX_TITLE_CHARS && /^[^\d]*\p{L}[^\d]*$|^#$|^[QH]\d$/u.test(text.slice(0, 50));
      return isWords && !NO_NUMBER.test(text) && below(cell).every((each) => textOf(each) !== text);
    };
    if (titled.length < 2 || rows[0]?.childElementCount !== cells.length || !titled.every(isTitle)) return false;
    const rectOf = (cell: Element | undefined): DOMRect => cell?.getBoundingClientRect() ?? new DOMRect();
    const isInColumns = titled.every((cell, at) => {
      const [own, under] = [rectOf(cell), rectOf(below(cell)[0])];
      const isAligned = Math.min(Math.abs(own.left - under.left), Math.abs(own.right - under.right)) <= 2;
      return isAligned && under.top >= own.bottom - 1 && (at === 0 || own.left >= rectOf(titled[at - 1]).right - 1);
    });
    if (!isInColumns) return false;
    const overNumbers = titled.filter((cell) => {
      const texts = below(cell).map(textOf).filter(Boolean);
      return texts.length > 0 && texts.every((text) => /\d/.test(text) && !/\p{L}{4}/u.test(text));
    });
    const isSetApart = titled.every((cell) => below(cell).every((each) => lookOf(each) !== lookOf(cell)));
    // An unread message is set apart too, but it has the links and fields that the other rows have.
    const isLikeData = (selector: string): boolean =>
      [top, rows[0]].every((row) => row?.matches(`${selector}, :has(${selector})`));
    if (isLikeData('a[href]') || isLikeData('time')) return false;
    return isSetApart || overNumbers.length * rows.length >= 2;
  }

  function listAt(box: Element): Collection | undefined {
    if (box.childElementCount < 1 || box.matches(`${ROWS}, thead, tbody, tfoot, select, svg *, svg, head, html`))
      return undefined;
    const byShape = Map.groupBy(
      tree.childrenOf(box).filter((child) => child instanceof Element),
      shapeOf,
    );
    const [alike = []] = [...byShape.values()].sort((one, other) => other.length - one.length);
    const isMarked = box.matches('ul, ol, [role=list], [role=listbox], [role=feed]');
    const items = (isMarked ? [...box.children] : alike).filter(
      (item) => item.textContent.trim() !== '' && isShown(item) && !item.matches(`script, style, ${ROWS}`),
    );
    const [first] = items;
    if (!first || (items.length < 2 && !isMarked)) return undefined;
    const notice = status.saysLoading(items.at(-1)) ? items.pop() : undefined;
    const { display } = getComputedStyle(first);
    const hasOwnHeader = /flex|grid/.test(display) && headsRows(first, items.slice(1, SAMPLE_ROWS + 1));
    const isStyled = hasOwnHeader || grids.rowKindOf(first, display, first.getBoundingClientRect()) === 'styled';
    const kind = `${shapeOf(box)} ${isMarked ? '' : shapeOf(first)}`;
    if (!isStyled) return { box, items, notice, kind };
    const header = [first.previousElementSibling, box.previousElementSibling].find(
      (each) => each?.childElementCount === first.childElementCount,
    );
    const found = header ?? (hasOwnHeader || /head/i.test(first.className) ? items.shift() : undefined);
    return {
      box,
      items,
      headers: found ? [found] : tables.borrowHeaders(box, first.childElementCount),
      notice,
      isStyled,
      kind,
    };
  }

  function collectionAt(box: Element): Collection | undefined {
    return box.matches(TABLES) ? tables.tableAt(box) : (tables.flatGridAt(box) ?? listAt(box));
  }

  function findAll(): Collection[] {
    grids.forget();
    const found = [...tree.everyElement()].flatMap((box) => collectionAt(box) ?? []);
    return found.filter(({ box, items }) => items.length > 0 || isShown(box));
  }

  /** The cells of a row, and the lines of a card, are alike too. What a person calls a list has items with parts, or is marked as one. */
  function isPlausible({ box, items, headers }: Collection): boolean {
    if (headers) return headers.length > 0 || !items.some((row) => row.querySelector(TABLES));
    const rect = box.getBoundingClientRect();
    if (grids.rowKindOf(box, getComputedStyle(box).display, rect) || box.closest('[role=row]')) return false;
    const partsOf = (item: Element | undefined): string => [...(item?.children ?? [])].slice(0, 1).map(shapeOf).join();
    return (
      box.matches('ul, ol, [role]') ||
      items.length > 4 ||
      (partsOf(items[0]) !== '' && partsOf(items[0]) === partsOf(items[1]))
    );
  }

  /** The bars above and below a table are often made like the box that holds it, and so look like a list. */
  function wrapsTable({ items }: Collection): boolean {
    const holdsTable = (item: Element): boolean => item.querySelector('th, [role=columnheader]') !== null;
    return items.length <= MAX_LAYOUT_ITEMS && items.filter(holdsTable).length === 1;
  }

  function weightOf(collection: Collection): number {
    const { box, items, headers, rowCells } = collection;
    const textOf = (item: Element): string =>
      rowCells
        ?.get(item)
        ?.map(({ cell }) => cell.textContent)
        .join('') ?? item.textContent;
    const least = headers?.length ? MIN_ROW_WEIGHT : 0;
    const weight = items.reduce(
      (sum, item) => sum + Math.max(least, Math.min(textOf(item).replace(/\s+/g, '').length, MAX_ITEM_WEIGHT)),
      0,
    );
    if (box.closest('nav, aside, footer, [role=navigation], [role=menu]')) return weight / 20;
    if (headers?.length) return weight * 3;
    return !box.matches(TABLES) && wrapsTable(collection) ? weight / 20 : weight;
  }

  function heaviest(collections: Collection[]): Collection | undefined {
    const weights = collections.map(weightOf);
    return collections[weights.indexOf(Math.max(...weights))];
  }

  /** Returns the collection that holds an element, or else the one that it holds or heads. With none, the largest. */
  function findAt(element: Element | undefined): Collection | undefined {
    const all = findAll().filter(isPlausible);
    if (!element) return heaviest(all);
    const inside = heaviest(all.filter(({ box }) => tree.contains(element, box)));
    const around = all.filter(({ box, headers = [] }) =>
      [box, ...headers].some((each) => tree.contains(each, element)),
    );
    const follows = ({ box }: Collection): boolean =>
      (element.compareDocumentPosition(box) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
    const headed = around.filter(({ headers }) => headers);
    // A table of headers alone stands for the rows that it heads.
    const headedRows = headed.find(
      ({ items, headers }) => items.length > 0 && headers?.some((row) => row.contains(element)),
    );
    const innermost = headedRows ?? headed.at(-1) ?? around.at(-1);
    const next = all.find((each) => follows(each) && each.items.length > 0 && !tree.contains(each.box, element));
    // A heading inside one card does not head the next list, but one at the top of a section does.
    const heads =
      element.matches('h1, h2, h3, h4, h5, h6, [role=heading], legend') &&
      next &&
      (!innermost ||
        innermost.items.some(
          (item) => item.contains(element) && item.contains(next.box) && weightOf(next) > MAX_ITEM_WEIGHT,
        ));
    return inside ?? (heads ? next : (innermost ?? next));
  }

  /** Finds a collection again after its page was drawn anew. `place` is its number among those of its kind. */
  function findAgain({ kind, place, isWide }: CollectionKey, box: Element | undefined): Collection | undefined {
    grids.forget();
    const kept = box && collectionAt(box);
    if (kept && (isWide || kept.kind === kind)) return kept;
    const alike = findAll().filter((each) => each.kind === kind);
    // A last page may hold a single card, which nothing else would take for a list.
    const single = (): Collection | undefined => {
      const only = [...tree.everyElement()].filter(
        (each) => each.parentElement && `${shapeOf(each.parentElement)} ${shapeOf(each)}` === kind && isShown(each),
      );
      const [item] = only;
      return only.length === 1 && item?.parentElement ? { box: item.parentElement, items: only, kind } : undefined;
    };
    return alike[place] ?? (alike.length === 0 ? single() : undefined);
  }

  return {
    findAt,
    findAgain,
    weightOf,
    placeOf: ({ box, kind }: Collection): number =>
      findAll()
        .filter((each) => each.kind === kind)
        .findIndex((each) => each.box === box),
  };
}
