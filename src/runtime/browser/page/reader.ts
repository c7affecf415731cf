import type { Clickables } from './clickables.ts';
import type { Context, Contexts } from './context.ts';
import type { Grids } from './grids.ts';
import type { HoverRules } from './hover-rules.ts';
import type { Layers, PlacedLine } from './layers.ts';
import type { LineWriter } from './line-writer.ts';
import type { ListMarkers } from './list-markers.ts';
import type { Listing, Visit } from './listing.ts';
import type { Looks } from './looks.ts';
import type { Names } from './names.ts';
import type { PageLine, Reading } from './reading.ts';
import type { RecordWriter } from './records.ts';
import type { States } from './states.ts';
import type { Tree } from './tree.ts';

interface ReaderParts {
  tree: Tree;
  names: Names;
  looks: Looks;
  grids: Grids;
  markers: ListMarkers;
  hoverRules: HoverRules;
  clickables: Clickables;
  states: States;
  contexts: Contexts;
  listing: Listing;
  layers: Layers;
  writer: LineWriter;
  records: RecordWriter;
}

/** The row whose cells are being read. `column` is that of the last cell written, or -1. */
interface OpenRow {
  element: Element;
  kind: 'marked' | 'styled';
  column: number;
  isNested: boolean;
}

/** Reads a document into lines of text and elements, in one pass whose cost is linear in its size. */
export function createReader(parts: ReaderParts) {
  const { tree, names, looks, grids, markers, hoverRules, clickables, contexts, listing, writer, records } = parts;
  const MAX_NODES = 400_000;
  const MAX_CHARS = 5_000_000;
  const MAX_DEPTH = 600;
  const MAX_CARRIED_CHARS = 200;
  const FIRST_PART_CHARS = 13_000;
  /** About how much more room a control or a cell takes in an observation than in the reading. */
  const PIECE_CHARS = 3;
  /** These rows are read after the first part seems full. A brief view cuts long cells, so it may need many more. */
  const SPARE_ROWS = 10;
  const LEAST_ROWS_BELOW = 120;
  const NAMING = { attributeFilter: ['aria-label', 'title', 'value', 'href', 'alt'], characterData: true };
  /** The size at which an element was last found to have no closed shadow root. */
  const cleared = new WeakMap<Element, number>();
  const watcher = new MutationObserver(() => {
    hasChanged = true;
    watcher.disconnect();
  });

  let hasChanged = true;
  let lastLines: PageLine[] = [];
  let placed: PlacedLine[] = [];
  let suspects: [Element, number][] = [];
  let row: OpenRow | undefined;
  let rowsBelow = 0;
  let rowsBeyond = 0;
  let skippedRow: { localName: string; parent: Node | null; top: number } | undefined;
  /** The size at which the first part of an observation is surely full. */
  let firstPartEnd = Number.POSITIVE_INFINITY;
  let skim = { isAllowed: false, isUsed: false, isSpoilt: false };
  let nodes = 0;
  let chars = 0;

  function watch(root: Node): void {
    watcher.observe(root, { subtree: true, childList: true, ...NAMING });
  }

  /** Call this after writing anything, with the element that it came from. */
  function placeLine({ element, rect, context }: Visit): void {
    const line = writer.lastLine();
    if (!line || placed.at(-1)?.line === line) return;
    const middle = rect.top + rect.height / 2;
    const isInView = line.region === 'screen' && middle > context.band.top && middle < context.band.bottom;
    placed.push({
      line,
      owner: element,
      isInView: isInView && !context.mark && !context.needsHover && !context.isClipped,
    });
    if (line.region !== 'below') return;
    firstPartEnd = Math.min(firstPartEnd, sizeSoFar() + FIRST_PART_CHARS);
  }

  function sizeSoFar(): number {
    return writer.offset() + writer.pieces() * PIECE_CHARS + writer.controlChars();
  }

  function addText(text: string, visit: Visit): void {
    const remaining = MAX_CHARS - chars;
    chars += text.length;
    // The text is cut at a space, so that half of a secret is not left at the end.
    const kept = text.length > remaining ? text.slice(0, Math.max(0, text.lastIndexOf(' ', remaining))) : text;
    const { element, style, context } = visit;
    const isUnseen = !context.isBeyond && kept.trim() !== '' && (context.isOffSlide || looks.hasNoInk(element, style));
    writer.addText(kept, style, isUnseen ? { ...context, mark: 'unseen' } : context);
    placeLine(visit);
  }

  /** Notes an element that may host a closed shadow root: any on the screen, and elsewhere only a likely one. */
  function noteSuspect({ element, rect, context }: Visit): void {
    if (!tree.canHost(element)) return;
    const root = tree.shadowOf(element);
    if (root) watch(root);
    const isLikely = element.localName.includes('-') || (!element.hasChildNodes() && rect.height > 0);
    const size = isLikely ? rect.width + rect.height * 10_000 : 0;
    if (!root && (isLikely || context.region === 'screen') && cleared.get(element) !== size)
      suspects.push([element, size]);
  }

  function moveToColumn(open: OpenRow, column: number, context: Context): void {
    for (open.column = Math.max(open.column, 0); open.column < column; open.column++) {
      if (open.isNested) writer.add(' | ', context);
      else writer.addCellEdge();
    }
  }

  /** Writes the cells that reach down from earlier rows, up to this one, and moves on to its column. */
  function passCells(open: OpenRow, cell: Element | undefined, context: Context): void {
    const section = tree.parentOf(open.element);
    if (open.kind === 'styled' || !section || !grids.isMerged(section)) {
      if (cell) moveToColumn(open, open.column + 1, context);
      return;
    }
    for (const slot of grids.slotsOf(open.element)) {
      if (slot.column <= open.column || (!slot.isCarried && slot.cell !== cell)) continue;
      moveToColumn(open, slot.column, context);
      if (!slot.isCarried) return;
      const text = names.seenTextOf(slot.cell);
      if (text) writer.add(text.length > MAX_CARRIED_CHARS ? '(as above)' : text, context);
    }
  }

  function readContent(visit: Visit, isVisible: boolean): void {
    const { element, style, rect, context } = visit;
    noteSuspect(visit);
    const isEntered = !isVisible || listing.enter(visit);
    placeLine(visit);
    if (!isEntered) return;
    if (context.namedBy) context.breaks = 'space';
    const showsText = isVisible && !context.namedBy && !context.needsHover;
    const isSkipped = (rect.height < 2 || element.hasAttribute('hidden')) && style.contentVisibility === 'hidden';
    // Generated text is slow to ask for, so off the screen it is read only where it could change a number.
    const isLeaf = showsText && !context.isBeyond && !element.firstElementChild && rect.width > 0;
    const mayGenerate = isLeaf && (context.region === 'screen' || /^\P{L}*$/u.test(element.textContent));
    if (mayGenerate) addText(looks.generatedTextOf(element, '::before'), visit);
    for (const child of isSkipped ? [] : tree.childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visitSafely(child as Element, context);
      else if (child instanceof Text && showsText) addText(child.data, visit);
    }
    if (mayGenerate) addText(looks.generatedTextOf(element, '::after'), visit);
  }

  function readRow(visit: Visit, kind: OpenRow['kind'], isVisible: boolean): void {
    const { element, outer, context } = visit;
    const outerRow = row;
    const open = { element, kind, column: -1, isNested: outer.breaks === 'cell' };
    row = open;
    if (open.isNested) writer.breakLine(outer);
    else writer.startRow(context, grids.isHeaderRow(element) ? 'header' : 'data');
    context.breaks = 'cell';
    try {
      readContent(visit, isVisible);
      passCells(open, undefined, context);
    } finally {
      row = outerRow;
    }
    if (open.isNested) writer.breakLine(outer);
    else writer.endLine();
  }

  function isCellOf(open: OpenRow, { element, style }: Visit, display: string): boolean {
    if (open.kind === 'styled') return element.parentElement === open.element && style.position !== 'absolute';
    return (
      grids.isCell(element, display) && element.closest('tr, [role=row]') === open.element.closest('tr, [role=row]')
    );
  }

  function readBox(visit: Visit, display: string, isVisible: boolean): void {
    const { element, style, rect, outer, context } = visit;
    const isBlock = !/^(inline|contents|ruby|math)/.test(display);
    if (element.localName === 'br') writer.breakLine(outer, true);
    else if (isBlock) writer.breakLine(outer);
    const isWords = isVisible && !outer.namedBy && !context.isBeyond && !context.needsHover;
    if (isWords && (!isBlock || outer.breaks === 'space') && looks.followsTag(element, style)) writer.addSeparator();
    else if (display.startsWith('inline-')) writer.addSpace();
    else if (!isBlock && !context.isBeyond) writer.passEdge(style, 'Left');

    const marker =
      display === 'list-item' && element.localName !== 'summary' ? markers.markerOf(element, style) : undefined;
    if (marker !== undefined) {
      if (context.inList) context.indent += 1;
      context.inList = true;
      if (isWords) writer.setMarker(marker);
    }
    const isSideBySide =
      display.endsWith('flex') && (rect.height < 30 || outer.breaks === 'cell') && style.flexDirection === 'row';
    if (isSideBySide) context.breaks = 'space';
    readContent(visit, isVisible);
    if (marker) writer.setMarker('');

    if (isBlock) writer.breakLine(outer);
    else if (display.startsWith('inline-')) writer.addSpace();
    else if (!context.isBeyond) writer.passEdge(style, 'Right');
  }

  /** Returns the context of an element, or undefined if nothing in it can be seen, not even under the mouse. */
  function contextFor(
    element: Element,
    style: CSSStyleDeclaration,
    rect: DOMRect,
    outer: Context,
  ): Context | undefined {
    const own = style.display === 'none' ? undefined : contexts.contextIn(element, style, rect, outer);
    const isHidden = !own || own.shutIn !== undefined || own.mark === 'unseen' || style.visibility !== 'visible';
    if (!isHidden || outer.needsHover || outer.isBeyond) return own;
    const onHover = contexts.onHover(element, style, outer);
    return onHover && (clickables.holdsControls(element) || clickables.isErrorNote(element)) ? onHover : own;
  }

  /** Whether this is a like row further down, which takes one question to learn. A pinned row is never further down. */
  function followsSkippedRow(element: Element, skipped: NonNullable<typeof skippedRow>): boolean {
    if (element.localName !== skipped.localName || element.parentNode !== skipped.parent) return false;
    return (element as HTMLElement).offsetTop > Math.max(skipped.top, contexts.screen().height);
  }

  function visit(element: Element, outer: Context): void {
    if (++nodes > MAX_NODES || chars > MAX_CHARS) return;
    if (skippedRow && followsSkippedRow(element, skippedRow)) return;
    if (names.isUnread(element) && !element.matches('select, textarea')) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const rect = element.getBoundingClientRect();
    const isItem = display === 'table-row' || display === 'list-item';
    const hasEnoughRows = rowsBeyond > SPARE_ROWS && rowsBelow > LEAST_ROWS_BELOW;
    if (isItem && skim.isAllowed && hasEnoughRows && rect.top > contexts.screen().height) {
      skim.isUsed = true;
      const isPlainRow = element instanceof HTMLElement && element.matches('tr, li');
      if (isPlainRow) skippedRow = { localName: element.localName, parent: element.parentNode, top: element.offsetTop };
      return;
    }
    const context = contextFor(element, style, rect, outer);
    if (!context) return;
    if (context.depth > MAX_DEPTH) {
      writer.add(' (a part of the page is nested too deeply, and was cut) ', context);
      return;
    }
    // Part of a skimmed row floats onto the screen, so the page must be read again in full.
    if (context.isBeyond && context.region === 'screen') skim.isSpoilt = true;
    if (isItem && context.region === 'below') rowsBelow += 1;
    if (isItem && skim.isAllowed && sizeSoFar() > firstPartEnd && context.region === 'below') {
      if (!context.isBeyond) rowsBeyond += 1;
      context.isBeyond = true;
    }
    const isVisible = context.needsHover || (style.visibility === 'visible' && !context.shutIn && !context.isParked);
    const mayBeRow = !outer.namedBy && !context.needsHover && outer.breaks !== 'space';
    const isMenuItem = display === 'table-row' && element.parentElement?.role === 'menu';
    const rowKind = mayBeRow && !isMenuItem ? grids.rowKindOf(element, display, rect) : undefined;
    const current = { element, style, rect, outer, context, isRow: rowKind !== undefined };
    const [start, pieces] = [writer.offset(), writer.pieces()];
    if (rowKind) readRow(current, rowKind, isVisible);
    else if (row && !outer.namedBy && isCellOf(row, current, display)) {
      passCells(row, element, context);
      readContent(current, isVisible);
      return;
    } else readBox(current, display, isVisible);
    records.close(current, start, writer.offset(), writer.pieces() - pieces);
  }

  /** An error in one element must not stop the rest of the page from being read. */
  function visitSafely(element: Element, context: Context): void {
    try {
      visit(element, context);
    } catch {
      writer.add(' (a part of the page could not be read) ', context);
    }
  }

  function read(maySkim: boolean): Reading {
    skim = { isAllowed: maySkim, isUsed: false, isSpoilt: false };
    [rowsBelow, rowsBeyond, nodes, chars, firstPartEnd] = [0, 0, 0, 0, Number.POSITIVE_INFINITY];
    [placed, suspects, row, skippedRow, hasChanged] = [[], [], undefined, undefined, false];
    for (const cache of [grids, markers, hoverRules]) cache.forget();
    names.forgetLabels();
    listing.take();
    watcher.disconnect();
    watch(document);
    if (document.documentElement) visit(document.documentElement, contexts.start());
    const [lines, found, onScreen] = [writer.take(), records.take(), listing.take()];
    if (skim.isSpoilt) return read(false);
    if (contexts.hasLayers()) {
      parts.layers.markBehindModal(placed);
      parts.layers.markCovered(onScreen);
    }
    parts.states.markOddOnesOut(onScreen);
    lastLines = lines;
    return {
      title: document.title,
      origin,
      lines,
      records: found,
      scroll: { top: Math.round(scrollY), height: document.scrollingElement?.scrollHeight ?? 0 },
      suspects: suspects.length,
      isSkimmed: skim.isUsed,
      isCutShort: nodes > MAX_NODES || chars > MAX_CHARS,
    };
  }

  function takeSuspects(limit: number): Element[] {
    const taken = suspects.splice(0, limit);
    for (const [element, size] of taken) cleared.set(element, size);
    return taken.map(([element]) => element);
  }

  return {
    read,
    takeSuspects,
    /** Returns the id of the element at which a line of the last reading begins. */
    startOfLine(index: number): number | undefined {
      const owner = placed.find(({ line }) => line === lastLines[index])?.owner;
      return owner && tree.idOf(owner);
    },
    /** Whether any element, text or name may differ from the last reading. */
    hasChanged(): boolean {
      hasChanged ||= watcher.takeRecords().length > 0;
      return hasChanged;
    },
  };
}
