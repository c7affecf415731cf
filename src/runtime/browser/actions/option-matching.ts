import { clip } from '../../../base/text.ts';
import { failure } from '../interruption.ts';
import type { Scrub } from '../observation/element-text.ts';
import { comparable } from '../observation/wording.ts';
import type { ListOption } from '../page/reading.ts';

export const MAX_LISTED_OPTIONS = 20;
export const MAX_OPTION_CHARS = 60;
const WORDS = new Intl.Segmenter('en', { granularity: 'word' });
/** What may turn a part into its opposite, in the rest of a label. The part itself is written as an ellipsis. */
const NEGATIONS = [
  /(?<!\p{L})(not|no(?!\.)|non|none|never|cannot|without|except|excluding|excl)(?!\p{L})|n't/u,
  /(?<!\p{L})(nicht|kein\p{L}*|ohne|pas|sans|sin|senza|não|sem|niet|geen|zonder|inte|ikke|nie|не|нет|без)(?!\p{L})/u,
  /(?<!\p{L})(un|in|de|dis|ex|anti)-…|…[ -](free|less)(?!\p{L})|[非不無无未没]…|…(なし|ない|しない|以外)/u,
];

export interface Matches {
  options: ListOption[];
  /** Whether the options have the whole label or value that was asked for, and not only a part of the label. */
  isExact: boolean;
}

/** Parts are looked for only in scrubbed labels, so that a list cannot be used to guess a secret. */
export function matchOptions(options: ListOption[], wanted: string, scrub: Scrub): Matches {
  const [tidied, folded] = [wanted.replace(/\s+/g, ' ').trim(), comparable(wanted)];
  const labelled = options.map((option) => ({ option, label: comparable(scrub(option.label)) }));
  const where = (isMatch: (each: (typeof labelled)[number]) => boolean): ListOption[] =>
    labelled.filter(isMatch).map(({ option }) => option);
  const exact = [
    where(({ option }) => option.label === tidied),
    where(({ option }) => option.value === wanted),
    where(({ label }) => label === folded),
  ].find(({ length }) => length > 0);
  if (exact) return { options: exact, isExact: true };
  return { options: folded === '' ? [] : where(({ label }) => restOf(label, folded) !== undefined), isExact: false };
}

/** Returns the label without the part, if the part is whole words of it. "Male" is no part of "Female", nor 5 of -5. */
function restOf(label: string, part: string): string | undefined {
  for (let start = label.indexOf(part); start >= 0; start = label.indexOf(part, start + 1)) {
    const [words, end] = [WORDS.segment(label), start + part.length];
    const isEdge = (at: number): boolean => (words.containing(at)?.index ?? at) === at;
    const isSigned = /^\p{Sc}?\d/u.test(part) && /(^|[\s(])([−-]\p{Sc}?|\.)$/u.test(label.slice(0, start));
    if (isEdge(start) && isEdge(end) && !isSigned) return `${label.slice(0, start)}…${label.slice(end)}`;
  }
  return undefined;
}

/** Returns the note for an option that was chosen by a part of its label. */
export function notesOnChoice(option: ListOption, wanted: string, scrub: Scrub): string[] {
  if (matchOptions([option], wanted, scrub).isExact) return [];
  return [`Chose ${quoteOption(option.label, scrub)} for ${quoteOption(wanted, scrub)}.`];
}

export function quoteOption(option: string, scrub: Scrub): string {
  return `"${clip(scrub(option), MAX_OPTION_CHARS)}"`;
}

function listed(options: ListOption[], scrub: Scrub): string {
  const shown = options.slice(0, MAX_LISTED_OPTIONS).map(({ label }) => quoteOption(label, scrub));
  return `${shown.join(', ')}${options.length > shown.length ? ' and more' : ''}`;
}

/** Returns the one option that is meant, or throws an error that names the candidates. `list` is the list's label. */
export function requireOption(list: string, options: ListOption[], wanted: string, scrub: Scrub): ListOption {
  const { options: matches, isExact } = matchOptions(options, wanted, scrub);
  const option = matches.find(({ isDisabled }) => !isDisabled) ?? matches[0];
  const quoted = quoteOption(wanted, scrub);
  if (!option) {
    throw failure(
      `${list} has no option ${quoted}.${options.length > 0 ? ` Its options are ${listed(options, scrub)}.` : ''}`,
    );
  }
  if (!isExact && matches.some(({ label }) => label !== option.label))
    throw failure(`${list} has several options with ${quoted}: ${listed(matches, scrub)}. Give more of the label.`);
  const rest = isExact ? '' : (restOf(comparable(scrub(option.label)), comparable(wanted)) ?? '');
  if (NEGATIONS.some((negation) => negation.test(rest))) {
    throw failure(
      `${list} has no option ${quoted}, and ${quoteOption(option.label, scrub)} may mean the opposite. Give a whole label: ${listed(options, scrub)}.`,
    );
  }
  if (option.isDisabled) throw failure(`${list} has disabled the option ${quoteOption(option.label, scrub)}.`);
  return option;
}
