import type { Target } from '../../protocol/action.ts';
import { AgentComputerError } from '../../protocol/errors.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';
import { onSideThread } from '../side-thread.ts';
import { clip, comparable, escapeRegExp, squeeze } from '../text.ts';
import type { Work } from '../work.ts';
import { type Expect, type Extract, targetInWords } from './playbook.ts';

const PART_CHARS = 100_000;
const MAX_PARTS = 20;
const MAX_VALUE_CHARS = 10_000;

const MATCH = `return () => {
  const match = new RegExp(input.pattern, 'm').exec(input.text);
  return match ? (match.slice(1).find((group) => group !== undefined) ?? match[0]) : undefined;
};`;

type Element = Observation['elements'][number];

/** What a step looked for, or in words why it is not there. */
export type Reading = { value: string } | { missing: string };

async function readParts(work: Work, query: ObservationQuery): Promise<Observation[]> {
  const parts: Observation[] = [];
  let cursor: string | undefined;
  do {
    const part = await work.observe({ ...query, cursor, maxChars: PART_CHARS });
    parts.push(part);
    cursor = part.next;
  } while (cursor && parts.length < MAX_PARTS);
  return parts;
}

export async function readText(work: Work): Promise<string> {
  const parts = await readParts(work, { mode: 'text' });
  return parts.map((part) => part.text).join('\n');
}

export function matchTarget(elements: Element[], { role, name, nth = 0 }: Target): Element | undefined {
  const ofRole = elements.filter((element) => element.role.toLowerCase() === role.toLowerCase());
  const equal = ofRole.filter((element) => comparable(element.name) === comparable(name));
  if (equal.length > 0) return equal[nth];
  return ofRole.filter((element) => comparable(element.name).includes(comparable(name)))[nth];
}

export async function findTarget(work: Work, target: Target): Promise<Element | undefined> {
  const parts = await readParts(work, { find: squeeze(target.name).slice(0, 60) || undefined });
  const elements = parts.flatMap((part) => part.elements);
  return matchTarget(elements, target);
}

export async function checkExpect(work: Work, { text, url, title, target }: Expect): Promise<Reading> {
  if (url !== undefined || title !== undefined) {
    const page = await work.observe({ maxChars: 500 });
    if (url !== undefined && !page.url.includes(url) && !page.url.includes(encodeURI(url.toWellFormed()))) {
      return { missing: `the address is ${page.url}, which does not contain "${url}"` };
    }
    if (title !== undefined && !comparable(page.title).includes(comparable(title))) {
      return { missing: `the title is "${page.title}", which does not contain "${title}"` };
    }
  }
  if (text !== undefined && !comparable(await readText(work)).includes(comparable(text))) {
    return { missing: `the page does not show "${text}"` };
  }
  if (target && !(await findTarget(work, target))) return { missing: `the page has no ${targetInWords(target)}` };
  return { value: '' };
}

export async function readExtract(work: Work, { target, after, pattern = '' }: Extract): Promise<Reading> {
  if (target) {
    const element = await findTarget(work, target);
    return reading(element && (element.value ?? element.name), `the page has no ${targetInWords(target)}`);
  }
  const text = await readText(work);
  if (after !== undefined) return reading(textAfter(text, after), `the page shows nothing after "${after}"`);

  const match = await onSideThread<string | undefined>(MATCH, { pattern, text }, work.signal);
  if (!match) throw new AgentComputerError('invalid_playbook', 'its pattern takes too long on this page. Simplify it');
  return reading(match.value, `nothing on the page matches /${pattern}/`);
}

function reading(value: string | undefined, missing: string): Reading {
  return value === undefined ? { missing } : { value: clip(value.trim(), MAX_VALUE_CHARS) };
}

/** The rest of the line after a label. "Total:" is not found in "Subtotal:", and its own letter case comes first. */
export function textAfter(text: string, label: string): string | undefined {
  const words = escapeRegExp(squeeze(label).normalize('NFC'));
  const boundary = /^[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u.test(label) ? '(?<!\\p{L})' : '';
  const lines = text.normalize('NFC').split('\n').map(squeeze);
  for (const flags of ['u', 'iu']) {
    const finder = new RegExp(`${boundary}${words}(.+)`, flags);
    for (const line of lines) {
      const rest = finder.exec(line)?.[1]?.trim();
      if (rest) return rest;
    }
  }
  return undefined;
}
