import { clip } from '../../../base/text.ts';
import type { Scrub } from './element-text.ts';
import { steady } from './identity.ts';
import type { PageView, ViewLine } from './page-view.ts';
import { seenPartOf } from './rows.ts';
import { CELL_EDGE, essenceOf } from './wording.ts';

const MAX_TOLD = 4;
const MAX_TOLD_CHARS = 200;
/** More changes than this are a redraw, of which a few samples would say nothing. */
const MAX_SAMPLED = 12;
const UNLISTED = /^(group|on hover)$/;
const CLOCK = /\d+:\d\d(:\d\d)?/g;

interface Piece {
  text: string;
  isInvalid: boolean;
}

function piecesOf(line: ViewLine): Piece[] {
  return seenPartOf(line).parts.flatMap((part) => {
    if (typeof part === 'string') return part.split(CELL_EDGE).map((text) => ({ text, isInvalid: false }));
    const { name, value = '', states = [], isDetail, isNameGuessed } = part;
    if (isDetail || states.some((state) => UNLISTED.test(state))) return [];
    return [
      { text: isNameGuessed ? '' : name, isInvalid: states.includes('invalid') },
      { text: value, isInvalid: false },
    ];
  });
}

/**
 * Returns a sentence about what an action has put on the page but not in the text that is `shown`, such as an error
 * below the screen. Without it, a page that was cut short would seem not to have answered.
 */
export function describeUnshownChanges(
  before: PageView,
  now: PageView,
  shown: string,
  scrub: Scrub,
): string | undefined {
  const isSamePage = before.readings.keys().next().value === now.readings.keys().next().value;
  if (!isSamePage || (before.isSkimmed && before.scroll.top !== now.scroll.top)) return undefined;
  const keyOf = ({ text, isInvalid }: Piece): string => `${isInvalid} ${essenceOf(steady(text).replace(CLOCK, ''))}`;
  const counts = new Map<string, number>();
  for (const key of before.lines.flatMap(piecesOf).map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const isNew = (piece: Piece): boolean => {
    const key = keyOf(piece);
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  };
  const added = now.lines.flatMap((line) =>
    piecesOf(line).filter((piece) => isNew(piece) && !line.isCovered && !line.isBeyond),
  );
  const seen = essenceOf(shown.replaceAll('\\n', ''));
  const unshown = added
    .map((piece) => ({ ...piece, text: scrub(piece.text).trim() }))
    .filter(({ text }) => !seen.includes(essenceOf(text).slice(0, MAX_TOLD_CHARS)));
  if (unshown.length === 0 || unshown.length > MAX_SAMPLED) return undefined;
  const told = unshown
    .slice(0, MAX_TOLD)
    .map(({ text, isInvalid }) => JSON.stringify(clip(text, MAX_TOLD_CHARS)) + (isInvalid ? ' (invalid)' : ''));
  const rest = unshown.length > told.length ? ` and ${unshown.length - told.length} more` : '';
  return `New on the page, but not shown here: ${told.join(', ')}${rest}.`;
}
