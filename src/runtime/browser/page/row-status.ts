import type { Collection } from './collection-parts.ts';
import type { AroundRows } from './reading.ts';
import type { Tree } from './tree.ts';

export type RowStatus = ReturnType<typeof createRowStatus>;

/** Reads what a page says about its rows: that more are coming, which page this is, or that something failed. */
export function createRowStatus(tree: Tree) {
  const LOADING = /^((loading|fetching|please wait)( (more|data|rows|results|items))*(…|\.*)|processing(…|\.{3}))$/i;
  const SPINNER = '[role=progressbar]:not([aria-valuenow]), progress:not([value])';
  const MAX_SIGN_CHARS = 500;
  const CURRENT = '[aria-current=page], [aria-current=true], [class*=pagin i] :is(.active, .current, [class*=-active])';
  const MAX_WRAPPERS = 3;
  const MAX_LINES = 2000;

  const isSeen = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    element.getBoundingClientRect().height > 1;

  function saysLoading(element: Element | null | undefined): boolean {
    if (!element || element.textContent.length > MAX_SIGN_CHARS || !isSeen(element)) return false;
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count
    const text = element instanceof HTMLElement ? element.innerText.trim() : '';
    if (text !== '') return LOADING.test(text);
    const spins = (each: Element): boolean =>
      each.matches(SPINNER) ||
      (each.matches('[class*=spin i], [class*=load i]') && each.getAnimations({ subtree: true }).length > 0);
    return [element, ...element.querySelectorAll('*')].some((each) => spins(each) && isSeen(each));
  }

  function boxesAround(box: Element): Element[] {
    const found: Element[] = [];
    tree.closest(box, (each) => found.push(each) < 0);
    return found;
  }

  function isLoading({ box, items, notice }: Collection): boolean {
    if (box.closest('[aria-busy=true]') || box.querySelector(':scope > [aria-busy=true]')) return true;
    const beside = boxesAround(box)
      .slice(0, MAX_WRAPPERS)
      .flatMap((each) => [each.previousElementSibling, each.nextElementSibling]);
    return [notice, items.at(-1), box.lastElementChild, ...beside].some(saysLoading);
  }

  function linesOf(node: Node): string[] {
    const isShown = node instanceof HTMLElement && node.checkVisibility();
    // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count
    const text = isShown ? node.innerText : node instanceof Text ? node.data : '';
    return text.split('\n').flatMap((line) => line.replace(/\s+/g, ' ').trim() || []);
  }

  /** With no collection, as when a message has taken its place, the whole page is read. */
  function readAround(collection: Collection | undefined): AroundRows {
    if (!collection) return { lines: linesOf(document.body).slice(0, MAX_LINES) };
    const { box, items, notice, footers = [], rowCells } = collection;
    const rows = new Set<Node>(items);
    const inside = collection.headers || rowCells ? [] : [...box.childNodes].filter((each) => !rows.has(each));
    const boxes = boxesAround(box);
    const outside = boxes.flatMap((each) => [...(each.parentNode?.childNodes ?? [])].filter((node) => node !== each));
    const near = [notice ?? [], footers, inside, outside].flat();
    const marked = near.flatMap((each) => (each instanceof Element ? [...each.querySelectorAll(CURRENT)] : []));
    const current = marked.find((each) => /^\d+$/.test(each.textContent.trim()) && isSeen(each));
    return { lines: near.flatMap(linesOf).slice(0, MAX_LINES), currentPage: current && Number(current.textContent) };
  }

  return { saysLoading, isLoading, readAround, boxesAround };
}
