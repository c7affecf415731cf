import type { Target } from '../../../protocol/action.ts';
import type { Sighted } from '../../../protocol/trace.ts';
import { spell } from './anchor-writing.ts';
import type { Scrub } from './element-text.ts';
import type { PageIndex } from './page-index.ts';
import type { ViewLine } from './page-view.ts';
import { seenPartOf, wordsOf } from './rows.ts';
import { filterWithin } from './targets.ts';
import { comparable } from './wording.ts';

/** Returns the lines that a target of the role `text` could mean. */
export function findLinesWith(page: PageIndex, { name, within }: Target, scrub: Scrub): ViewLine[] {
  const wanted = comparable(name);
  const lines = page.view.lines.filter((line) => comparable(wordsOf(seenPartOf(line), scrub)).includes(wanted));
  const held = within === undefined ? lines : filterWithin(lines, within, (line) => page.textsAround(line));
  return held.filter(({ isCovered }) => !isCovered);
}

/** Whether these words make up a whole line or cell, since "Delete" must not find "Delete all". */
export function isWholeRunOf({ parts }: ViewLine, words: string, scrub: Scrub): boolean {
  const runs = parts.flatMap((part) => (typeof part === 'string' ? scrub(part).split(/\p{Cc}| · /u) : []));
  return runs.map(comparable).includes(comparable(words));
}

export function linesAroundWords({ view }: PageIndex, line: ViewLine | undefined, scrub: Scrub): string[] {
  const index = line ? view.lines.indexOf(line) : -1;
  const near = index < 0 ? [] : view.lines.slice(Math.max(0, index - 1), index + 2);
  return near.map((each) => wordsOf(seenPartOf(each), scrub).trim()).filter(Boolean);
}

/** Words that several lines hold are told apart only by their place, so their surroundings are kept. */
export function sightWords(page: PageIndex, { name, within, nth = 0 }: Target, scrub: Scrub): Sighted | undefined {
  const target = { role: 'text', name, ...(within !== undefined && { within }) };
  const lines = findLinesWith(page, target, scrub);
  if (!lines[nth]) return undefined;
  if (lines.length === 1) return { target, anchor: {}, ...(within !== undefined && { kind: 'record' }) };
  const around = linesAroundWords(page, lines[nth], scrub).map(spell);
  return { target: { ...target, nth }, anchor: { of: lines.length, around }, kind: 'label' };
}
