import type { HoverRules } from './hover-rules.ts';
import type { Flow } from './line-writer.ts';
import type { Looks } from './looks.ts';
import type { PageElement, ScreenRegion } from './reading.ts';

export type Contexts = ReturnType<typeof createContexts>;

interface Edges {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

/** What an element passes on to its children. */
export interface Context extends Flow {
  depth: number;
  cursor: string;
  /** The band of the screen that the scrolling ancestors leave visible. */
  band: { top: number; bottom: number };
  /** The box outside which an ancestor draws nothing, and which no scroll bar moves. */
  frame: (Edges & { holdsAbsolute: boolean }) | undefined;
  /** Which descendants a collapsed ancestor hides. A positioned box, such as a menu or a modal, can escape from one. */
  shutIn: 'flow' | 'all but fixed' | undefined;
  /** The listed element whose name or value already holds this text. */
  namedBy: Pick<PageElement, 'role' | 'name'> | undefined;
  isDelegated: boolean;
  inArticle: boolean;
  inList: boolean;
  inMap: boolean;
  /** Whether the element stays where it is when anything scrolls. */
  isPinned: boolean;
  /** Whether it is in a fixed box that takes little of the screen, such as a closed console. */
  inBar: boolean;
  isParked: boolean;
  isClipped: boolean;
  /** Whether it is clipped in the way that a carousel's other slides are. Other clipped text may only need scrolling. */
  isOffSlide: boolean;
  /** Whether the element is hidden now, and shows under the mouse. */
  needsHover: boolean;
}

/** Works out where an element is, and whether it can be seen, from its style and its ancestors'. */
export function createContexts(looks: Looks, hoverRules: HoverRules) {
  const FAR_PX = 2000;
  const GRID_PARTS = 'tr, [role=row], [role=grid], [role=treegrid]';
  /** The window's size is cached for a whole reading, because each read of it makes the browser check the layout. */
  let screen = { width: 0, height: 0, left: 0 };
  let hasLayers = false;

  function start(): Context {
    screen = { width: innerWidth, height: innerHeight, left: scrollX };
    hasLayers = false;
    return {
      region: 'screen',
      isBoilerplate: false,
      breaks: 'line',
      indent: 0,
      mark: undefined,
      depth: 0,
      cursor: 'auto',
      band: { top: 0, bottom: screen.height },
      frame: undefined,
      shutIn: undefined,
      namedBy: undefined,
      isDelegated: false,
      inArticle: false,
      inList: false,
      inMap: false,
      isPinned: false,
      inBar: false,
      isParked: false,
      isClipped: false,
      isOffSlide: false,
      needsHover: false,
      isBeyond: false,
    };
  }

  function regionOf(rect: DOMRect, band: Context['band']): ScreenRegion {
    if (rect.bottom < band.top) return 'above';
    return rect.top > band.bottom || rect.left > screen.width || rect.right < 0 ? 'below' : 'screen';
  }

  function isRoot(element: Element): boolean {
    return element === document.body || element === document.documentElement;
  }

  /** Whether the element has no room for its content, or has been put far outside the page. */
  function isCollapsed(element: Element, style: CSSStyleDeclaration, rect: DOMRect): boolean {
    const isFar =
      rect.right + screen.left < -FAR_PX || (rect.bottom < -FAR_PX && Number.parseFloat(style.top) < -FAR_PX);
    if (isFar && /absolute|relative/.test(style.position)) return true;
    if ((rect.width > 1 && rect.height > 1) || isRoot(element)) return false;
    return style.overflow !== 'visible' && style.display !== 'contents' && style.display !== 'inline';
  }

  function isDrawn(element: Element): boolean {
    const style = getComputedStyle(element);
    const rect = element.getBoundingClientRect();
    return style.visibility === 'visible' && rect.width > 1 && rect.height > 1 && !isCollapsed(element, style, rect);
  }

  function contextIn(element: Element, style: CSSStyleDeclaration, rect: DOMRect, outer: Context): Context {
    const context = { ...outer };
    context.depth += 1;
    context.cursor = style.cursor;
    if (outer.needsHover) return context;
    const { position } = style;
    if (position === 'fixed' || (position === 'absolute' && !outer.frame?.holdsAbsolute)) {
      [context.frame, context.isClipped, context.isOffSlide] = [undefined, false, false];
    }
    if (position === 'fixed' || position === 'absolute') {
      hasLayers = true;
      context.band = { top: 0, bottom: screen.height };
    }
    if (position === 'fixed' || (position === 'absolute' && outer.shutIn === 'flow')) context.shutIn = undefined;
    if (isCollapsed(element, style, rect)) context.shutIn ??= 'flow';
    if (context.shutIn && position !== 'static') context.shutIn = 'all but fixed';
    if (rect.width > 0 || rect.height > 0) context.region = regionOf(rect, context.band);
    if (!context.isBeyond) noteLooks(element, style, rect, context);
    if (!context.isBeyond) noteClipping(element, style, rect, context);
    if (context.isOffSlide && context.region === 'screen') context.region = 'below';
    const landmark = element.getAttribute('role') ?? element.localName;
    if (landmark === 'main' || landmark === 'article') context.inArticle = true;
    if (/^(nav|navigation|aside|complementary|banner|contentinfo)$/.test(landmark)) context.isBoilerplate = true;
    if (!outer.inArticle && (landmark === 'header' || landmark === 'footer')) context.isBoilerplate = true;
    return context;
  }

  function noteLooks(element: Element, style: CSSStyleDeclaration, rect: DOMRect, context: Context): void {
    // Under a transformed ancestor, which is then its offset parent, a fixed box scrolls like any other.
    if (style.position === 'fixed') {
      [context.isPinned, context.isParked] = [!(element as HTMLElement).offsetParent, false];
      context.inBar = Math.min(rect.bottom, screen.height) - Math.max(rect.top, 0) < screen.height / 4;
    }
    if (context.isPinned) context.isParked ||= looks.isParked(element, style, rect, context.inBar);
    if (context.isPinned && /auto|scroll/.test(style.overflow)) context.isPinned = false;
    if (context.mark === 'unseen') return;
    if (looks.isTransparent(element, style) || looks.isFoldedAway(element, style, rect)) context.mark = 'unseen';
    else if (!context.mark && looks.isStruck(style)) context.mark = 'struck';
  }

  function noteClipping(element: Element, style: CSSStyleDeclaration, rect: DOMRect, context: Context): void {
    const { frame } = context;
    if (rect.width < 2 || rect.height < 2) return;
    if (frame) {
      const isBeside = rect.left >= frame.right - 1 || rect.right <= frame.left + 1;
      const isOutside = isBeside || rect.top >= frame.bottom - 1 || rect.bottom <= frame.top + 1;
      if (isOutside && !context.isClipped) {
        context.isClipped = true;
        const fillsFrame = rect.height >= (frame.bottom - frame.top) * (isBeside ? 0.5 : 0.9);
        context.isOffSlide = fillsFrame && style.display !== 'inline' && !element.closest(GRID_PARTS);
      }
    }
    if (!element.firstElementChild) return;
    const { overflow, position } = style;
    if (/auto|scroll/.test(overflow)) context.frame = undefined;
    else if (/^(hidden|clip)$/.test(overflow) && !isRoot(element) && style.display !== 'inline') {
      const { top, bottom, left, right } = rect;
      context.frame = { top, bottom, left, right, holdsAbsolute: position !== 'static' };
    } else if (frame && !frame.holdsAbsolute && position !== 'static')
      context.frame = { ...frame, holdsAbsolute: true };
  }

  /** Returns the context of a hidden element that shows under the mouse, or undefined if it stays hidden. */
  function onHover(element: Element, style: CSSStyleDeclaration, outer: Context): Context | undefined {
    const isTransparent = style.opacity === '0';
    if (outer.shutIn || outer.isParked || outer.mark === 'unseen' || !hoverRules.showsOnHover(element, isTransparent)) {
      return undefined;
    }
    const breaks = outer.breaks === 'line' ? 'line' : 'space';
    return { ...outer, depth: outer.depth + 1, cursor: style.cursor, needsHover: true, breaks };
  }

  return { start, contextIn, onHover, isDrawn, screen: () => screen, hasLayers: () => hasLayers };
}
