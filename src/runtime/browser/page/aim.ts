import type { Clipping } from './clipping.ts';
import type { Fields } from './fields.ts';
import type { Names } from './names.ts';
import type { Box, Obstacle, Point } from './reading.ts';
import type { Tree } from './tree.ts';

/** Finds the point at which the mouse reaches an element, and checks that a click did. */
export function createAim(tree: Tree, names: Names, fields: Fields, clipping: Clipping) {
  const PRESS_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick'];
  const BANDS = 16;
  /** The text ranges that `text` targets named. Each has its own id, because it may be a small part of its element. */
  const words = new Map<number, Range>();
  let watch: { stop: AbortController; sawMouse: boolean; verdict?: 'hit' | Obstacle } | undefined;

  function reaches(element: Element, hit: Element | null): boolean {
    if (tree.contains(element, hit) || names.labelsOf(element).some((label) => tree.contains(label, hit))) return true;
    if (hit && hit === clipping.standInFor(element)) return true;
    if (hit && isChoiceOver(element, hit)) return true;
    if (isSameLink(element, hit?.closest('a[href]'))) return true;
    // Slotted text is reported as its host.
    const root = element.getRootNode();
    return root instanceof ShadowRoot && root.host === hit && element.querySelector('slot') !== null;
  }

  /** A list that a library draws shows its choice over its search field, and opens at a click on either. */
  function isChoiceOver(field: Element, hit: Element): boolean {
    const box = field.matches('input[role=combobox]') ? field.parentElement?.parentElement : undefined;
    return box === hit.parentElement && hit.localName === 'span' && names.hasOwnText(hit);
  }

  /** A card is often one large link that lies over the link in its title. */
  function isSameLink(element: Element, other: Element | null | undefined): boolean {
    if (!(element instanceof HTMLAnchorElement && other instanceof HTMLAnchorElement)) return false;
    const leadsSomewhere = !/^(#!?$|$|javascript:)/i.test(element.getAttribute('href') ?? '');
    return leadsSomewhere && element.href === other.href && tree.contains(tree.parentOf(other) ?? other, element);
  }

  function coveredBy(hit: Element | null, target: Element): Obstacle {
    if (!hit || tree.contains(hit, target)) return { obstacle: 'hidden' };
    const isLayer = (each: Element): boolean => /fixed|sticky|absolute/.test(getComputedStyle(each).position);
    const cover = tree.closest(hit, (each) => isLayer(each) && !tree.contains(each, target)) ?? hit;
    const role = names.roleOf(cover) ?? cover.localName;
    const name = names.ariaNameOf(cover) || names.textOf(cover) || names.nameOf(cover, role);
    const isNeighbour =
      tree.contains(tree.parentOf(target) ?? target, cover) && getComputedStyle(cover).position !== 'fixed';
    const isSmall = cover.getBoundingClientRect().height < target.getBoundingClientRect().height + 30;
    return { obstacle: 'covered', by: { role, name }, isOwnStyling: isNeighbour && isSmall };
  }

  function boxOfArea(area: HTMLAreaElement): DOMRect {
    const image = tree.imageOf(area)?.getBoundingClientRect() ?? new DOMRect();
    const numbers = area.coords.split(/[\s,]+/).map(Number);
    const [x = 0, y = 0, radius = 0] = numbers;
    const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
    if (corners.length < 4) return image;
    const [xs, ys] = [corners.filter((_, at) => at % 2 === 0), corners.filter((_, at) => at % 2 === 1)];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
  }

  function boxesOf(element: Element, range?: Range): DOMRect[] {
    if (element instanceof HTMLAreaElement) return [boxOfArea(element)];
    const rects = (range ?? element).getClientRects();
    const own = [...rects].filter((rect) => rect.width > 1 && rect.height > 1);
    if (own.length > 0 || range) return own.slice(0, 4);
    // An element with no box of its own, as with `display: contents` or floated children, is reached through its content.
    const content = new Range();
    content.selectNodeContents(element);
    return boxesOf(element, content);
  }

  /** Prefers a point at which no other control inside the element would take the click. */
  function search(element: Element, face: Element, range: Range | undefined): Point | Obstacle {
    let obstacle: Obstacle = { obstacle: 'hidden' };
    let fallback: Point | undefined;
    for (const point of clipping.pointsIn(face, boxesOf(face, range))) {
      const hit = tree.elementAt(point.x, point.y);
      if (!reaches(element, hit)) {
        if (!obstacle.by) obstacle = { ...coveredBy(hit, element), ...(window === window.top && { at: point }) };
        continue;
      }
      const control = tree.closest(hit, (each) => each === face || each.matches('a[href], button, input, select'));
      if (!control || control === face || control === element) return point;
      fallback ??= point;
    }
    return fallback ?? obstacle;
  }

  /** `scroll` is `always` inside a frame whose own parent must move too. */
  function aim(id: number, scroll: 'if-needed' | 'always' | 'never', mustBeEnabled: boolean): Point | Obstacle {
    const element = tree.byId(id);
    if (!element) return { obstacle: 'gone' };
    if (mustBeEnabled && fields.isDisabled(element)) return { obstacle: 'disabled' };
    names.forgetLabels();
    const placements = { 'if-needed': [null, 'center', 'end', 'start'], always: ['center'], never: [null] } as const;
    let obstacle: Obstacle = { obstacle: 'hidden' };
    for (const block of placements[scroll]) {
      for (const face of [clipping.standInFor(element) ?? element, ...names.labelsOf(element)]) {
        const drawn = face.localName === 'area' ? tree.imageOf(face) : face;
        if (block && drawn) clipping.scrollTo(drawn, block);
        if (block) centreWords(id);
        const found = search(element, face, words.get(id));
        if (!('obstacle' in found)) return found;
        if (!obstacle.by) obstacle = found;
      }
    }
    if (scroll !== 'never' && clipping.isClippedAway(element)) return { obstacle: 'clipped' };
    const mayBeUnderBar = scroll === 'if-needed' && obstacle.by && !obstacle.isOwnStyling;
    return (mayBeUnderBar && searchBetweenBars(id, element)) || obstacle;
  }

  /** Returns the nearest thing around a hidden element that can be seen. Hovering over that may show the element. */
  function hoverHostOf(id: number): number | undefined {
    const element = tree.byId(id);
    if (!element || (isShown(element) && getComputedStyle(element).pointerEvents !== 'none')) return undefined;
    const host = tree.closest(
      tree.parentOf(element),
      (each) => isShown(each) && getComputedStyle(each).pointerEvents !== 'none',
    );
    return host && host !== document.body && host !== document.documentElement ? tree.idOf(host) : undefined;
  }

  function isShown(element: Element): boolean {
    const { width, height, right } = element.getBoundingClientRect();
    const isPlaced = width > 1 && height > 1 && right + scrollX > 0;
    return isPlaced && element.checkVisibility({ visibilityProperty: true }) && !clipping.isCutOff(element);
  }

  /** Fixed headers and banners may leave free only a band that is neither at the middle of the screen nor at an edge. */
  function searchBetweenBars(id: number, element: Element): Point | undefined {
    for (let band = 1; band < BANDS; band++) {
      const { top, height } = (words.get(id) ?? element).getBoundingClientRect();
      if (!scroll(id, 0, top + height / 2 - (innerHeight * band) / BANDS)) continue;
      const found = search(element, element, words.get(id));
      if (!('obstacle' in found)) return found;
    }
    reveal(id);
    return undefined;
  }

  function reveal(id: number): Obstacle | undefined {
    const element = tree.byId(id);
    element?.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
    centreWords(id);
    return element ? undefined : { obstacle: 'gone' };
  }

  function centreWords(id: number): void {
    const top = words.get(id)?.getBoundingClientRect().top ?? 0;
    if (top < 0 || top > innerHeight - 20) scrollBy({ top: top - innerHeight / 2, behavior: 'instant' });
  }

  /** Returns where a frame's own document lies in this one, and at what scale. */
  function frameBox(id: number): (Box & { scale: number }) | undefined {
    const frame = tree.byId(id);
    if (!(frame instanceof HTMLElement)) return undefined;
    const rect = frame.getBoundingClientRect();
    const style = getComputedStyle(frame);
    const scale = frame.offsetWidth > 0 ? rect.width / frame.offsetWidth : 1;
    const x = rect.x + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
    const y = rect.y + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale;
    return { x, y, width: rect.width, height: rect.height, scale };
  }

  /** Converts a point in a frame's document to a point in this one. */
  function throughFrame(id: number, inner: Point): Point | Obstacle {
    const [frame, box] = [tree.byId(id), frameBox(id)];
    if (!frame || !box) return { obstacle: 'gone' };
    const point = { x: box.x + inner.x * box.scale, y: box.y + inner.y * box.scale };
    const hit = tree.elementAt(point.x, point.y);
    return hit === frame ? point : coveredBy(hit, frame);
  }

  /** An element that was just aimed at, and has nothing over it, can only have moved. */
  function missOf(obstacle: Obstacle): Obstacle {
    return obstacle.by ? obstacle : { obstacle: 'moving' };
  }

  /** Swallows the next press unless it lands on the element, since a page may move between aiming and clicking. */
  function guardPress(id: number): void {
    watch?.stop.abort();
    const element = tree.byId(id);
    const current: NonNullable<typeof watch> = { stop: new AbortController(), sawMouse: false };
    watch = current;
    const options = { capture: true, signal: current.stop.signal };
    let releases = 0;
    let hasReacted = false;
    const changes = new MutationObserver(() => {
      hasReacted = true;
      changes.disconnect();
    });
    for (const root of [document, element?.getRootNode() ?? document]) {
      changes.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    }
    current.stop.signal.addEventListener('abort', () => changes.disconnect());
    const judge = (event: Event): void => {
      if (!event.isTrusted || !(event instanceof MouseEvent) || !element) return;
      const hit = current.verdict ? null : tree.elementAt(event.clientX, event.clientY);
      current.verdict ??= reaches(element, hit) ? 'hit' : missOf(coveredBy(hit, element));
      // The element slid away between the press and the release, and the page did not react to the press.
      const hasSlipped = event.type === 'pointerup' && !hasReacted && changes.takeRecords().length === 0;
      if (hasSlipped && ++releases === 1 && !reaches(element, tree.elementAt(event.clientX, event.clientY))) {
        current.verdict = current.verdict === 'hit' ? { obstacle: 'moving' } : current.verdict;
      }
      if (current.verdict === 'hit') return;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    for (const type of PRESS_EVENTS) addEventListener(type, judge, options);
    addEventListener('pointermove', () => Object.assign(current, { sawMouse: true }), options);
    // A timer would be counted as the page's own, and be waited for.
    AbortSignal.timeout(3000).addEventListener('abort', () => current.stop.abort());
  }

  function pressVerdict(): Obstacle | undefined {
    watch?.stop.abort();
    return watch?.verdict === 'hit' ? undefined : watch?.verdict;
  }

  /**
   * Finds the `nth` visible occurrence of these words, from an element on or else in the whole page. There, texts that
   * match whole come before those that match in part.
   */
  function findWords(text: string, nth: number, fromId?: number): number | undefined {
    const source = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/ /g, '\\s+');
    const pattern = new RegExp(`(?<![A-Za-z0-9])${source}(?![A-Za-z0-9])`, 'gi');
    const whole: { element: Element; range: Range }[] = [];
    const partial: typeof whole = [];
    let from = fromId === undefined ? undefined : tree.byId(fromId);
    for (const element of tree.everyElement()) {
      if (element === from) from = undefined;
      if (from || names.isUnread(element)) continue;
      for (const node of element.childNodes) {
        for (const match of node instanceof Text ? node.data.matchAll(pattern) : []) {
          if (!element.checkVisibility({ visibilityProperty: true })) break;
          const range = new Range();
          range.setStart(node, match.index);
          range.setEnd(node, match.index + match[0].length);
          (fromId !== undefined || node.textContent?.trim() === match[0] ? whole : partial).push({ element, range });
        }
      }
    }
    const found = [...whole, ...partial][nth];
    if (!found) return undefined;
    const id = tree.newIdFor(found.element);
    words.set(id, found.range);
    return id;
  }

  /** Scrolls the nearest thing that can move that way, from the element or else from the middle of the screen. */
  function scroll(id: number | null, dx: number, dy: number): boolean {
    const move = (element: Element | null): boolean => {
      if (!element) return false;
      const [left, top] = [element.scrollLeft, element.scrollTop];
      element.scrollBy({ left: dx, top: dy, behavior: 'instant' });
      return element.scrollLeft !== left || element.scrollTop !== top;
    };
    const scrolls = (each: Element): boolean =>
      (each.scrollHeight > each.clientHeight || each.scrollWidth > each.clientWidth) &&
      /auto|scroll/.test(getComputedStyle(each).overflow);
    if (id !== null) return move(tree.closest(tree.byId(id) ?? null, scrolls) ?? document.scrollingElement);
    const middle = tree.elementAt(innerWidth / 2, innerHeight / 2);
    const isLayered = tree.closest(middle, (each) => getComputedStyle(each).position === 'fixed');
    if (!isLayered && move(document.scrollingElement)) return true;
    if (tree.closest(middle, (each) => scrolls(each) && move(each)) || move(document.scrollingElement)) return true;
    const area = (each: Element): number => each.clientWidth * each.clientHeight;
    return move([...tree.everyElement()].filter(scrolls).sort((a, b) => area(b) - area(a))[0] ?? null);
  }

  function elementAt(point: Point): { id: number; isFrame: boolean } | undefined {
    const hit = tree.elementAt(point.x, point.y);
    return hit ? { id: tree.idOf(hit), isFrame: names.roleOf(hit) === 'iframe' } : undefined;
  }

  return {
    aim,
    hoverHostOf,
    reveal,
    frameBox,
    throughFrame,
    guardPress,
    pressVerdict,
    findWords,
    scroll,
    elementAt,
    sawMouse: (): boolean => Boolean(watch?.sawMouse),
  };
}
