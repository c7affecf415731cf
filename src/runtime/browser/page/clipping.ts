import type { Point } from './reading.ts';
import type { Tree } from './tree.ts';

export type Clipping = ReturnType<typeof createClipping>;

/** Knows which part of an element the boxes around it leave visible, and which of those boxes a user can scroll. */
export function createClipping(tree: Tree) {
  const SHARES = [0.5, 0.15, 0.85];
  const FINE_SHARES = Array.from({ length: 12 }, (_, index) => (index + 0.5) / 12);
  /** A box that takes this much of the screen's width and height is the app itself. */
  const SHELL_SHARE = 0.6;
  const takesWheel = new WeakMap<Element, boolean>();
  /** Where aiming has left the boxes that it scrolled, and how far it moved the app. */
  let aimed = { boxes: new Set<Element>(), shifted: { x: 0, y: 0 } };

  function ancestorsOf(element: Element): Element[] {
    const ancestors: Element[] = [];
    for (let each = tree.parentOf(element); each; each = tree.parentOf(each)) ancestors.push(each);
    return ancestors;
  }

  /** Returns the boxes whose overflow cuts the element. A positioned element escapes from those that do not hold it. */
  function clippersOf(element: Element): Element[] {
    let { position } = getComputedStyle(element);
    return ancestorsOf(element).filter((box) => {
      const style = getComputedStyle(box);
      const holdsFixed = style.transform !== 'none' || /paint|layout|strict|content/.test(style.contain);
      const holds = holdsFixed || (position === 'absolute' ? style.position !== 'static' : position !== 'fixed');
      if (holds) position = style.position;
      const cuts = style.overflow !== 'visible' && !/^(inline|contents)$/.test(style.display);
      return holds && cuts && box !== document.body && box !== document.documentElement;
    });
  }

  function cutBy(rect: DOMRect, box: Element): DOMRect {
    const { overflowX, overflowY } = getComputedStyle(box);
    const { x, y, width, height } = box.getBoundingClientRect();
    const [across, down] = [
      overflowX === 'visible' ? rect : { x, width },
      overflowY === 'visible' ? rect : { y, height },
    ];
    return overlapOf(rect, new DOMRect(across.x, down.y, across.width, down.height));
  }

  function overlapOf(one: DOMRect, other: DOMRect): DOMRect {
    const [x, y] = [Math.max(one.left, other.left), Math.max(one.top, other.top)];
    const [right, bottom] = [Math.min(one.right, other.right), Math.min(one.bottom, other.bottom)];
    return new DOMRect(x, y, Math.max(0, right - x), Math.max(0, bottom - y));
  }

  function isEmpty({ width, height }: DOMRect): boolean {
    return width < 1 || height < 1;
  }

  /** Returns about the middle of the shape that `clip-path` or `clip` leaves of an element. */
  function middleOfShape(element: Element): Point | undefined {
    const style = getComputedStyle(element);
    const shape = style.clipPath === 'none' ? style.getPropertyValue('clip') : style.clipPath;
    const [, kind, given = ''] = /^(inset|circle|ellipse|polygon|rect)\((.*)\)/.exec(shape) ?? [];
    if (!kind) return undefined;
    const { x, y, width, height } = element.getBoundingClientRect();
    const lengths = given.replace(/ round .*|^.*\bat /, '').match(/calc\([^)]*\)|-?[\d.]+(px|%)/g) ?? [];
    const px = (length: string | undefined, whole: number): number =>
      [...(length ?? '').replaceAll('- ', '-').matchAll(/(-?[\d.]+)(px|%)/g)].reduce(
        (sum, [, number, unit]) => sum + Number(number) * (unit === '%' ? whole / 100 : 1),
        0,
      );
    const [top, right = top, bottom = top, left = right] = lengths;
    if (kind === 'rect') return { x: x + (px(left, 0) + px(right, 0)) / 2, y: y + (px(top, 0) + px(bottom, 0)) / 2 };
    if (kind === 'inset') {
      const [across, down] = [px(left, width) - px(right, width), px(top, height) - px(bottom, height)];
      return { x: x + (width + across) / 2, y: y + (height + down) / 2 };
    }
    const mean = (parity: number, whole: number): number =>
      lengths.reduce((sum, length, at) => sum + (at % 2 === parity ? px(length, whole) : 0), 0) / (lengths.length / 2);
    return lengths.length > 1 ? { x: x + mean(0, width), y: y + mean(1, height) } : undefined;
  }

  /** Yields points to try in the visible part of these boxes of an element, the likeliest first. */
  function* pointsIn(element: Element, rects: DOMRect[]): Generator<Point> {
    const [screen, clippers] = [new DOMRect(0, 0, innerWidth, innerHeight), clippersOf(element)];
    const parts = rects.map((rect) => clippers.reduce(cutBy, overlapOf(rect, screen))).filter((part) => !isEmpty(part));
    const grid = (shares: number[]): Point[] =>
      parts.flatMap(({ x, y, width, height }) =>
        shares.flatMap((down) => shares.map((across) => ({ x: x + width * across, y: y + height * down }))),
      );
    yield* grid(SHARES);
    const around = parts.length > 0 ? [element, ...ancestorsOf(element)] : [];
    yield* around.flatMap((each) => middleOfShape(each) ?? []);
    if (around.some((each) => getComputedStyle(each).clipPath !== 'none')) yield* grid(FINE_SHARES);
  }

  function isShell(box: Element): boolean {
    return box.clientWidth >= innerWidth * SHELL_SHARE && box.clientHeight >= innerHeight * SHELL_SHARE;
  }

  /** A box with a scroll bar of the page's own making hides its overflow, and answers the wheel by script. */
  function hasOwnScrolling(box: Element): boolean {
    const known = takesWheel.get(box);
    if (known !== undefined) return known;
    const [left, top] = [box.scrollLeft, box.scrollTop];
    const wheel = new WheelEvent('wheel', { deltaX: left > 0 ? -1 : 1, deltaY: top > 0 ? -2 : 2, cancelable: true });
    const isTaken = !box.dispatchEvent(wheel) || box.scrollLeft !== left || box.scrollTop !== top;
    takesWheel.set(box, isTaken);
    return isTaken;
  }

  function hidesOverflow(box: Element, axis: 'X' | 'Y'): boolean {
    const isScreen = box === document.scrollingElement;
    const styled = isScreen && getComputedStyle(box).overflow === 'visible' ? (document.body ?? box) : box;
    return /hidden|clip/.test(getComputedStyle(styled)[`overflow${axis}`]);
  }

  /** Scrolls an element into view, but leaves alone the small boxes that a user could not scroll. */
  function scrollTo(element: Element, block: ScrollLogicalPosition): void {
    const before = ancestorsOf(element).map((box) => ({ box, left: box.scrollLeft, top: box.scrollTop }));
    element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    for (const { box, left, top } of before) {
      const to = { left: box.scrollLeft, top: box.scrollTop };
      if (to.left === left && to.top === top) continue;
      aimed.boxes.add(box);
      const forced = { x: hidesOverflow(box, 'X') ? to.left - left : 0, y: hidesOverflow(box, 'Y') ? to.top - top : 0 };
      if (forced.x === 0 && forced.y === 0) continue;
      if (isShell(box) || box === document.scrollingElement) {
        aimed.shifted = { x: aimed.shifted.x + forced.x, y: aimed.shifted.y + forced.y };
        continue;
      }
      box.scrollTo({ left: to.left - forced.x, top: to.top - forced.y, behavior: 'instant' });
      if (hasOwnScrolling(box)) box.scrollTo({ ...to, behavior: 'instant' });
    }
  }

  /** Returns the box that leaves nothing of the element, and that no scroll bar moves that way. */
  function findLockedClipper(element: Element): Element | undefined {
    let rect = element.getBoundingClientRect();
    for (const box of isEmpty(rect) ? [] : clippersOf(element)) {
      const part = cutBy(rect, box);
      const isLocked = (part.width < 1 && hidesOverflow(box, 'X')) || (part.height < 1 && hidesOverflow(box, 'Y'));
      if (isLocked) return box;
      // Scrolling can bring the element anywhere in this box.
      rect = isEmpty(part) ? box.getBoundingClientRect() : part;
    }
    return undefined;
  }

  return {
    pointsIn,
    scrollTo,
    isShell,
    ancestorsOf,
    isCutOff: (element: Element): boolean => findLockedClipper(element) !== undefined,
    /** A box that is folded to nothing, or an element that is parked beside the page, counts as hidden instead. */
    isClippedAway(element: Element): boolean {
      const box = findLockedClipper(element);
      const isShown = element.checkVisibility({ visibilityProperty: true });
      return box !== undefined && isShown && box.clientWidth > 1 && box.clientHeight > 1;
    },
    /** A slider's input is often cut to nothing, inside the handle that is drawn for it. */
    standInFor(element: Element): Element | undefined {
      const isCut = element.matches('input[type=range]') && middleOfShape(element) !== undefined;
      return (isCut && tree.parentOf(element)) || undefined;
    },
    /** Returns what aiming has scrolled since this was last called. */
    takeAimed(): typeof aimed {
      const taken = aimed;
      aimed = { boxes: new Set(), shifted: { x: 0, y: 0 } };
      return taken;
    },
  };
}
