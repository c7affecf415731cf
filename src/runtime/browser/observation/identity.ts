import type { PageElement } from '../page/reading.ts';
import type { Surroundings, Words } from './records.ts';

/** These roles are named after their content, which may change while the element stays the same. */
const CONTAINERS = /^(scrollable|iframe|canvas|dialog|alertdialog|alert|status|progressbar|video|audio)$/;
const FIELDS = /^(textbox|searchbox|combobox|spinbutton|listbox|slider)$/;
const TICKS = /^(checkbox|radio|switch)$/;
/** Counters and times, which run on while a record stays the same. */
const PASSING =
  /\([\d\s:]+\)|\b\d+ ?s(ec(ond)?s?)?\b( ago)?|\b(\d+|an?) ?(m|h|d|min|(minute|hour|day|week)s?) ago\b|\bjust now\b/gi;

/** A desktop's controls belong to no document. */
export type Referable = Pick<PageElement, 'id' | 'role' | 'name'> & { document?: object };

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
