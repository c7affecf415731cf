import { createHash } from 'node:crypto';
import type { Target } from '../../../protocol/action.ts';
import type { Anchor } from '../../../protocol/trace.ts';
import type { Scrub } from './element-text.ts';
import { steady } from './identity.ts';
import type { PageIndex } from './page-index.ts';
import type { ViewElement } from './page-view.ts';
import { matchesOf } from './targets.ts';
import { comparable } from './wording.ts';

/** A digest is too short to give its words away, and long enough to tell when they have changed. */
const DIGEST_CHARS = 5;

function normal(text: string): string {
  return comparable(steady(text) || text).replace(/[\s:*]+$/, '');
}

/** Stands in an anchor for words that are too long to keep, or that a person may have typed. */
export function digestOf(text: string): string {
  if (/^~[\da-f]{5}$/.test(text)) return text;
  return `~${createHash('sha256').update(normal(text)).digest('hex').slice(0, DIGEST_CHARS)}`;
}

export function isSameWording(kept: string, shown: string): boolean {
  return normal(kept) === normal(shown) || (kept.startsWith('~') && kept === digestOf(shown));
}

/** Returns the elements of this role and name that are, or are not, in a dialog. */
export function findNamed(page: PageIndex, { role, name }: Target, inDialog: boolean, scrub: Scrub): ViewElement[] {
  const named = matchesOf(page.elements, { role, name }, scrub).filter(
    (element) => page.landmarksOf(element).isInDialog(element) === inDialog,
  );
  // The boxes that a library draws around a control often carry its name too.
  const controls = preferring(named, ({ states }) => !states?.includes('group'));
  return inDialog ? preferring(controls, ({ states }) => !states?.includes('covered')) : controls;
}

function preferring(elements: ViewElement[], isBetter: (element: ViewElement) => boolean): ViewElement[] {
  return elements.some(isBetter) ? elements.filter(isBetter) : elements;
}

/** Keeps those of the `named` elements that are in the record, and under the title, that the anchor gives. */
export function narrow(
  page: PageIndex,
  named: ViewElement[],
  within: string | undefined,
  anchor: Anchor,
): ViewElement[] {
  const { column, recorded, under } = anchor;
  const titlesOf = (element: ViewElement): string[] => page.landmarksOf(element).titlesOf(element);
  const wordsOf = (element: ViewElement): string[] => page.ownWordsOf(element).map(({ text }) => text);
  const has = (texts: string[], kept: string): boolean => texts.some((text) => isSameWording(kept, text));
  // A key is compared whole, since "Plan (2)" and "Plan (3)" are two records.
  const hasKey = (texts: string[], key: string): boolean => texts.some((text) => comparable(text) === comparable(key));
  let found = named;
  if (within !== undefined) {
    found = found.filter((element) =>
      recorded ? hasKey(wordsOf(element), within) : has([...wordsOf(element), ...titlesOf(element)], within),
    );
    if (column !== undefined) {
      found = found.filter((element) =>
        page
          .landmarksOf(element)
          .cellsBeside(element)
          .some((cell) => has(cell.headers, column) && hasKey(cell.texts, within)),
      );
    }
    if (recorded && hasKey(recorded, within))
      found = found.filter((element) =>
        recorded.every((kept) => has([...wordsOf(element), ...titlesOf(element)], kept)),
      );
  }
  if (under !== undefined && found.length > 0) {
    // A section that has a title of its own is no longer just a part of what is under the page's.
    const isUnder = (element: ViewElement): boolean =>
      has(titlesOf(element), under) && isSameWording(under, page.landmarksOf(element).sectionTitleOf(element) ?? under);
    // An export also gives the words of a lone box as its title, where they may differ next time.
    const held = found.filter((element) => isUnder(element) || has(wordsOf(element), under));
    const isTitleThere = (): boolean => found.some((element) => has(page.landmarksOf(element).allTitles(), under));
    if (held.length > 0 || isTitleThere()) found = held;
  }
  const [{ href = '#' } = {}] = found;
  const leadToOnePlace = isAddress(href) && found.every((element) => element.href === href);
  return leadToOnePlace ? found.slice(0, 1) : found;
}

/** A link to "#" or to a script does whatever its own row's handler does. */
export function isAddress(href: string): boolean {
  return !/^(#!?|javascript:.*)?$/i.test(href);
}

/** Returns what surrounds one of several twins, in the form in which an anchor keeps it. */
export function describeAround(page: PageIndex, element: ViewElement, twins: ViewElement[]): string[] {
  const near = twins.filter(({ document }) => document === element.document);
  const [before, after] = page.landmarksOf(element).wordsAroundTwin(element, near);
  return [...before, '^', ...after];
}
