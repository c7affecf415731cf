/** Divides the cells of a row, until the row is written out. */
export const CELL_EDGE = '\x1f';

/** Splits text into pieces no longer than `maxChars`, at spaces where it has them. */
export function wrap(text: string, maxChars: number): string[] {
  const pieces: string[] = [];
  let start = 0;
  while (text.length - start > maxChars) {
    const space = text.slice(start, start + maxChars).lastIndexOf(' ');
    const hardEnd = start + maxChars - (/[\uD800-\uDBFF]/.test(text.charAt(start + maxChars - 1)) ? 1 : 0);
    const end = space > maxChars / 2 ? start + space + 1 : hardEnd;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return [...pieces, text.slice(start)];
}

/** Marks invisible text, or the content of a field, so that a model can tell it from the page's visible text. */
export function marked(as: 'unseen' | 'field', text: string): string {
  return text && ` ⟦${as}: ${text.replaceAll('⟧', ']')}⟧ `;
}

/** Normalises case, spaces, quotes and accents, so that texts can be compared. */
export function comparable(text: string): string {
  return text.normalize('NFKC').toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, ' ').trim();
}

/** The letters and digits of a text, by which it is found again however it was laid out or quoted. */
export function essenceOf(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, '');
}
