import { diffArrays } from 'diff';
import { clip } from '../base/text.ts';
import type { Observation } from './observation.ts';

/** Changes that take more than this share of the page's own length are harder to read than the page. */
const MAX_SHARE = 0.8;
const MAX_EDITS = 1000;
const LANDMARK_CHARS = 48;
const REMEMBERED_VIEWS = 8;
const REF = /\[e\d+\]/g;

type Shown = Pick<Observation, 'text'>;

function describeRemoved(lines: string[]): string[] {
  const [first, last] = [lines[0], lines.at(-1)].map((line) => clip(line ?? '', LANDMARK_CHARS));
  if (lines.length > 2) return [`- ${lines.length} lines, from ${first} to ${last}`];
  return lines.map((line) => `- ${clip(line, LANDMARK_CHARS)}`);
}

/** A line that was only rewritten need not be listed as gone: its refs, or its label in the header, are in a new one. */
function isRewritten(line: string, added: string): boolean {
  const marks = line.match(REF) ?? /^(Page|URL|Screen|Tabs): /.exec(line)?.slice(0, 1) ?? [];
  return marks.length > 0 && marks.every((mark) => added.includes(mark));
}

/** Lists the lines that came and went, or returns undefined if there are too many to compare. */
function listChanges(before: Shown, after: Shown): string[] | undefined {
  const runs = diffArrays(before.text.split('\n'), after.text.split('\n'), { maxEditLength: MAX_EDITS });
  if (!runs) return undefined;
  const changes: string[] = [];
  for (const [index, { added, removed, value }] of runs.entries()) {
    const next = runs[index + 1];
    const replacement = next?.added ? next.value.join('\n') : '';
    if (added) changes.push(...value.map((line) => `+ ${line}`));
    else if (removed) changes.push(...describeRemoved(value.filter((line) => !isRewritten(line, replacement))));
    else if (next?.added && value.at(-1)) changes.push(`  ${clip(value.at(-1) ?? '', LANDMARK_CHARS)}`);
  }
  return changes;
}

/** Returns undefined if the page is better shown whole. */
function findChanges(before: Shown, after: Shown): string | undefined {
  const changes = listChanges(before, after)?.join('\n');
  return changes !== undefined && changes.length <= after.text.length * MAX_SHARE ? changes : undefined;
}

export interface PageNews {
  text: string;
  isWhole: boolean;
}

/**
 * The pages that a model has been shown. Each new one is told as changes to the most similar of them, so that closing a
 * dialog or going back to a list does not send that list again.
 */
export class ShownPages {
  #views: { number: number; text: string }[] = [];
  #lastNumber = 0;

  /** Call this when the model can no longer see what it was shown. */
  forget(): void {
    this.#views = [];
  }

  describe(page: Shown, { isWhole = false } = {}): PageNews {
    if (!isWhole && this.#views[0]?.text === page.text) return { text: 'The page has not changed.', isWhole: false };
    const number = ++this.#lastNumber;
    const candidates = (isWhole ? [] : this.#views).flatMap((view) => {
      const changes = findChanges(view, page);
      return changes === undefined ? [] : { base: view.number, changes };
    });
    const [best] = candidates.sort((one, other) => one.changes.length - other.changes.length);
    this.#views = [{ number, text: page.text }, ...this.#views].slice(0, REMEMBERED_VIEWS);
    if (!best) return { text: `View ${number}. The page now:\n${page.text}`, isWhole: true };
    const difference = best.changes === '' ? ' again.' : ` with these lines new (+) or gone (-):\n${best.changes}`;
    return { text: `View ${number}. The page now: view ${best.base}${difference}`, isWhole: false };
  }
}
