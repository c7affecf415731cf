import { AgentComputerError } from '../../base/errors.ts';
import { unescapeRow } from '../../base/table-row.ts';
import { clip, comparable, escapeRegExp, squeeze } from '../../base/text.ts';
import { ANY_ROLE, type Target, targetInWords } from '../../protocol/action.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import type { RunContext } from '../run-context.ts';
import { runOnSideThread } from '../side-thread.ts';
import type { Expect, Extract } from './playbook.ts';

const PART_CHARS = 100_000;
const MAX_PARTS = 20;
const MAX_VALUE_CHARS = 10_000;
const MAX_SEARCH_CHARS = 30;
const REMARK =
  /^(\d+ lines? match(es)?:|Nothing on the page matches that search\.|The page is empty\.|-- Behind the dialog --)$/;
/** Observations put these marks around invisible text, and around the contents of fields. */
const MARKED = /⟦(unseen|field): ([^⟧]*)⟧?/g;

const MATCH = `return () => {
  const match = new RegExp(input.pattern, 'm').exec(input.text);
  return match ? (match.slice(1).find((group) => group !== undefined) ?? match[0]) : undefined;
};`;

type Element = Observation['elements'][number];

/** The value that a step looked for, or a phrase that says why it is not there. */
export type Reading = { value: string } | { missing: string };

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
async function readText(run: RunContext, near?: string, withFields = true): Promise<string> {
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

export async function checkExpect(run: RunContext, { text, url, title, target }: Expect): Promise<Reading> {
  if (url !== undefined || title !== undefined) {
    const page = await run.observe({ maxChars: 500 });
    if (url !== undefined && !page.url.includes(url) && !page.url.includes(encodeURI(url.toWellFormed()))) {
      return { missing: `the address is ${page.url}, which does not contain "${url}"` };
    }
    if (title !== undefined && !comparable(page.title).includes(comparable(title))) {
      return { missing: `the title is "${page.title}", which does not contain "${title}"` };
    }
  }
  if (text !== undefined && !(await showsText(run, text))) {
    return { missing: `the page does not show "${text}"` };
  }
  if (target && !(await findTarget(run, target))) return { missing: `the page has no ${targetInWords(target)}` };
  return { value: '' };
}

export async function readExtract(run: RunContext, { target, after, pattern = '' }: Extract): Promise<Reading> {
  if (target) {
    const element = await findTarget(run, target);
    return toReading(element && (element.value ?? element.name), `the page has no ${targetInWords(target)}`);
  }
  if (after !== undefined) {
    return toReading(textAfter(await readText(run, after), after), `the page shows nothing after "${after}"`);
  }

  const text = await readText(run);
  const match = await runOnSideThread<string | undefined>(MATCH, { pattern, text }, run.signal);
  if (!match) throw new AgentComputerError('invalid_playbook', 'its pattern takes too long on this page. Simplify it');
  return toReading(match.value, `nothing on the page matches /${pattern}/`);
}

function toReading(value: string | undefined, missing: string): Reading {
  return value === undefined ? { missing } : { value: clip(value.trim(), MAX_VALUE_CHARS) };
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
