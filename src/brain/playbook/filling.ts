import { escapeRegExp, PLACEHOLDER, PLACEHOLDER_BREAK } from '../../base/text.ts';

/** The fields in which the computer puts a secret in place of its name. */
const TYPED_FIELDS = /^(text|username|password)$/;

export interface Value {
  text: string;
  /** Data comes from a page or a table, and not from the hirer, so it must never name a secret. */
  isData: boolean;
}

/** Fills in one text of a step, in a single pass, so that no value can name another. Unknown names stay. */
export function fillText(template: string, field: string, find: (name: string) => Value | undefined): string {
  const dataRanges: [start: number, end: number][] = [];
  let growth = 0;
  const filled = template.replace(PLACEHOLDER, (whole, name: string, offset: number) => {
    const value = find(name);
    const text = value ? encode(value.text, field, template.slice(0, offset)) : `{{${name}}}`;
    if (value?.isData) dataRanges.push([offset + growth, offset + growth + text.length]);
    growth += text.length - whole.length;
    return text;
  });
  if (!TYPED_FIELDS.test(field)) return filled;
  // Two cells, or a cell and the text around it, may spell a placeholder that neither holds alone.
  return filled.replace(PLACEHOLDER, (whole, _name, offset: number) =>
    dataRanges.some(([start, end]) => start < offset + whole.length && end > offset)
      ? `{${PLACEHOLDER_BREAK}${whole.slice(1)}`
      : whole,
  );
}

function encode(text: string, field: string, before: string): string {
  if (field === 'pattern') return escapeRegExp(text);
  return field === 'url' && before.includes('?') ? encodeURIComponent(text.toWellFormed()) : text;
}
