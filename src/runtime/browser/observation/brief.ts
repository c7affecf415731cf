import type { PageElement } from '../page/reading.ts';
import type { ShownLine } from './rows.ts';

/** A control that this many rows have keeps its ref in the first of them only. */
const MIN_REPEATS = 4;
const REPEATABLE = /^(link|button|clickable)$/;

function isGroup({ states }: PageElement): boolean {
  return states?.includes('group') === true;
}

/** Whether nothing tells what the element is for, as with the handle between two panes. */
function isMute({ role, name, states = [], box }: PageElement): boolean {
  if (role !== 'clickable' || states.some((state) => /^(shape=|(un)?checked)/.test(state))) return false;
  const isSliver = box !== undefined && Math.min(box.width, box.height) < 8;
  return isSliver || (name === 'resize' && box !== undefined && box.width <= 10) || (name === '' && !box);
}

function keyOf({ role, name, states = [] }: PageElement): string {
  return `${role} ${name} ${states.filter((state) => !/^(focused|covered)$/.test(state)).join()}`;
}

/**
 * Rewrites a page's lines for a reader who pays for each character. Headings, and the controls that each row
 * repeats, lose their refs. A target can still point at them.
 */
export function abridge(lines: ShownLine[]): ShownLine[] {
  const counts = new Map<string, number>();
  const isRepeatable = (part: string | PageElement): part is PageElement =>
    typeof part !== 'string' && REPEATABLE.test(part.role) && !isGroup(part);
  for (const { parts } of lines) {
    for (const key of new Set(parts.filter(isRepeatable).map(keyOf))) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const seen = new Set<string>();
  const rewrite = (part: string | PageElement, index: number, { row, parts }: ShownLine): string | PageElement => {
    if (typeof part === 'string' || part.isDetail) return part;
    const { role, name, text, states = [] } = part;
    if (states.includes('unseen')) return part;
    if (isMute(part)) return '';
    if (role === 'heading') return ` # ${name} `;
    if (role === 'scrollable') return states.some((state) => state.startsWith('scrolled=0/')) ? '' : part;
    // Where every cell of a row can be clicked, their words are enough to point at.
    if (
      row &&
      isGroup(part) &&
      index > 0 &&
      parts.filter((each) => typeof each !== 'string' && isGroup(each)).length > 2
    )
      return '';
    const key = keyOf(part);
    const isPlain = !states.some((state) =>
      /^(checked|selected|pressed|current|highlighted|disabled|expanded)$/.test(state),
    );
    if (!isRepeatable(part) || !isPlain || name === '' || (counts.get(key) ?? 0) < MIN_REPEATS) return part;
    if (seen.has(key)) return ` [${text ?? name}] `;
    seen.add(key);
    return part;
  };
  return lines.map((line) => ({
    ...line,
    parts: joinTexts(line.parts.map((part, index) => rewrite(part, index, line))),
  }));
}

/** A secret is recognised only within one text, so texts that now touch are made one. */
function joinTexts(parts: (string | PageElement)[]): (string | PageElement)[] {
  const joined: (string | PageElement)[] = [];
  for (const part of parts) {
    if (typeof part === 'string' && typeof joined.at(-1) === 'string') joined[joined.length - 1] += part;
    else joined.push(part);
  }
  return joined;
}
