import { diffArrays } from 'diff';
import { clip } from '../base/text.ts';
import type { Observation } from './observation.ts';

/** Changes that take more than this share of the page's own length are harder to read than the page. */
const MAX_SHARE = 0.8;
const MAX_EDITS = 1000;
const LANDMARK_CHARS = 48;
const REMEMBERED_VIEWS = 8;
const REF = /\[e\d+\]/g;
/** A control up to its states, of which `covered` is the last. Quoted text is passed over, as it may hold anything. */
const COVERED = /(\[(e\d+)\](?: \w+)?(?: (?:\w+=)?"(?:[^"\\\n]|\\.)*")*) \((?:([^()\n]*), )?covered\)/g;
const BEFORE_REF = / (?=\[e\d+\])/;
/** A shorter line is given whole, since all of it may be needed to understand the part that changed. */
const MIN_SPLIT_CHARS = 120;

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

/** Tells only the controls that changed in a long line of them. Returns undefined if the line is better told whole. */
function describeParts(before: string, after: string): string[] | undefined {
  const [old, parts] = [before.split(BEFORE_REF), after.split(BEFORE_REF)];
  const changed = [...parts.keys()].filter((index) => parts[index] !== old[index]);
  if (after.length < MIN_SPLIT_CHARS || old.length !== parts.length || changed.length * 2 >= parts.length)
    return undefined;
  if (changed.some((index) => !parts[index]?.startsWith('[e'))) return undefined;
  return changed.flatMap((index) => {
    const [was = '', now = ''] = [old[index], parts[index]];
    return [...(isRewritten(was, now) ? [] : describeRemoved([`… ${was}`])), `+ … ${now} …`];
  });
}

function describeReplaced(removed: string[], added: string[]): string[] {
  const parts = added.map((line, index) =>
    removed.length === added.length ? describeParts(removed[index] ?? '', line) : undefined,
  );
  const replacement = added.join('\n');
  return [
    ...describeRemoved(removed.filter((line, index) => !parts[index] && !isRewritten(line, replacement))),
    ...added.flatMap((line, index) => parts[index] ?? [`+ ${line}`]),
  ];
}

/** A menu or a panel covers many controls at once. Their lines are compared without that state, and it is told once. */
function splitCovered(text: string): { lines: string[]; covered: Set<string> } {
  const covered = new Set<string>();
  const lines = text.replace(COVERED, (_, start: string, ref: string, states = '') => {
    covered.add(ref);
    return states ? `${start} (${states})` : start;
  });
  return { lines: lines.split('\n'), covered };
}

/** Lists the lines that came and went, or returns undefined if there are too many to compare. */
function listChanges(before: Shown, after: Shown): string[] | undefined {
  const [old, now] = [splitCovered(before.text), splitCovered(after.text)];
  const runs = diffArrays(old.lines, now.lines, { maxEditLength: MAX_EDITS });
  if (!runs) return undefined;
  const changes = runs.flatMap(({ added, removed, value }, index) => {
    const next = runs[index + 1];
    if (added) return runs[index - 1]?.removed ? [] : describeReplaced([], value);
    if (removed) return describeReplaced(value, next?.added ? next.value : []);
    return next?.added && value.at(-1) ? [`  ${clip(value.at(-1) ?? '', LANDMARK_CHARS)}`] : [];
  });
  const covered = [...now.covered].filter((ref) => !old.covered.has(ref));
  const uncovered = [...old.covered].filter((ref) => !now.covered.has(ref) && after.text.includes(`[${ref}]`));
  if (covered.length > 0) changes.push(`Now covered: ${covered.join(' ')}`);
  if (uncovered.length > 0) changes.push(`No longer covered: ${uncovered.join(' ')}`);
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
    if (!isWhole && this.#views[0]?.text === page.text)
      return { text: 'Nothing has changed in this view of the page.', isWhole: false };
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
