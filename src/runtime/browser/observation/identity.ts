import type { PageElement } from '../page/reading.ts';
import type { Words } from './outline.ts';
import type { Pane, Surroundings } from './records.ts';

/** These roles are named after their content, which may change while the element stays the same. */
const CONTAINERS = /^(scrollable|iframe|canvas|dialog|alertdialog|alert|status|progressbar|video|audio)$/;
const FIELDS = /^(textbox|searchbox|combobox|spinbutton|listbox|slider)$/;
const TICKS = /^(checkbox|radio|switch)$/;
/** Counters and times, which run on while a record stays the same. */
const PASSING =
  /\([\d\s:]+\)|\b\d+ ?s(ec(ond)?s?)?\b( ago)?|\b(\d+|an?) ?(m|h|d|min|(minute|hour|day|week)s?) ago\b|\bjust now\b/gi;
/** Counts, amounts, clock times and shares. A number that may name a record, as in "#12", "A-7" or "1001", is left. */
const MEASURES = /(?<![\p{L}\d#]-?)(\d+([.,:]\d+)+|\d+ ?%|\d{1,2}(?!\d))/gu;

/** A desktop's controls belong to no document. */
export type Referable = Pick<PageElement, 'id' | 'role' | 'name' | 'href'> & { document?: object };

/** An element with what told it from others when it was read. It holds no part of the rest of that reading. */
export interface Sighting<Element extends Referable> {
  element: Element;
  surroundings?: Surroundings;
  /** Equal for an element and the one that a redraw puts in its place. It is absent if two elements would share it. */
  fingerprint?: string | undefined;
  /** Whether other elements had the same role and name. */
  hasEquals?: boolean;
  /** The exact words around it. When it has twins, they alone show that it was reused. */
  neighbours?: string;
}

export function steady(text: string): string {
  return text.replace(PASSING, '').trim();
}

/**
 * Whether an element that now has this name is still the one that was shown. "Cart (2)" is still "Cart (1)", but
 * "Delete Bob" is not "Delete Ann".
 */
export function isSameElement(shown: Referable, name: string): boolean {
  return shown.name === name || CONTAINERS.test(shown.role) || steady(shown.name) === steady(name);
}

export function spellWords({ words }: Surroundings): string {
  return words.map(({ text }) => steady(text)).join('\n');
}

/**
 * Whether a control is still under the heading, or in the dialog, that it was `shown` with. A pane that is reused for
 * Bob has another Delete button than Ann's. A topic may change through the control itself, as a calendar's does, or
 * through a field under it.
 */
export function isSameTopic(shown: Sighting<Referable>, now: Surroundings, touched: Sighting<Referable>[]): boolean {
  const spell = ({ surroundings }: Sighting<Referable>): string[] =>
    (surroundings?.topic ?? []).map(({ text }) => steady(text));
  const topic = spell(shown);
  if (topic.length === 0 || !now.topic || CONTAINERS.test(shown.element.role)) return true;
  const present = new Set([...now.words, ...(now.dialogWords ?? [])].map(({ text }) => steady(text)));
  if (topic.every((text) => present.has(text))) return true;
  const last = touched.at(-1);
  if (!last) return false;
  const isInput = FIELDS.test(last.element.role) || TICKS.test(last.element.role);
  return last.element.id === shown.element.id || (isInput && spell(last)[0] === topic[0]);
}

/**
 * Whether a control's pane, which may have no heading, is still about what it was `shown` with. What changes through
 * the pane's own controls does not count: that is how a calculator, a wizard or a form works.
 */
export function isSamePane(shown: Sighting<Referable>, now: Surroundings, touched: Sighting<Referable>[]): boolean {
  const { role, href = '#' } = shown.element;
  if (CONTAINERS.test(role) || role === 'tab' || !href.startsWith('#') || !now.panes) return true;
  const panes = shown.surroundings?.panes ?? [];
  const holds = ({ words }: Pane, { element }: Sighting<Referable>): boolean =>
    element.document === shown.element.document && words.some(({ from }) => from?.id === element.id);
  const isOurs = (pane: Pane): boolean =>
    touched.some((each) => each.element.id === shown.element.id || holds(pane, each));
  const later = now.panes.flatMap(({ words }) => words);
  return panes.every((pane) => isOurs(pane) || (hasOpening(pane, later) && !isRefilled(pane, later)));
}

function hasOpening({ opening }: Pane, later: Words[]): boolean {
  const subjectOf = ({ text }: Words): string => steady(text).replace(MEASURES, '').replace(/s\b/g, '').trim();
  const isSubject = (subject: string): boolean => /[\p{L}\d]/u.test(subject) && !/(…|\.\.\.)$/.test(subject);
  return opening.every(
    (words) =>
      !isSubject(subjectOf(words)) ||
      later.some(({ text }) => text === words.text) ||
      later.some((each) => subjectOf(each) === subjectOf(words)),
  );
}

/** A picker changes one field, and a reset empties them. Another record puts other values in several. */
function isRefilled({ words }: Pane, later: Words[]): boolean {
  const filledIn = (all: Words[]): PageElement[] =>
    all.flatMap(({ text, from }) => (from?.role === 'textbox' && text === from.value ? [from] : []));
  const values = new Map(filledIn(later).map(({ id, value }) => [id, value]));
  return filledIn(words).filter(({ id, value }) => (values.get(id) ?? value) !== value).length > 1;
}

/** Whether the meaning of an element depends on its record, even while the element itself stays on the page. */
export function isBoundToRecord({ element, surroundings, hasEquals }: Sighting<Referable>): boolean {
  if (CONTAINERS.test(element.role) || !surroundings?.item) return false;
  return hasEquals === true || (surroundings.item === 'marked' && !FIELDS.test(element.role));
}

/**
 * Whether `now` is the record that was `shown`: it still has every word that set that one apart. What is shared with
 * other rows, such as a status, may change. So may more in a record that we have `touched`, since an action is meant
 * to change it: its longest distinct words must stay.
 */
export function isSameRecord(shown: Surroundings, now: Surroundings, touched: Sighting<Referable>[]): boolean {
  const spelled = spellWords(shown);
  if (spelled === spellWords(now)) return true;
  if (!shown.item) return false;
  const ours = touched.filter(({ surroundings }) => surroundings && spellWords(surroundings) === spelled);
  const isOurs = ({ from }: Words): boolean => ours.some(({ element }) => element.id === from?.id);
  const isWording = (words: Words): boolean => /\p{L}/u.test(steady(words.text)) && words.from?.role !== 'button';
  const present = new Set(now.words.map(({ text }) => steady(text)));
  const isPresent = ({ text }: Words): boolean => present.has(steady(text));
  const distinct = shown.distinct.filter((words) => !isOurs(words));
  const [longest] = distinct.filter(isWording).sort((one, other) => other.text.length - one.text.length);
  if (!longest) return shown.words.every((words) => isOurs(words) || isPresent(words));
  return ours.length > 0
    ? isPresent(longest)
    : distinct.every((words) => words.from?.role === 'button' || isPresent(words));
}
