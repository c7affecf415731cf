/** `{{name}}`, which stands for a playbook's parameter or for a secret. The first group is the name. */
export const PLACEHOLDER = /\{\{ *([A-Za-z_][\w-]{0,63}) *\}\}/g;

/** A word joiner between its first two braces makes a placeholder plain text. It is not typed. */
export const PLACEHOLDER_BREAK = '\u2060';

/** Removes what the log cannot store and a receipt cannot sign: NUL characters and halves of surrogate pairs. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '');
}

/**
 * Cuts text to a length, never inside a character, and makes it storable. Scrub the text first, because a secret that
 * is cut short cannot be found again.
 */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return storable(text);
  return storable(`${text.slice(0, maxChars - 1).replace(/[\uD800-\uDBFF]$/, '')}…`);
}

export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Normalizes case, spaces and accents, so that what a person wrote can be compared with what a page shows. */
export function comparable(text: string): string {
  return squeeze(text).normalize('NFC').toLowerCase();
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
