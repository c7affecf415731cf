import { escapeRegExp } from '../../../base/text.ts';
import { ANY_ROLE, type Target } from '../../../protocol/action.ts';
import type { PageElement } from '../page/reading.ts';
import { type Scrub, shownName } from './element-text.ts';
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

/** These only say something, so a control with the same name is what a target of any role means. */
const PASSIVE_ROLES = /^(heading|img|dialog|alertdialog|alert|status|scrollable|iframe)$/;
const MAX_WITHIN_CHARS = 60;
const LETTER = '[\\p{Script=Latin}\\p{N}]';
const JOINER = '[-_.,/+]';

/** `records` are the scrubbed texts of the rows, cards, dialogs and sections that hold it, innermost first. */
type Candidate = PageElement & { records?: string[] };

function plain(name: string): string {
  return comparable(name.replaceAll('\\|', '|')).replace(/[\s:*]+$/, '');
}

/** Drops the icons and counts that a person would not say, as in "⚙ Settings ▾" or "Inbox (3)". */
function spoken(name: string): string {
  return plain(name)
    .replace(/^[^\p{L}\p{N}]+ |^\p{So}+|( [^\p{L}\p{N}]+|\p{So}+|\.{3}| \(\d+\))$/gu, '')
    .trim();
}

/** Returns tests of a name, from the strictest. Without a role the strict ones are left out, so that no match is overlooked. */
function nameTests({ role, name }: Target, scrub: Scrub): ((element: Candidate) => boolean)[] {
  const wanted = plain(name);
  const isExact = (element: Candidate): boolean => shownName(element, scrub) === name;
  const isPlain = (element: Candidate): boolean =>
    [shownName(element, scrub), scrub(element.name)].some((each) => plain(each) === wanted);
  const isSpoken = (element: Candidate): boolean =>
    isPlain(element) ||
    (wanted !== '' && [element.name, element.text].some((each) => each && spoken(scrub(each)) === wanted));
  const isLead = ({ lead }: Candidate): boolean => lead !== undefined && plain(scrub(lead)) === wanted;
  return role === ANY_ROLE ? [isSpoken, isLead] : [isExact, isPlain, isSpoken, isLead];
}

/** Keeps the elements whose own record has these words. Words that make a whole cell or line count for more. */
export function filterWithin<Element>(
  elements: Element[],
  within: string,
  recordsOf: (element: Element) => string[],
): Element[] {
  const wanted = plain(within.replaceAll('\\n', ' ').replaceAll(' | ', ' '));
  // "INV-10" is no word of "INV-10-2", nor "ann@x.com" of "jo.ann@x.com".
  const phrase = new RegExp(`(?<!${LETTER}${JOINER}?)${escapeRegExp(wanted)}(?!${JOINER}?${LETTER})`, 'u');
  const records = elements.map(recordsOf);
  const tests = [
    (text: string) => text.split('\n').some((line) => plain(line) === wanted),
    (text: string) => phrase.test(plain(text)),
  ];
  for (const test of tests) {
    const held = records.map((texts) => texts.findIndex(test));
    // A dialog that holds the words through one of its sections does not also lend them to its other controls.
    const wider = new Set(
      records.flatMap((texts, index) =>
        texts.filter((text, level) => level > (held[index] ?? 0) && text !== texts[held[index] ?? 0] && test(text)),
      ),
    );
    const texts = records.map((each, index) => each[held[index] ?? -1]);
    const shortest = texts.reduce(
      (least, text) => (text && (!least || text.length < least.length) ? text : least),
      undefined,
    );
    const holdsRow = (text: string): boolean =>
      shortest !== undefined && text.includes(shortest) && text.length > shortest.length * 2;
    const found = elements.filter((_, index) => {
      const text = texts[index];
      return text !== undefined && !wider.has(text) && !holdsRow(text);
    });
    if (found.length > 0) return found;
  }
  return [];
}

/**
 * Returns the elements that a target names. A name is never matched in part, since "Delete" must not find "Delete all".
 * Names are compared scrubbed, so that a target cannot be used to guess a secret.
 */
export function matchesOf<Element extends Candidate>(
  elements: Element[],
  target: Target,
  scrub: Scrub,
  recordsOf = (element: Element): string[] => (element.records ?? []).map(scrub),
): Element[] {
  const { role, within } = target;
  const wantedRole = role.trim().toLowerCase();
  const kindred = KINDRED_ROLES.filter((roles) => roles.includes(wantedRole)).flat();
  const roleTests =
    wantedRole === ANY_ROLE
      ? [(each: string) => !PASSIVE_ROLES.test(each), () => true]
      : [(each: string) => each === wantedRole, (each: string) => kindred.includes(each)];
  for (const hasRole of roleTests) {
    const candidates = elements.filter((element) => hasRole(element.role));
    for (const hasName of nameTests(target, scrub)) {
      const named = candidates.filter(hasName);
      const found = within === undefined ? named : filterWithin(named, within, recordsOf);
      if (found.length > 0) return found;
    }
  }
  return [];
}

/** Where an element is, in terms that a target can use. */
export interface Whereabouts<Element> {
  recordsOf(element: Element): string[];
  /** Words that may tell the element's record from the others, the best first. */
  landmarks: string[];
}

/** Builds a target that finds the same element on a fresh load of the page. */
export function targetOf<Element extends Candidate & { document?: unknown }>(
  element: Element,
  elements: Element[],
  scrub: Scrub,
  whereabouts?: Whereabouts<Element>,
): Target {
  const isSame = (other: Element): boolean => other.id === element.id && other.document === element.document;
  const current = elements.find(isSame) ?? element;
  const target = { role: current.role, name: shownName(current, scrub) };
  const equals = matchesOf(elements, target, scrub);
  const nth = equals.findIndex(isSame);
  if (equals.length <= 1 || nth < 0) return target;
  // Rows come and go, so their words outlast their places.
  const within = whereabouts?.landmarks.find((words) => {
    const found = words.length <= MAX_WITHIN_CHARS ? filterWithin(equals, words, whereabouts.recordsOf) : [];
    return found.length === 1 && found.every(isSame);
  });
  return within ? { ...target, within } : { ...target, nth };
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
