import type { Target } from '../../../protocol/action.ts';
import type { PageElement } from '../page/reading.ts';
import { type Scrub, shownName } from './rows.ts';
import { comparable } from './wording.ts';

const MAX_SUGGESTIONS = 5;
/** Roles that people do not tell apart by sight. */
const KINDRED_ROLES = [
  ['textbox', 'searchbox', 'combobox', 'spinbutton'],
  ['combobox', 'listbox'],
  ['button', 'clickable', 'generic'],
  ['checkbox', 'switch'],
  ['img', 'image'],
];

function plain(name: string): string {
  return comparable(name).replace(/[\s:*]+$/, '');
}

/**
 * Returns the elements that a target names. A name is never matched in part, since "Delete" must not find "Delete all".
 * Names are compared scrubbed, so that a target cannot be used to guess a secret.
 */
export function matchesOf<Element extends PageElement>(
  elements: Element[],
  { role, name }: Target,
  scrub: Scrub,
): Element[] {
  const wantedRole = role.trim().toLowerCase();
  const kindred = KINDRED_ROLES.filter((roles) => roles.includes(wantedRole)).flat();
  const wantedName = plain(name);
  for (const roles of [[wantedRole], kindred]) {
    const candidates = elements.filter((element) => roles.includes(element.role));
    const exact = candidates.filter((element) => shownName(element, scrub) === name);
    if (exact.length > 0) return exact;
    const names = (element: Element): string[] => [shownName(element, scrub), scrub(element.name)];
    const loose = candidates.filter((element) => names(element).some((each) => plain(each) === wantedName));
    if (loose.length > 0) return loose;
  }
  return [];
}

/** Builds a target that finds the same element on a fresh load of the page. */
export function targetOf<Element extends PageElement & { document?: unknown }>(
  element: Element,
  elements: Element[],
  scrub: Scrub,
): Target {
  const isSame = (other: Element): boolean => other.id === element.id && other.document === element.document;
  const current = elements.find(isSame) ?? element;
  const target = { role: current.role, name: shownName(current, scrub) };
  const equals = matchesOf(elements, target, scrub);
  const nth = equals.findIndex(isSame);
  return equals.length > 1 && nth >= 0 ? { ...target, nth } : target;
}

export function suggestionsFor<Element extends PageElement>(
  elements: Element[],
  target: Target,
  scrub: Scrub,
): Element[] {
  const words = plain(target.name).split(' ').filter(Boolean);
  const scored = elements.map((element) => {
    const name = plain(shownName(element, scrub));
    return {
      element,
      score: words.filter((word) => name.includes(word)).length + (element.role === target.role ? 0.5 : 0),
    };
  });
  const best = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return best.slice(0, MAX_SUGGESTIONS).map(({ element }) => element);
}
