import { clip } from '../../../base/text.ts';
import type { Observation } from '../../../protocol/observation.ts';
import type { PageElement } from '../page/reading.ts';
import { comparable } from './wording.ts';

const MAX_NAME_CHARS = 200;
const MAX_VALUE_CHARS = 1000;
const MAX_HREF_CHARS = 100;
const MAX_ADDRESS_CHARS = 8192;
const MAX_OPTIONS = 25;
/** A brief view lists all of a short list's options, and the start of a longer one's. */
const BRIEF_OPTIONS = { whole: 12, start: 4 };
/** A group's name is cut shorter, because it only repeats the lines that follow it. */
const GROUP_NAME_CHARS = 60;
const NOT_BRIEF = /^(group|focused|collapsed|unchecked|draggable|scrolled=0\/.*)$/;

export type Scrub = (text: string) => string;

export interface ElementStyle {
  scrub: Scrub;
  refOf(element: PageElement): string;
  maxChars: number;
  /** What is searched for, in comparable form. Options that match it are shown first, and addresses whole. */
  wanted?: string | undefined;
  /** Whether to leave out addresses, the ends of long lists of options, and states that are the usual ones. */
  isBrief?: boolean;
}

/** The name as observations show it, which is also the name that targets use. */
export function shownName({ name, states }: PageElement, scrub: Scrub): string {
  return clip(scrub(name), states?.includes('group') ? GROUP_NAME_CHARS : MAX_NAME_CHARS);
}

function statesOf({ role, states = [] }: PageElement, { isBrief }: ElementStyle): string {
  // Only its state says that a box with no role is one to tick.
  const isUsual = (state: string): boolean => NOT_BRIEF.test(state) && !(state === 'unchecked' && role === 'clickable');
  const shown = isBrief ? states.filter((state) => !isUsual(state)) : states;
  return shown.length > 0 ? `(${shown.join(', ')})` : '';
}

function optionsOf({ options = [] }: PageElement, { scrub, wanted, isBrief }: ElementStyle): string {
  if (options.length === 0) return '';
  const matching = wanted ? options.filter((option) => comparable(scrub(option)).includes(wanted)) : [];
  const most = isBrief && !wanted && options.length > BRIEF_OPTIONS.whole ? BRIEF_OPTIONS.start : MAX_OPTIONS;
  const shown = (matching.length > 0 ? matching : options).slice(0, most);
  const more =
    options.length > shown.length
      ? ` and ${options.length - shown.length} more${isBrief ? '' : ' (find searches them)'}`
      : '';
  return `options=${JSON.stringify(shown.map((option) => clip(scrub(option), 60)))}${more}`;
}

function addressOf({ role, name, href }: PageElement, { scrub, wanted, isBrief }: ElementStyle): string | undefined {
  if (!href) return undefined;
  if (wanted !== undefined) return isBrief && href.startsWith('#') ? undefined : scrub(href);
  return role === 'img' || (isBrief && name !== '' && role !== 'document')
    ? undefined
    : clip(scrub(href), MAX_HREF_CHARS);
}

function placeOf({ role, name, states, box }: PageElement, { isBrief }: ElementStyle): string {
  const isNamedIcon = role === 'clickable' && name !== '' && !states?.some((state) => state.startsWith('shape='));
  if (!box || (isBrief && isNamedIcon && Math.max(box.width, box.height) < 64)) return '';
  return `at x=${Math.round(box.x)} y=${Math.round(box.y)} w=${Math.round(box.width)} h=${Math.round(box.height)}`;
}

/** Writes an element as an observation's text shows it, and as its list of elements does. */
export function describeElement(
  element: PageElement,
  style: ElementStyle,
): { text: string; element: Observation['elements'][number] } {
  const { scrub, isBrief } = style;
  const { role, states = [], text } = element;
  const ref = style.refOf(element);
  const name = shownName(element, scrub);
  const value = element.value === undefined ? undefined : clip(scrub(element.value), MAX_VALUE_CHARS);
  const href = addressOf(element, style);
  const isSaidNext = states.includes('group') && !element.isLabelled;
  const words = [
    isBrief && role === 'clickable' ? `[${ref}]` : `[${ref}] ${role}`,
    name && !isSaidNext && JSON.stringify(name),
    value && `value=${JSON.stringify(value)}`,
    text &&
      !name.toLowerCase().includes(text.toLowerCase()) &&
      !isSaidNext &&
      !(isBrief && value && element.isNameBorrowed) &&
      `text=${JSON.stringify(clip(scrub(text), MAX_NAME_CHARS))}`,
    statesOf(element, style),
    href && `-> ${href}`,
    placeOf(element, style),
    optionsOf(element, style),
  ];
  const shownValue = value ?? states.find((state) => /^(checked|unchecked|mixed)$/.test(state));
  const entry = {
    ref,
    role,
    name,
    ...(shownValue !== undefined && { value: shownValue }),
    ...(href && style.wanted !== undefined && { href: clip(href, MAX_ADDRESS_CHARS) }),
  };
  return { text: clip(words.filter(Boolean).join(' '), style.maxChars), element: entry };
}
