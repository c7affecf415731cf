import type { PageElement, PageLine } from './reading.ts';
import type { Tree } from './tree.ts';

export type Layers = ReturnType<typeof createLayers>;

/** A line, and the element that its first words are in. `isInView` if no scrolling ancestor cuts that element off. */
export interface PlacedLine {
  line: PageLine;
  owner: Element;
  isInView: boolean;
}

/** Finds what lies under a modal, a menu or a banner. */
export function createLayers(tree: Tree) {
  const COVER_CHECK_MS = 10;
  const MIN_BACKDROP_SHARE = 0.6;
  const MAX_PROBES = 300;

  function centreOf(element: Element): [number, number] {
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  }

  function isBackdrop(element: Element): boolean {
    const { position } = getComputedStyle(element);
    const isStill =
      position === 'fixed' || (position === 'absolute' && document.documentElement.scrollHeight <= innerHeight + 1);
    if (!isStill) return false;
    const { width, height } = element.getBoundingClientRect();
    return width * height >= innerWidth * innerHeight * MIN_BACKDROP_SHARE;
  }

  function findBackdrops(): Element[] {
    const [left, right, top, bottom] = [20, innerWidth - 20, 20, innerHeight - 20];
    const hits = [left, right].flatMap((x) => [top, bottom].map((y) => tree.elementAt(x, y)));
    return [...new Set(hits.flatMap((hit) => tree.closest(hit, isBackdrop) ?? []))];
  }

  function ancestorsOf(elements: Element[]): Set<Element> {
    const found = new Set<Element>();
    for (const element of elements) tree.closest(element, (each) => found.has(each) || !found.add(each));
    return found;
  }

  /** Returns the largest boxes in front of a backdrop, or none if it hides nothing, as with an app's own frame. */
  function findFront(backdrop: Element, placed: PlacedLine[]): Element[] {
    const probed = placed.filter(({ isInView }) => isInView).slice(0, MAX_PROBES);
    const front: Element[] = [];
    const behind: Element[] = [];
    for (const { owner } of probed) {
      if (tree.contains(backdrop, owner)) {
        front.push(owner);
        continue;
      }
      const point = centreOf(owner);
      const hit = tree.elementAt(...point);
      if (tree.contains(owner, hit)) front.push(owner);
      else if (tree.contains(backdrop, hit) || isUnder(owner, backdrop, point)) behind.push(owner);
    }
    if (behind.length === 0) return [];
    const shared = ancestorsOf(behind);
    const isOutermost = (each: Element): boolean => shared.has(tree.parentOf(each) ?? each);
    return [...new Set(front.flatMap((owner) => (shared.has(owner) ? [] : (tree.closest(owner, isOutermost) ?? []))))];
  }

  function isUnder(owner: Element, backdrop: Element, point: [number, number]): boolean {
    const stack = document.elementsFromPoint(...point);
    return stack.includes(backdrop) && stack.indexOf(owner) > stack.indexOf(backdrop);
  }

  /** Marks the lines that an open modal covers, on the screen and off it. */
  function markBehindModal(placed: PlacedLine[]): void {
    const middle = tree.elementAt(innerWidth / 2, innerHeight / 2);
    const native = tree.closest(middle, (each) => each.matches('dialog:modal'));
    const fronts = native ? [[native]] : findBackdrops().map((backdrop) => findFront(backdrop, placed));
    const front = new Set(fronts.find((boxes) => boxes.length > 0));
    if (front.size === 0) return;
    for (const { line, owner } of placed) {
      if (!tree.closest(owner, (each) => front.has(each))) line.isCovered = true;
    }
  }

  function isCoveredAt(element: Element, box: DOMRect, across: number): boolean {
    const hit = tree.elementAt(box.x + box.width * across, box.y + box.height / 2);
    if (!hit || tree.contains(element, hit) || hit.closest('label')) return false;
    const layer = tree.closest(hit, (each) => /fixed|absolute/.test(getComputedStyle(each).position));
    if (!layer || tree.contains(layer, element)) return false;
    const { width, height } = layer.getBoundingClientRect();
    return width * height > box.width * box.height * 2;
  }

  function markCovered(onScreen: [Element, PageElement, DOMRect][]): void {
    const deadline = performance.now() + COVER_CHECK_MS;
    for (const [element, entry, rect] of onScreen) {
      if (performance.now() > deadline) return;
      const [first = rect, ...others] = element.getClientRects();
      const isUnderLayer = (box: DOMRect): boolean => isCoveredAt(element, box, 0.5);
      // A click goes to any part that shows, so one such part is enough.
      if (
        isUnderLayer(first) &&
        others.every(isUnderLayer) &&
        [0.1, 0.9].every((across) => isCoveredAt(element, first, across))
      )
        entry.states = [...(entry.states ?? []), 'covered'];
    }
  }

  return { markBehindModal, markCovered };
}
