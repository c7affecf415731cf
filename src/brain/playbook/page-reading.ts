import { hasCode } from '../../base/errors.ts';
import { unescapeRow } from '../../base/table-row.ts';
import { comparable, escapeRegExp, squeeze } from '../../base/text.ts';
import type { TargetMatches } from '../../ports/inspection.ts';
import { ANY_ROLE, type Target } from '../../protocol/action.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import type { Anchor } from '../../protocol/trace.ts';
import { isRefusal, type RunContext } from '../run-context.ts';

const PART_CHARS = 100_000;
const MAX_PARTS = 20;
const MAX_SEARCH_CHARS = 30;
const REMARK =
  /^(\d+ lines? match(es)?:|Nothing on the page matches that search\.|The page is empty\.|-- Behind the dialog --)$/;
/** Observations put these marks around invisible text, and around the contents of fields. */
const MARKED = /⟦(unseen|field): ([^⟧]*)⟧?/g;

type Element = Observation['elements'][number];

async function readParts(run: RunContext, query: ObservationQuery): Promise<Observation[]> {
  const parts: Observation[] = [];
  let cursor: string | undefined;
  do {
    const part = await run.observe({ ...query, cursor, maxChars: PART_CHARS });
    parts.push(part);
    cursor = part.next;
  } while (cursor && parts.length < MAX_PARTS);
  return parts;
}

/** Removes the header and the remarks that an observation adds, so that a step matches only the page's own words. */
function stripHeader({ text, next }: Observation): string {
  const body = /^(Page|Window): /.test(text) ? text.split('\n\n').slice(1).join('\n\n') : text;
  return body
    .split('\n')
    .slice(0, next ? -1 : undefined)
    .filter((line) => !REMARK.test(line))
    .map(unescapeRow)
    .join('\n');
}

/** Reads the page's text. With `near` it reads the lines around those words, even in a menu or a side bar. */
export async function readText(run: RunContext, near?: string, withFields = true): Promise<string> {
  const parts = await readParts(run, { mode: 'text', find: near && toSearchText(near) });
  const text = parts.map(stripHeader).join('\n');
  return text.replace(MARKED, (_all, mark: string, words: string) => (mark === 'field' && withFields ? words : ''));
}

/** Fields are left out, because a playbook's own typing would otherwise prove that the site took it. */
export async function showsText(run: RunContext, text: string): Promise<boolean> {
  const holds = (shown: string): boolean => comparable(shown).includes(comparable(text));
  // A search finds no phrase that runs over two lines.
  return holds(await readText(run, text, false)) || holds(await readText(run, undefined, false));
}

function toSearchText(text: string): string | undefined {
  return [...squeeze(text).replace(/…$/, '')].slice(0, MAX_SEARCH_CHARS).join('').trim() || undefined;
}

/** A name is never matched in part, since "Delete" must not find "Delete all". */
export function filterByName(elements: Element[], name: string): Element[] {
  const plain = (text: string): string => comparable(text).replace(/[ :*]{1,4}$/, '');
  const exact = elements.filter((element) => element.name === name);
  return exact.length > 0 ? exact : elements.filter((element) => plain(element.name) === plain(name));
}

export async function findElementsNear(run: RunContext, name: string): Promise<Element[]> {
  const parts = await readParts(run, { find: toSearchText(name) });
  return parts.flatMap((part) => part.elements);
}

async function findTarget(run: RunContext, { role, name, within, nth = 0 }: Target): Promise<Element | undefined> {
  const parts = await readParts(run, { find: toSearchText(name), within });
  const ofRole = parts.flatMap((part) => part.elements).filter((element) => [ANY_ROLE, element.role].includes(role));
  const element = filterByName(ofRole, name)[nth];
  return element && !parts.some((part) => isUnseen(element, part)) ? element : undefined;
}

/** An element's states follow its name and value, which are quoted. */
function isUnseen({ ref }: Element, { text }: Observation): boolean {
  const quoted = String.raw`(?: (?:value=|text=)?"(?:[^"\\]|\\.)*")*`;
  return new RegExp(String.raw`\[${escapeRegExp(ref)}\] \w+${quoted} \([^()]*\bunseen\b`).test(text);
}

/** What became of looking for a target. `value` is the element's, or else its name. */
export interface Sight extends Pick<TargetMatches, 'problem' | 'isInDoubt' | 'hasMore'> {
  isChecked?: boolean | undefined;
  isThere: boolean;
  ref?: string | undefined;
  value?: string | undefined;
}

/** With an anchor it finds the one element that fits, or none. Without, it finds whatever an action would. */
export async function lookFor(run: RunContext, target: Target, anchor?: Anchor): Promise<Sight> {
  const element = anchor ? undefined : await findTarget(run, target);
  if (element) return { isThere: true, value: element.value ?? element.name };
  try {
    const matches = await run.driver.inspector?.findTarget(target, anchor, run.signal);
    if (!matches && anchor) return { isThere: false, isInDoubt: true, problem: 'this computer cannot check an anchor' };
    if (!matches) return { isThere: target.role === 'text' && (await showsText(run, target.name)) };
    const { count, element: found, ...doubts } = matches;
    return {
      isThere: count > 0,
      ref: found?.ref,
      isChecked: found?.isChecked,
      value: found && (found.value ?? found.name),
      ...doubts,
    };
  } catch (error) {
    if (!isRefusal(error) && !hasCode(error, 'control_held')) throw error;
    // The page may be on its way, or a person may have it, so the next look may do better.
    return { isThere: false, isInDoubt: true, problem: error.message };
  }
}

/** Returns the page's lines, with those of its menus and side bars that have the pattern's longest words. */
export async function readLines(run: RunContext, pattern: string): Promise<string[]> {
  const [longest] = pattern.split('*').sort((one, other) => other.length - one.length);
  return [await readText(run, longest, false), await readText(run, undefined, false)].join('\n').split('\n');
}

/** A page that cannot be read is told by its header alone. */
export async function isReadable(run: RunContext): Promise<boolean> {
  const { text } = await run.observe({ maxChars: 500 });
  return (
    !text.startsWith('Page: ') || (text.includes('\n\n') && !/^The page (did not load|is still loading)/m.test(text))
  );
}

/** Returns the rest of the line after a label, preferring the same letter case. "Total:" is not in "Subtotal:". */
export function textAfter(text: string, label: string): string | undefined {
  const words = escapeRegExp(squeeze(label).normalize('NFC'));
  const boundary = /^[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u.test(label) ? '(?<!\\p{L})' : '';
  const lines = text.normalize('NFC').split('\n').map(squeeze);
  for (const flags of ['u', 'iu']) {
    const finder = new RegExp(`${boundary}${words}(.+)`, flags);
    for (const line of lines) {
      // The cells of a table's row are joined by bars.
      const rest = finder.exec(line)?.[1]?.replace(/^[ |]+/, '');
      if (rest) return rest;
    }
  }
  return undefined;
}
