import type { PageDocument } from '../browser/page-document.ts';
import type { ViewElement } from './page-view.ts';

const MAX_REFS = 50_000;

/** Gives elements their refs. A ref is never given twice, so a stale one cannot reach another element. */
export class Refs {
  readonly #elements = new Map<string, ViewElement>();
  readonly #given = new WeakMap<PageDocument, Map<number, string>>();
  #last = 0;

  refOf(element: ViewElement): string {
    const given = this.#given.get(element.document) ?? new Map<number, string>();
    const ref = given.get(element.id) ?? `e${++this.#last}`;
    this.#given.set(element.document, given.set(element.id, ref));
    this.#elements.set(ref, element);
    if (this.#elements.size > MAX_REFS) this.#forgetOlderHalf();
    return ref;
  }

  elementOf(ref: string): ViewElement | undefined {
    // Models copy the brackets too.
    return this.#elements.get(ref.trim().replace(/^(\[|@|ref=)+|\]$/g, ''));
  }

  #forgetOlderHalf(): void {
    for (const [ref, { document, id }] of [...this.#elements].slice(0, MAX_REFS / 2)) {
      this.#elements.delete(ref);
      this.#given.get(document)?.delete(id);
    }
  }
}
