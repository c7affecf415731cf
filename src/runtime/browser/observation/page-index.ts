import { createHash } from 'node:crypto';
import type { PageDocument } from '../page-document.ts';
import type { Scrub } from './element-text.ts';
import { isSamePane, isSameRecord, type Sighting, spellWords, steady } from './identity.ts';
import { Landmarks } from './landmarks.ts';
import { Outline, type Words } from './outline.ts';
import { elementsOf, type PageView, type ViewElement, type ViewLine } from './page-view.ts';
import { Records, type Surroundings } from './records.ts';

/** In a longer list of equal controls, only this many on each side are checked for being twins. */
const NEAR_EQUALS = 300;

/** Looks up what surrounds the elements of one reading of a page. It works nothing out until it is asked. */
export class PageIndex {
  readonly view: PageView;
  readonly #scrub: Scrub;
  readonly tabId: string;
  readonly #records = new Map<PageDocument, Records>();
  readonly #surroundings = new Map<ViewElement, Surroundings>();
  readonly #spelled = new Map<ViewElement, string>();
  #elements: ViewElement[] | undefined;
  #equals: Map<string, ViewElement[]> | undefined;
  #boilerplate: Set<ViewElement> | undefined;

  constructor(view: PageView, tabId: string, scrub: Scrub) {
    this.view = view;
    this.tabId = tabId;
    this.#scrub = scrub;
  }

  get elements(): ViewElement[] {
    this.#elements ??= elementsOf(this.view.lines);
    return this.#elements;
  }

  find({ document, id }: Pick<ViewElement, 'document' | 'id'>): ViewElement | undefined {
    return this.elements.find((each) => each.id === id && each.document === document);
  }

  /** Returns the elements that have this one's role and name. */
  equalsOf(element: ViewElement): ViewElement[] {
    const keyOf = ({ role, name }: ViewElement): string => `${role} ${steady(name)}`;
    if (!this.#equals) {
      this.#equals = new Map();
      for (const each of this.elements) {
        const equals = this.#equals.get(keyOf(each));
        if (equals) equals.push(each);
        else this.#equals.set(keyOf(each), [each]);
      }
    }
    return this.#equals.get(keyOf(element)) ?? [];
  }

  /** Returns the elements that may stand where a redraw has removed or reused the one that was shown. */
  successorsOf(shown: Sighting<ViewElement>, touched: Sighting<ViewElement>[]): ViewElement[] {
    const equals = this.equalsOf(shown.element);
    const { element, surroundings, fingerprint } = shown;
    const same = equals.find(
      (each) => each.href === element.href && this.#isInert(each) && this.sightingOf(each).fingerprint === fingerprint,
    );
    if (same) return [same];
    const inRecord = equals.filter(
      (each) =>
        each.document === element.document &&
        surroundings &&
        isSameRecord(surroundings, this.surroundingsOf(each), touched) &&
        isSamePane(shown, this.surroundingsOf(each), touched),
    );
    // One of two twins may have gone, and nothing says which.
    return fingerprint === undefined && inRecord.length === 1 ? [] : inRecord;
  }

  /** Whether this reading had an element that the `later` one has, or one like it in the same place. */
  showsLike(element: ViewElement, later: PageIndex): boolean {
    const isSeen = ({ states }: ViewElement): boolean => !states?.includes('unseen');
    const spelled = later.#spell(element);
    return this.equalsOf(element).some(
      (each) =>
        isSeen(each) &&
        ((each.id === element.id && each.document === element.document) || this.#spell(each) === spelled),
    );
  }

  textsAround(element: ViewElement | ViewLine): string[] {
    return this.recordsOf(element).textsAround(element);
  }

  linesAround(line: ViewLine): ViewLine[] | undefined {
    return this.recordsOf(line).linesAround(line) as ViewLine[] | undefined;
  }

  isBoilerplate(element: ViewElement): boolean {
    this.#boilerplate ??= new Set(elementsOf(this.view.lines.filter(({ isBoilerplate }) => isBoilerplate)));
    return this.#boilerplate.has(element);
  }

  /** Returns the words of an element's row or card, which may be the only one of its list. */
  ownWordsOf(element: ViewElement): Words[] {
    const { item, words } = this.surroundingsOf(element);
    return item ? words : this.landmarksOf(element).wordsOfLoneCard(element);
  }

  surroundingsOf(element: ViewElement): Surroundings {
    const found =
      this.#surroundings.get(element) ?? this.recordsOf(element).surroundingsOf(element, this.isBoilerplate(element));
    this.#surroundings.set(element, found);
    return found;
  }

  sightingOf(element: ViewElement): Sighting<ViewElement> {
    const equals = this.equalsOf(element);
    const place = equals.indexOf(element);
    const spelled = this.#spell(element);
    const twins = equals
      .slice(Math.max(0, place - NEAR_EQUALS), place + NEAR_EQUALS)
      .filter((each) => this.#spell(each) === spelled);
    // Twins that only lead somewhere can stand in for each other.
    const isTold = twins.length <= 1 || this.#isInert(element);
    const fingerprint = isTold
      ? createHash('sha1')
          .update(`${twins.indexOf(element)}\n${spelled}`)
          .digest('base64')
      : undefined;
    const surroundings = this.surroundingsOf(element);
    const beside = surroundings.item
      ? surroundings.words.filter(({ from }) => from?.value === undefined && from?.role !== 'button')
      : this.recordsOf(element).wordsBeside(element, equals[place - 1], equals[place + 1]);
    // A bare number beside a control is more often its count than its name.
    const neighbours = beside.flatMap(({ text }) => (/\p{L}/u.test(text) ? [text] : [])).join('\n');
    return { element, surroundings, fingerprint, hasEquals: equals.length > 1, neighbours };
  }

  /** A link with an address of its own means the same on every page of a site. An image may be any record's button. */
  #isInert(element: ViewElement): boolean {
    if (element.role === 'scrollable') return true;
    const { role, href = '#' } = element;
    return (
      role === 'link' && !href.startsWith('#') && (!this.surroundingsOf(element).item || this.#isOwnAddress(element))
    );
  }

  #isOwnAddress(element: ViewElement): boolean {
    const equals = this.equalsOf(element);
    return equals.length === 1 || equals.slice(0, 2).some(({ href }) => href !== element.href);
  }

  #spell(element: ViewElement): string {
    const known = this.#spelled.get(element);
    if (known) return known;
    const { document, role, name, href } = element;
    const place = this.#isInert(element)
      ? [this.tabId, this.view.readings.get(document)?.origin]
      : [document.key, spellWords(this.surroundingsOf(element))];
    const spelled = [role, steady(name), href, ...place].join('\n');
    this.#spelled.set(element, spelled);
    return spelled;
  }

  recordsOf({ document }: ViewElement | ViewLine): Records {
    const { lines = [], records = [] } = this.view.readings.get(document) ?? {};
    const found = this.#records.get(document) ?? new Records(new Outline(lines, records, this.#scrub));
    this.#records.set(document, found);
    return found;
  }

  landmarksOf(element: ViewElement): Landmarks {
    return new Landmarks(this.recordsOf(element).outline);
  }
}
