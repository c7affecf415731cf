/** Text that the log can store and a receipt can sign, whatever a model or a page put in it. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '');
}

export function clip(text: string, maxChars: number): string {
  return storable(text.length > maxChars ? `${text.slice(0, maxChars - 1)}…` : text);
}

export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The form in which what a person wrote is compared with what a page shows. */
export function comparable(text: string): string {
  return squeeze(text).normalize('NFC').toLowerCase();
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
