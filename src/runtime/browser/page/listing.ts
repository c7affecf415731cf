import type { Clickables } from './clickables.ts';
import type { Context, Contexts } from './context.ts';
import type { Elements } from './elements.ts';
import type { Fields } from './fields.ts';
import type { LineWriter } from './line-writer.ts';
import type { Names } from './names.ts';
import type { PageElement } from './reading.ts';
import type { Tree } from './tree.ts';

export type Listing = ReturnType<typeof createListing>;

/** An element as the reader meets it. `context` is what its children will get, and may be changed. */
export interface Visit {
  element: Element;
  style: CSSStyleDeclaration;
  rect: DOMRect;
  outer: Context;
  context: Context;
  isRow: boolean;
}

interface ListingParts {
  tree: Tree;
  names: Names;
  fields: Fields;
  elements: Elements;
  clickables: Clickables;
  contexts: Contexts;
  writer: LineWriter;
}

/** Decides which elements get a ref: one for each thing that a person would call a control. */
export function createListing({ tree, names, fields, elements, clickables, contexts, writer }: ListingParts) {
  const MIN_SCROLLER_PX = 30;
  const MIN_PICTURE_PX = 24;
  const MAX_LIST_BOX_PX = 120;
  const LIST_BOXES = 'div:is([class*=select], [class*=-control])';
  /** These pictures in a list's box take a choice back. */
  const CROSSES = /^(close|clear|remove|delete)/i;
  const ASIDES = '[aria-live], [aria-hidden=true], [class*=hidden]:not(div)';
  const OPAQUE_ROLES = /^(iframe|canvas|video|audio|img|progressbar|document)$/;
  const GROUP_ROLES = /^(dialog|alertdialog|alert|status|listbox|combobox|textbox|searchbox|slider|spinbutton)$/;
  /** Whatever is inside one of these is a part of it, and takes its clicks. */
  const WHOLE_ROLES = /^(button|link|checkbox|radio|switch|menuitem|menuitemcheckbox|menuitemradio)$/;
  const { isDrawn } = contexts;
  let onScreen: [Element, PageElement, DOMRect][] = [];
  let listedField: Element | undefined;
  let focused: Element | null = null;

  function addState(entry: PageElement, state: string): void {
    entry.states = [...(entry.states ?? []), state];
  }

  function list({ rect, style, context }: Visit, element: Element, role: string): PageElement {
    const entry = elements.describe(element, role, rect, style);
    if (fields.inputOf(element) === focused) addState(entry, 'focused');
    if (context.needsHover) addState(entry, 'on hover');
    else if (context.mark) addState(entry, context.mark === 'unseen' ? 'unseen' : 'struck out');
    if (context.isClipped && role !== 'heading') addState(entry, 'clipped');
    else if (context.isOffSlide && context.mark !== 'unseen') addState(entry, 'unseen');
    // Markers on a map are told apart by where they are.
    if (context.inMap && style.position === 'absolute') entry.box = elements.boxOf(rect);
    const isInSight = context.region === 'screen' && !context.needsHover;
    if (!isInSight) delete entry.box;
    if (isInSight && role !== 'heading') onScreen.push([element, entry, rect]);
    writer.add(entry, context);
    return entry;
  }

  /** Whether an element with a role is only a working part of a widget that has its own ref. */
  function isInnerPart({ element, context }: Visit, role: string): boolean {
    if (element.matches('input, select, textarea') && element.ariaHidden === 'true') {
      return (element as HTMLElement).tabIndex < 0 && (!isDrawn(element) || getComputedStyle(element).opacity === '0');
    }
    if (element.matches('input, select') && !isDrawn(element) && names.labelsOf(element).some(isDrawn)) return true;
    const { namedBy } = context;
    if (!namedBy) return false;
    if (role === 'heading' || (role === 'link' && element.matches('[role=tab] > [href^="#"]'))) return true;
    if (namedBy.role === 'combobox') return fields.kindOf(element) === 'other' && role !== 'button';
    return role === namedBy.role && [namedBy.name, ''].includes(names.nameOf(element, role));
  }

  function listPicture(visit: Visit): void {
    const { element, rect, context } = visit;
    for (const area of tree.areasOf(element)) list(visit, area, 'link');
    const isDetail = context.namedBy !== undefined || !names.roleOf(element);
    if (isDetail && (Math.min(rect.width, rect.height) < MIN_PICTURE_PX || context.isBeyond)) return;
    const entry = list(visit, element, 'img');
    if (isDetail) entry.isDetail = true;
  }

  function enterRole(visit: Visit, role: string): boolean {
    const { element, rect, context } = visit;
    if (role === 'iframe' && (rect.width <= 1 || rect.height <= 1)) return false;
    const isField = fields.kindOf(element) !== 'other';
    const isCross = role === 'img' && context.namedBy?.role === 'combobox' && CROSSES.test(names.nameOf(element, role));
    if (!isCross && isInnerPart(visit, role)) return !isField;
    if (!isCross && role === 'img' && context.namedBy) return false;
    if (/^(alert|status)$/.test(role) && names.seenTextOf(element) === '') return true;
    if (role === 'heading' && (element.querySelector('a[href], button') || !names.nameOf(element, role))) return true;
    // The newer of two combobox patterns puts the role on the field, and the older one on a box around it.
    if (role === 'combobox' && !isField && element.querySelector('input:not([aria-hidden=true])')) return true;
    if (role === 'iframe') writer.endLine();
    const entry = list(visit, element, role);
    if (role === 'iframe') writer.endLine();
    if (/^(alert|status)$/.test(role)) entry.value = names.textOf(element);
    const hasParts = element.querySelector(role === 'combobox' ? '[role=option]' : '[role]') !== null;
    context.namedBy = !GROUP_ROLES.test(role) || (entry.value !== undefined && !hasParts) ? entry : undefined;
    context.isDelegated = false;
    return !isField && !OPAQUE_ROLES.test(role);
  }

  function enterLabel(visit: Visit, control: HTMLElement): void {
    const { element, context } = visit;
    const isReplaced = control.ariaHidden === 'true' && control.tabIndex < 0;
    const isInListBox = control.role === 'combobox' && control.parentElement?.closest(LIST_BOXES);
    const isStandIn =
      !isReplaced &&
      !isInListBox &&
      !isDrawn(control) &&
      isDrawn(element) &&
      names.labelsOf(control).find(isDrawn) === element;
    if (isStandIn) list(visit, control, names.roleOf(control) ?? 'button');
    if (!isReplaced && !names.ariaNameOf(control)) context.namedBy ??= { role: 'label', name: '' };
  }

  /** Inside a control, only a wordless part with a listener of its own is another control, as a tab's cross is. */
  function isOwnControl({ element, context: { namedBy } }: Visit): boolean {
    if (!namedBy) return true;
    if (WHOLE_ROLES.test(namedBy.role) || !clickables.handlesClicks(element)) return false;
    return !/[\p{L}\p{N}]/u.test(element.textContent) && names.nameOf(element, 'clickable') !== namedBy.name;
  }

  /** Whether a wordless element only decorates a control beside it, as a tick drawn over its box does. */
  function isOverlay({ element, style, rect }: Visit): boolean {
    const [under, , box] = onScreen.at(-1) ?? [];
    if (!under || !box || element.textContent.trim() !== '' || clickables.handlesClicks(element)) return false;
    const isCentred =
      Math.hypot(box.x + box.width / 2 - rect.x - rect.width / 2, box.y + box.height / 2 - rect.y - rect.height / 2) <
      4;
    return isCentred && (style.pointerEvents === 'none' || tree.contains(under, element));
  }

  function enterClickable(visit: Visit): boolean {
    const { element, style, rect, outer, context, isRow } = visit;
    const screen = contexts.screen();
    const area = rect.width * rect.height;
    if (!context.namedBy && !context.inMap && clickables.isMap(rect, context.cursor, style)) {
      list(visit, element, 'canvas');
      context.inMap = true;
      return true;
    }
    // A modal's backdrop listens only to close it.
    const fillsScreen = rect.width >= screen.width - 20 && rect.height >= screen.height - 20;
    if (
      fillsScreen &&
      (style.position === 'fixed' || !element.hasChildNodes()) &&
      context.cursor !== 'pointer' &&
      !names.hasOwnText(element)
    )
      return true;
    const cursor = { own: context.cursor, inherited: outer.cursor };
    const kind = (area > 4 || context.needsHover) && clickables.clickKindOf(element, rect, cursor, outer.isDelegated);
    const handler = kind === 'card' && !context.namedBy ? clickables.soleHandlerIn(element) : undefined;
    if (handler) {
      Object.assign(list(visit, element, 'clickable'), { id: tree.idOf(handler) });
      return false;
    }
    // A row's or a cell's text is read as it stands, since a name would lose its columns and line breaks.
    const isTabular =
      isRow || (element.matches('td, [role=gridcell], [role=cell]') && element.textContent.trim() !== '');
    if (kind === 'leaf' && !isTabular) {
      if (!isOwnControl(visit) || isOverlay(visit)) return true;
      context.namedBy = list(visit, element, 'clickable');
      context.isDelegated = false;
    } else if ((kind === 'card' || kind === 'leaf') && !context.namedBy) {
      const group = list(visit, element, 'clickable');
      addState(group, 'group');
      if (names.ariaNameOf(element)) group.isLabelled = true;
      if (kind === 'leaf' || isRow) context.isDelegated = false;
    } else if (kind === 'delegate') {
      // A framework's root element listens for every event, so a large listener says nothing about its children.
      context.isDelegated = area < (screen.width * screen.height) / 2 && rect.width < screen.width * 0.9;
      if (element instanceof SVGSVGElement) list(visit, element, 'canvas');
      else if (context.isDelegated && !context.namedBy && clickables.isTrack(element))
        list(visit, element, 'clickable');
    } else if (
      element.localName === 'svg' &&
      rect.width >= 100 &&
      rect.height >= 50 &&
      !context.namedBy &&
      !context.inMap
    ) {
      list(visit, element, 'canvas');
    } else if (element.localName === 'img' && !context.inMap) listPicture(visit);
    return true;
  }

  function noteScrolling(visit: Visit): void {
    const { element, style, rect, context } = visit;
    if (rect.height < MIN_SCROLLER_PX || !/auto|scroll/.test(style.overflowY) || element === document.documentElement)
      return;
    const remaining = element.scrollHeight - element.clientHeight;
    if (remaining < 4 || context.namedBy || element === document.scrollingElement) return;
    context.band = { top: Math.max(context.band.top, rect.top), bottom: Math.min(context.band.bottom, rect.bottom) };
    addState(list(visit, element, 'scrollable'), `scrolled=${Math.round(element.scrollTop)}/${remaining}`);
    writer.breakLine(context);
  }

  /** Returns the search field of a list that a library draws, if the element is the box that shows the list's choice. */
  function listFieldIn({ element, rect, context }: Visit): HTMLInputElement | undefined {
    if (context.namedBy || rect.height > MAX_LIST_BOX_PX || !element.matches(LIST_BOXES)) return undefined;
    const [field, other] = element.querySelectorAll(
      'input:not([type=hidden], [aria-hidden=true]), select, textarea, label, [role=listbox]',
    );
    return field instanceof HTMLInputElement && field.role === 'combobox' && !other ? field : undefined;
  }

  function choicesIn(box: Element): Element[] {
    const isChoice = (each: Element): boolean =>
      names.hasOwnText(each) && /[\p{L}\p{N}]/u.test(each.textContent) && isDrawn(each) && !each.closest(ASIDES);
    const found = [...box.querySelectorAll('*')].filter(isChoice);
    return found.filter((each) => !found.some((outer) => outer !== each && outer.contains(each)));
  }

  /** The box, its search field, its choice and its arrow are one control. */
  function enterListBox(visit: Visit, field: HTMLInputElement): void {
    const { element, context } = visit;
    const entry = list(visit, field, 'combobox');
    const choices = choicesIn(element);
    const shown = choices.map(names.seenTextOf).join(', ');
    if (choices.some((each) => each.matches('[class*=placeholder i]'))) entry.text = shown;
    else entry.value ||= shown;
    entry.states = entry.states?.filter((state) => state !== 'readonly') ?? [];
    [context.namedBy, context.isDelegated, listedField] = [entry, false, field];
  }

  /** Lists the element if an observation should show it, and returns whether its children should be read. */
  function enter(visit: Visit): boolean {
    const { element } = visit;
    if (element === listedField) return false;
    const field = listFieldIn(visit);
    if (field) {
      enterListBox(visit, field);
      return true;
    }
    const isReason = visit.context.needsHover && !visit.outer.needsHover && clickables.isErrorNote(element);
    const role = fields.isCodeEditor(element) ? 'textbox' : isReason ? 'alert' : names.roleOf(element);
    if (role === 'img' && element.localName === 'img') listPicture(visit);
    else if (role) return enterRole(visit, role);
    else if (element instanceof HTMLLabelElement && element.control) enterLabel(visit, element.control);
    else if (enterClickable(visit)) noteScrolling(visit);
    else return false;
    return true;
  }

  return {
    enter,
    /** Returns the elements on the screen that were listed since the last call, and notes which has the focus now. */
    take(): [Element, PageElement, DOMRect][] {
      const taken = onScreen;
      [onScreen, focused, listedField] = [[], tree.focused(), undefined];
      return taken;
    },
  };
}
