import { clip } from '../../base/text.ts';
import { targetInWords } from '../../protocol/action.ts';
import type { RunContext } from '../run-context.ts';
import { runOnSideThread } from '../side-thread.ts';
import { findFile, readDocument } from './document-reading.ts';
import { faultAtRun } from './kept-values.ts';
import { lookFor, readText, textAfter } from './page-reading.ts';
import { type Extract, MAX_ROUNDS } from './playbook.ts';
import type { Stage } from './stage.ts';

const MAX_VALUE_CHARS = 10_000;
const MAX_DOCUMENT_CHARS = 200_000;

const MATCH = `return () => {
  const valueOf = (match) => match.slice(1).find((group) => group !== undefined) ?? match[0];
  const rowOf = ({ groups }) => Object.fromEntries(Object.entries(groups).map(([name, text]) => [name, text?.trim() ?? '']));
  const found = [];
  for (const match of input.text.matchAll(new RegExp(input.pattern, 'gm'))) {
    if (found.push(input.all && match.groups ? rowOf(match) : valueOf(match).trim()) >= input.most) break;
  }
  return found;
};`;

/** The value that a step looked for, or a phrase that says why it is not there. */
export type Reading = { value: unknown } | { missing: string };

export async function readExtract(run: RunContext, stage: Stage, step: Extract): Promise<Reading> {
  const { target, anchor, after, pattern, file: name, all } = step;
  if (target) {
    const { value, problem } = await lookFor(run, target, anchor);
    return toReading(value, problem ?? `the page has no ${targetInWords(target)}`);
  }
  const file = name === undefined ? undefined : await findFile(run, name, stage);
  if (name !== undefined && !file) return { missing: `the session has no file ${name}` };
  const text = file ? await readDocument(run, file) : await readText(run, after);
  if (after !== undefined)
    return toReading(textAfter(text, after), `${file?.name ?? 'the page'} shows nothing after "${after}"`);
  if (pattern === undefined) {
    if (text.length <= MAX_DOCUMENT_CHARS) return { value: text.trim() };
    throw faultAtRun(`${name} has more than ${MAX_DOCUMENT_CHARS} characters. Read a part of it with after or pattern`);
  }

  const input = { pattern, text, all, most: all ? MAX_ROUNDS + 1 : 1 };
  const matches = (await runOnSideThread<unknown[]>(MATCH, input, run.signal))?.value;
  if (!matches) throw faultAtRun('its pattern takes too long on this page. Simplify it');
  if (matches.length > MAX_ROUNDS) throw faultAtRun(`its pattern matches more than ${MAX_ROUNDS} times`);
  const missing = `nothing ${file ? `in ${file.name}` : 'on the page'} matches /${pattern}/`;
  if (matches.length === 0) return { missing };
  return all ? { value: matches } : toReading(String(matches[0]), missing);
}

function toReading(value: string | undefined, missing: string): Reading {
  return value === undefined ? { missing } : { value: clip(value.trim(), MAX_VALUE_CHARS) };
}
