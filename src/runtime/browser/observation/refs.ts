import {
  isBoundToRecord,
  isSameElement,
  isSamePane,
  isSameRecord,
  isSameTopic,
  type Referable,
  type Sighting,
} from './identity.ts';

const MAX_REFS = 50_000;
const MAX_TOUCHED = 100;

/**
 * Gives elements their refs. A ref stays with what it means: it moves to the element that a redraw puts in its place,
 * and leaves an element that a list reuses for another record. It is never given to anything else.
 */
export class Refs<Element extends Referable> {
  readonly #sightings = new Map<string, Sighting<Element>>();
  readonly #given = new WeakMap<object, Map<number, string>>();
  readonly #byFingerprint = new Map<string, string>();
  #last = 0;
  /** The element of the latest action. It keeps its ref, as when "Play" becomes "Pause". */
  actedOn: Pick<Element, 'document' | 'id'> | undefined;
  /** The elements that were acted on since the last observation. */
  touched: Sighting<Element>[] = [];

  noteTouched(sighting: Sighting<Element>): void {
    this.touched = [...this.touched.slice(1 - MAX_TOUCHED), sighting];
  }

  assignRef(sighting: Sighting<Element>): string {
    const { element } = sighting;
    const given = this.#given.get(element.document ?? this) ?? new Map<number, string>();
    const known = given.get(element.id);
    const shown = known ? this.#sightings.get(known) : undefined;
    const isActedOn = this.actedOn?.id === element.id && this.actedOn.document === element.document;
    const isKept = shown?.element.id === element.id && this.isStillSame(shown, sighting, isActedOn);
    const { fingerprint } = sighting;
    const ref = (isKept ? known : this.#findRedrawn(sighting)) ?? `e${++this.#last}`;
    this.#forgetFingerprint(ref);
    if (fingerprint) this.#byFingerprint.set(fingerprint, ref);
    this.#given.set(element.document ?? this, given.set(element.id, ref));
    this.#sightings.set(ref, sighting);
    if (this.#sightings.size > MAX_REFS) this.#forgetOlderHalf();
    return ref;
  }

  /** Whether one and the same element still means what it did when it was shown. */
  isStillSame(shown: Sighting<Element>, now: Sighting<Element>, mayBeRenamed = false): boolean {
    if (!mayBeRenamed && !isSameElement(shown.element, now.element.name)) return false;
    if (!shown.surroundings || !now.surroundings) return true;
    if (shown.fingerprint === undefined && shown.neighbours !== now.neighbours) return false;
    if (isBoundToRecord(shown)) return isSameRecord(shown.surroundings, now.surroundings, this.touched);
    return isSameTopic(shown, now.surroundings, this.touched) && isSamePane(shown, now.surroundings, this.touched);
  }

  /** Accepts the brackets and prefixes that models copy along with a ref. */
  findSighting(ref: string): Sighting<Element> | undefined {
    return this.#sightings.get(ref.trim().replace(/^(\[|@|ref=)+|\]$/g, ''));
  }

  findElement(ref: string): Element | undefined {
    return this.findSighting(ref)?.element;
  }

  #findRedrawn({ fingerprint = '', surroundings }: Sighting<Element>): string | undefined {
    const ref = this.#byFingerprint.get(fingerprint);
    const shown = ref ? this.#sightings.get(ref) : undefined;
    return shown && (!surroundings || isSamePane(shown, surroundings, this.touched)) ? ref : undefined;
  }

  #forgetFingerprint(ref: string): void {
    const fingerprint = this.#sightings.get(ref)?.fingerprint;
    if (fingerprint && this.#byFingerprint.get(fingerprint) === ref) this.#byFingerprint.delete(fingerprint);
  }

  #forgetOlderHalf(): void {
    for (const [ref, { element }] of [...this.#sightings].slice(0, MAX_REFS / 2)) {
      this.#forgetFingerprint(ref);
      this.#sightings.delete(ref);
      const given = this.#given.get(element.document ?? this);
      if (given?.get(element.id) === ref) given.delete(element.id);
    }
  }
}
