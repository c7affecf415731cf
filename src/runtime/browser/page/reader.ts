import type { Elements } from './elements.ts';
import type { Fields } from './fields.ts';
import type { Edge, Looks } from './looks.ts';
import type { Names } from './names.ts';
import type { PageElement, PageLine, Reading, ScreenRegion } from './reading.ts';
import type { Tree } from './tree.ts';

/** What an element passes on to its children. */
interface Context {
  depth: number;
  cursor: string;
  region: ScreenRegion;
  /** The band of the screen that the scrolling ancestors leave visible. */
  clip: { top: number; bottom: number };
  /** Which descendants a collapsed ancestor hides. A positioned box, such as a menu or a modal, can escape from one. */
  shutIn: 'flow' | 'all but fixed' | undefined;
  /** Whether the text is already part of an element's name. */
  isNamed: boolean;
  isDelegated: boolean;
  isBoilerplate: boolean;
  inArticle: boolean;
  inRow: boolean;
  /** Whether the element stays where it is when anything scrolls. */
  isPinned: boolean;
  isParked: boolean;
  isTransparent: boolean;
  isStruck: boolean;
  /** Whether the element's row is beyond an observation's first part, where styles are not worth reading. */
  isBeyond: boolean;
}

/** Reads a document into lines of text and elements, in one pass whose cost is linear in its size. */
export function createReader(tree: Tree, names: Names, fields: Fields, elements: Elements, looks: Looks) {
  const MAX_NODES = 400_000;
  const MAX_CHARS = 5_000_000;
  const MAX_DEPTH = 600;
  const MIN_SCROLLER_PX = 30;
  /** This is more than the first part of an observation can show, even at one character a line. */
  const SKIM_AFTER_LINES = 6000;
  const FIRST_PART_CHARS = 13_000;
  const SHADOW_HOSTS = /-|^(div|span|section|article|aside|main|nav|header|footer|p|h[1-6]|blockquote|body)$/;
  const OPAQUE_ROLES = /^(iframe|canvas|video|audio|img|progressbar)$/;
  const GROUP_ROLES = /^(dialog|alertdialog|alert|status|listbox|combobox|textbox|searchbox|slider|spinbutton)$/;
  /** The size at which an element was last found to have no closed shadow root. */
  const cleared = new WeakMap<Element, number>();
  const markedLines = new Set<PageLine>();

  let lastChar = '';
  /** The edges of inline elements that have been passed since `lastChar`. */
  let edges: Edge[] = [];
  let lines: PageLine[] = [];
  let line: PageLine | undefined;
  let suspects: [Element, number][] = [];
  let onScreen: [Element, PageElement, DOMRect][] = [];
  let focused: Element | null = null;
  /** The window's size is cached for a whole reading, because each read of it makes the browser check the layout. */
  let screen = { width: 0, height: 0, left: 0 };
  let hasLayers = false;
  let linesBelow = 0;
  let charsBelow = 0;
  let skim = { isAllowed: false, isUsed: false, isSpoilt: false };
  let nodes = 0;
  let chars = 0;

  function add(part: string | PageElement, context: Context): void {
    lastChar = typeof part === 'string' ? part.slice(-1) : '';
    if (edges.length > 0) edges = [];
    if (!line) {
      if (typeof part === 'string' && part.trim() === '') return;
      line = { parts: [], region: context.region };
      if (context.isBoilerplate) line.isBoilerplate = true;
      lines.push(line);
      if (context.region === 'below') linesBelow += 1;
    }
    if (context.region === 'screen') line.region = 'screen';
    if (line.region === 'below' && charsBelow <= FIRST_PART_CHARS) {
      charsBelow += typeof part === 'string' ? part.trim().length : part.role.length;
    }
    const last = line.parts.length - 1;
    if (typeof part === 'string' && typeof line.parts[last] === 'string') line.parts[last] += part;
    else line.parts.push(part);
  }

  function breakLine(context: Context): void {
    if (context.inRow || context.isNamed) add(' ', context);
    else line = undefined;
  }

  function addText(text: string, style: CSSStyleDeclaration, context: Context): void {
    const remaining = MAX_CHARS - chars;
    chars += text.length;
    // The text is cut at a space, so that half of a secret is not left at the end.
    const kept = text.length > remaining ? text.slice(0, Math.max(0, text.lastIndexOf(' ', remaining))) : text;
    const keepsBreaks = kept.includes('\n') && /^(pre|break-spaces)/.test(style.whiteSpace);
    const run = kept.replace(keepsBreaks ? /[^\S\n]+/g : /\s+/g, ' ');
    if (run === '') return;
    const mark = context.isTransparent || context.isParked ? 'unseen' : context.isStruck && 'struck';
    add(mark ? looks.marked(run, mark) : (line ? looks.seam(lastChar, run, edges) : '') + run, context);
    if (mark && line) markedLines.add(line);
  }

  function regionOf(rect: DOMRect, clip: Context['clip']): ScreenRegion {
    if (rect.bottom < clip.top) return 'above';
    return rect.top > clip.bottom || rect.left > screen.width || rect.right < 0 ? 'below' : 'screen';
  }

  function isCollapsed(element: Element, style: CSSStyleDeclaration, rect: DOMRect): boolean {
    if (rect.right + screen.left < -2000 && style.position === 'absolute') return true;
    if (rect.width > 1 && rect.height > 1) return false;
    if (element === document.body || element === document.documentElement) return false;
    return style.overflow !== 'visible' && style.display !== 'contents' && style.display !== 'inline';
  }

  function isDrawn(element: Element): boolean {
    const style = getComputedStyle(element);
    const rect = element.getBoundingClientRect();
    return style.visibility === 'visible' && rect.width > 1 && rect.height > 1 && !isCollapsed(element, style, rect);
  }

  function list(element: Element, role: string, rect: DOMRect, context: Context): PageElement {
    const entry = elements.describe(element, role, rect);
    if (element === focused) entry.states = [...(entry.states ?? []), 'focused'];
    if (context.isTransparent || context.isParked) entry.states = [...(entry.states ?? []), 'unseen'];
    else if (context.isStruck) entry.states = [...(entry.states ?? []), 'struck out'];
    if (context.region !== 'screen') delete entry.box;
    if (context.region === 'screen' && role !== 'heading') onScreen.push([element, entry, rect]);
    chars += entry.name.length + (entry.value?.length ?? 0);
    add(entry, context);
    return entry;
  }

  /** Notes an element that may host a closed shadow root: any on the screen, and elsewhere only a likely one. */
  function noteSuspect(element: Element, rect: DOMRect, context: Context): void {
    if (!SHADOW_HOSTS.test(element.localName) || tree.shadowOf(element)) return;
    const isLikely = element.localName.includes('-') || (!element.hasChildNodes() && rect.height > 0);
    const size = isLikely ? rect.width + rect.height * 10_000 : 0;
    if ((isLikely || context.region === 'screen') && cleared.get(element) !== size) suspects.push([element, size]);
  }

  function contextIn(element: Element, style: CSSStyleDeclaration, rect: DOMRect, outer: Context): Context {
    const context = { ...outer };
    context.depth += 1;
    context.cursor = style.cursor;
    const { position } = style;
    if (position === 'fixed' || position === 'absolute') {
      hasLayers = true;
      context.clip = { top: 0, bottom: screen.height };
    }
    if (position === 'fixed' || (position === 'absolute' && outer.shutIn === 'flow')) context.shutIn = undefined;
    if (isCollapsed(element, style, rect)) context.shutIn ??= 'flow';
    if (context.shutIn && position !== 'static') context.shutIn = 'all but fixed';
    if (rect.width > 0 || rect.height > 0) context.region = regionOf(rect, context.clip);
    // Part of a skimmed row floats onto the screen, so the page must be read again in full.
    if (context.isBeyond && context.region === 'screen') skim.isSpoilt = true;
    if (!context.isBeyond) noteLooks(element, style, rect, context);
    const landmark = element.getAttribute('role') ?? element.localName;
    if (landmark === 'main' || landmark === 'article') context.inArticle = true;
    if (/^(nav|navigation|aside|complementary|banner|contentinfo)$/.test(landmark)) context.isBoilerplate = true;
    if (!outer.inArticle && (landmark === 'header' || landmark === 'footer')) context.isBoilerplate = true;
    return context;
  }

  function noteLooks(element: Element, style: CSSStyleDeclaration, rect: DOMRect, context: Context): void {
    // Under a transformed ancestor, which is then its offset parent, a fixed box scrolls like any other.
    if (style.position === 'fixed')
      [context.isPinned, context.isParked] = [!(element as HTMLElement).offsetParent, false];
    if (context.isPinned) context.isParked ||= looks.isParked(element, style, rect);
    if (context.isPinned && /auto|scroll/.test(style.overflow)) context.isPinned = false;
    context.isTransparent ||= looks.isTransparent(element, style);
    context.isStruck ||= looks.isStruck(style);
  }

  /** Lists the element if an observation should show it, and returns whether its children should be read. */
  function enter(
    element: Element,
    style: CSSStyleDeclaration,
    rect: DOMRect,
    outer: Context,
    context: Context,
  ): boolean {
    const role = names.roleOf(element);
    if (element.localName === 'img') for (const area of tree.areasOf(element)) list(area, 'link', rect, context);
    if (role) {
      if (role === 'iframe' && (rect.width <= 1 || rect.height <= 1)) return false;
      const isField = fields.kindOf(element) !== 'other';
      if (element.matches('input, select') && !isDrawn(element) && names.labelsOf(element).some(isDrawn)) return false;
      if (role === 'img' && context.isNamed) return false;
      if (role === 'link' && context.isNamed && element.matches('[role=tab] > [href^="#"]')) return true;
      if (/^(alert|status)$/.test(role) && names.seenTextOf(element) === '') return true;
      if (role === 'heading' && (context.isNamed || element.querySelector('a[href], button'))) return true;
      if (role === 'iframe') line = undefined;
      const entry = list(element, role, rect, context);
      if (role === 'iframe') line = undefined;
      if (/^(alert|status)$/.test(role)) entry.value = names.textOf(element);
      context.isNamed = !GROUP_ROLES.test(role) || (entry.value !== undefined && !element.querySelector('[role]'));
      context.isDelegated = false;
      return !isField && !OPAQUE_ROLES.test(role);
    }
    if (element instanceof HTMLLabelElement && element.control) {
      const { control } = element;
      const isStandIn = !isDrawn(control) && isDrawn(element) && names.labelsOf(control).find(isDrawn) === element;
      if (isStandIn) list(control, names.roleOf(control) ?? 'button', rect, context);
      context.isNamed ||= !names.ariaNameOf(control);
      return true;
    }
    const cursor = { own: context.cursor, inherited: outer.cursor };
    const kind = rect.width * rect.height > 4 && elements.clickKindOf(element, cursor, outer.isDelegated);
    if (kind === 'leaf' && !(context.isNamed && names.textOf(element))) {
      list(element, 'clickable', rect, context);
      context.isNamed = true;
      context.isDelegated = false;
    } else if (kind === 'card' && !context.isNamed) {
      const entry = list(element, 'clickable', rect, context);
      entry.states = [...(entry.states ?? []), 'group'];
    } else if (kind === 'delegate') {
      // A framework's root element listens for every event, so a large listener says nothing about its children.
      context.isDelegated =
        rect.width * rect.height < (screen.width * screen.height) / 2 && rect.width < screen.width * 0.9;
      if (element instanceof SVGSVGElement) list(element, 'canvas', rect, context);
      else if (context.isDelegated && elements.isTrack(element)) list(element, 'clickable', rect, context);
    } else if (element.localName === 'svg' && rect.width >= 100 && rect.height >= 50 && !context.isNamed) {
      list(element, 'canvas', rect, context);
    }
    noteScrolling(element, style, rect, context);
    return true;
  }

  function noteScrolling(element: Element, style: CSSStyleDeclaration, rect: DOMRect, context: Context): void {
    if (rect.height < MIN_SCROLLER_PX || !/auto|scroll/.test(style.overflowY) || element === document.documentElement)
      return;
    const remaining = element.scrollHeight - element.clientHeight;
    if (remaining < 4 || context.isNamed || element === document.scrollingElement) return;
    context.clip = { top: Math.max(context.clip.top, rect.top), bottom: Math.min(context.clip.bottom, rect.bottom) };
    const entry = list(element, 'scrollable', rect, context);
    entry.states = [...(entry.states ?? []), `scrolled=${Math.round(element.scrollTop)}/${remaining}`];
    breakLine(context);
  }

  function visit(element: Element, outer: Context): void {
    if (++nodes > MAX_NODES || chars > MAX_CHARS || outer.depth > MAX_DEPTH) return;
    if (names.isUnread(element) && !element.matches('select, textarea')) return;
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === 'none') return;
    const rect = element.getBoundingClientRect();
    const isFar = skim.isAllowed && linesBelow > SKIM_AFTER_LINES && rect.top > screen.height;
    if (isFar && (display === 'table-row' || display === 'list-item')) {
      skim.isUsed = true;
      return;
    }
    const context = contextIn(element, style, rect, outer);
    const isVisible = style.visibility === 'visible' && context.shutIn === undefined;
    const isCell = display === 'table-cell' || /cell$|header$/.test(element.getAttribute('role') ?? '');
    const isRow = display === 'table-row' || element.getAttribute('role') === 'row';
    const isBlock = element.localName === 'br' || !(isCell || /^(inline|contents|ruby|math)/.test(display));
    if (isRow && !outer.isNamed) line = undefined;
    else if (isBlock) breakLine(outer);
    else if (isCell && line && element.previousElementSibling && !outer.isNamed) add(' | ', context);
    else if (display.startsWith('inline-')) add(' ', context);
    else if (lastChar && !context.isBeyond) edges.push({ style, side: 'Left' });
    const isPastFirstPart = skim.isAllowed && charsBelow > FIRST_PART_CHARS && context.region === 'below';
    if (isPastFirstPart && (isRow || display === 'list-item')) context.isBeyond = true;
    // A tall row is used for layout, so its content is not joined into one line.
    if (isRow) context.inRow = rect.height < 150;
    else if (display === 'flex' && rect.height < 30 && style.flexDirection === 'row') context.inRow = true;
    noteSuspect(element, rect, context);
    if (!isVisible || enter(element, style, rect, outer, context)) {
      const isSkipped = (rect.height < 2 || element.hasAttribute('hidden')) && style.contentVisibility === 'hidden';
      for (const child of isSkipped ? [] : tree.childrenOf(element)) {
        if (child.nodeType === Node.ELEMENT_NODE) visitSafely(child as Element, context);
        else if (child instanceof Text && isVisible && !context.isNamed) addText(child.data, style, context);
      }
      const isBare = isVisible && !context.isNamed && context.region === 'screen' && !element.hasChildNodes();
      if (isBare && rect.width > 0) addText(looks.generatedTextOf(element), style, context);
    }
    if (isBlock) breakLine(outer);
    else if (display.startsWith('inline-')) add(' ', context);
    else if (lastChar && !isCell && !context.isBeyond) edges.push({ style, side: 'Right' });
  }

  /** An error in one element must not stop the rest of the page from being read. */
  function visitSafely(element: Element, context: Context): void {
    try {
      visit(element, context);
    } catch {
      add(' (a part of the page could not be read) ', context);
    }
  }

  function read(maySkim: boolean): Reading {
    skim = { isAllowed: maySkim, isUsed: false, isSpoilt: false };
    [linesBelow, charsBelow, nodes, chars] = [0, 0, 0, 0];
    [lines, suspects, onScreen] = [[], [], []];
    line = undefined;
    hasLayers = false;
    screen = { width: innerWidth, height: innerHeight, left: scrollX };
    focused = tree.focused();
    names.forgetLabels();
    const top: Context = {
      depth: 0,
      cursor: 'auto',
      region: 'screen',
      clip: { top: 0, bottom: screen.height },
      shutIn: undefined,
      isNamed: false,
      isDelegated: false,
      isBoilerplate: false,
      inArticle: false,
      inRow: false,
      isPinned: false,
      isParked: false,
      isTransparent: false,
      isStruck: false,
      isBeyond: false,
    };
    if (document.documentElement) visit(document.documentElement, top);
    if (skim.isSpoilt) return read(false);
    if (hasLayers) elements.markCovered(onScreen);
    for (const each of markedLines) {
      each.parts = each.parts.map((part) => (typeof part === 'string' ? looks.joinMarks(part) : part));
    }
    markedLines.clear();
    const reading: Reading = {
      title: document.title,
      lines,
      scroll: { top: Math.round(scrollY), height: document.scrollingElement?.scrollHeight ?? 0 },
      suspects: suspects.length,
      isSkimmed: skim.isUsed,
      isCutShort: nodes > MAX_NODES || chars > MAX_CHARS,
    };
    [lines, line, onScreen] = [[], undefined, []];
    return reading;
  }

  function takeSuspects(limit: number): Element[] {
    const taken = suspects.splice(0, limit);
    for (const [element, size] of taken) cleared.set(element, size);
    return taken.map(([element]) => element);
  }

  return { read, takeSuspects };
}
