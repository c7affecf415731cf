import type { PageDocument } from '../page-document.ts';
import type { ViewElement } from './page-view.ts';

const MAX_REFS = 50_000;

/** These roles are named after their content, which may change while the element stays the same. */
const CONTAINERS = /^(scrollable|iframe|canvas|dialog|alertdialog|alert|status|progressbar|video|audio)$/;
const COUNTERS = /\([\d\s:]+\)|\d+ ?s(ec(ond)?s?)?\b/g;

/**
 * Whether an element that now has this name is still the one that was shown. "Cart (2)" is still "Cart (1)", but
 * "Delete Bob" is not "Delete Ann".
 */
export function isSameElement(shown: Pick<ViewElement, 'role' | 'name'>, name: string): boolean {
  if (shown.name === name || CONTAINERS.test(shown.role)) return true;
  return shown.name.replace(COUNTERS, '').trim() === name.replace(COUNTERS, '').trim();
}

/** Strips the brackets and prefixes that models copy along with a ref. */
export function bareRef(ref: string): string {
  return ref.trim().replace(/^(\[|@|ref=)+|\]$/g, '');
}

/**
 * Gives elements their refs. A ref is never given twice, so a stale one cannot reach another element. Lists reuse
 * their elements for other rows, so one whose name changes gets a new ref.
 */
export class Refs {
  readonly #elements = new Map<string, ViewElement>();
  readonly #given = new WeakMap<PageDocument, Map<number, string>>();
  #last = 0;
  /** The element of the latest action. It keeps its ref, as when "Play" becomes "Pause". */
  actedOn: Pick<ViewElement, 'document' | 'id'> | undefined;

  assignRef(element: ViewElement): string {
    const given = this.#given.get(element.document) ?? new Map<number, string>();
    const known = given.get(element.id);
    const shown = known && this.#elements.get(known);
    const isActedOn = this.actedOn?.id === element.id && this.actedOn.document === element.document;
    const ref = known && shown && (isActedOn || isSameElement(shown, element.name)) ? known : `e${++this.#last}`;
    this.#given.set(element.document, given.set(element.id, ref));
    this.#elements.set(ref, element);
    if (this.#elements.size > MAX_REFS) this.#forgetOlderHalf();
    return ref;
  }

  findElement(ref: string): ViewElement | undefined {
    return this.#elements.get(bareRef(ref));
  }

  #forgetOlderHalf(): void {
    for (const [ref, { document, id }] of [...this.#elements].slice(0, MAX_REFS / 2)) {
      this.#elements.delete(ref);
      const given = this.#given.get(document);
      if (given?.get(id) === ref) given.delete(id);
    }
  }
}
