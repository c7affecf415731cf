import type { PageElement } from '../page/reading.ts';

const MAX_REFS = 50_000;

/** These roles are named after their content, which may change while the element stays the same. */
const CONTAINERS = /^(scrollable|iframe|canvas|dialog|alertdialog|alert|status|progressbar|video|audio)$/;
const COUNTERS = /\([\d\s:]+\)|\d+ ?s(ec(ond)?s?)?\b/g;

/** A desktop's controls belong to no document. */
export type Referable = Pick<PageElement, 'id' | 'role' | 'name'> & { document?: object };

/**
 * Whether an element that now has this name is still the one that was shown. "Cart (2)" is still "Cart (1)", but
 * "Delete Bob" is not "Delete Ann".
 */
export function isSameElement(shown: Referable, name: string): boolean {
  if (shown.name === name || CONTAINERS.test(shown.role)) return true;
  return shown.name.replace(COUNTERS, '').trim() === name.replace(COUNTERS, '').trim();
}

/**
 * Gives elements their refs. A ref is never given twice, so a stale one cannot reach another element. Lists reuse
 * their elements for other rows, so one whose name changes gets a new ref.
 */
export class Refs<Element extends Referable> {
  readonly #elements = new Map<string, Element>();
  readonly #given = new WeakMap<object, Map<number, string>>();
  #last = 0;
  /** The element of the latest action. It keeps its ref, as when "Play" becomes "Pause". */
  actedOn: Pick<Element, 'document' | 'id'> | undefined;

  assignRef(element: Element): string {
    const given = this.#given.get(element.document ?? this) ?? new Map<number, string>();
    const known = given.get(element.id);
    const shown = known && this.#elements.get(known);
    const isActedOn = this.actedOn?.id === element.id && this.actedOn.document === element.document;
    const ref = known && shown && (isActedOn || isSameElement(shown, element.name)) ? known : `e${++this.#last}`;
    this.#given.set(element.document ?? this, given.set(element.id, ref));
    this.#elements.set(ref, element);
    if (this.#elements.size > MAX_REFS) this.#forgetOlderHalf();
    return ref;
  }

  /** Accepts the brackets and prefixes that models copy along with a ref. */
  findElement(ref: string): Element | undefined {
    return this.#elements.get(ref.trim().replace(/^(\[|@|ref=)+|\]$/g, ''));
  }

  #forgetOlderHalf(): void {
    for (const [ref, { document, id }] of [...this.#elements].slice(0, MAX_REFS / 2)) {
      this.#elements.delete(ref);
      const given = this.#given.get(document ?? this);
      if (given?.get(id) === ref) given.delete(id);
    }
  }
}
