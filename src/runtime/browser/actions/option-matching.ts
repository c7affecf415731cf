import { clip, escapeRegExp } from '../../../base/text.ts';
import { failure } from '../interruption.ts';
import type { Scrub } from '../observation/element-text.ts';
import { comparable } from '../observation/wording.ts';
import type { ListOption } from '../page/reading.ts';

export const MAX_LISTED_OPTIONS = 20;
export const MAX_OPTION_CHARS = 60;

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
  // The number 5 is no part of 15.
  const part = new RegExp(
    `${/^\d/.test(folded) ? '(?<!\\d[.,]?)' : ''}${escapeRegExp(folded)}${/\d$/.test(folded) ? '(?![.,]?\\d)' : ''}`,
  );
  return { options: folded === '' ? [] : where(({ label }) => part.test(label)), isExact: false };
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
  if (option.isDisabled) throw failure(`${list} has disabled the option ${quoteOption(option.label, scrub)}.`);
  return option;
}
