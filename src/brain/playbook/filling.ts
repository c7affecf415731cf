import { mapStrings } from '../../base/json.ts';
import { escapeRegExp, PLACEHOLDER, PLACEHOLDER_BREAK } from '../../base/text.ts';
import { untrusted } from '../strategies/tools/prompt.ts';
import { NAME, type Step } from './playbook.ts';

/** `{{name}}`, or `{{row.Column}}` for a cell of a loop's row. */
export const REFERENCE = new RegExp(String.raw`\{\{ *(${NAME})(?:\.([^{}]{0,199}[^{} ]))? *\}\}`, 'gu');
/** The fields in which the computer, or a model, puts a secret in place of its name. */
const TYPED_FIELDS = /^(text|username|password|task)$/;
const TYPING_STEPS = /^(type|dialog|task)$/;

export interface Value {
  text: string;
  /** Data comes from a page or a table, and not from the hirer, so it must never name a secret. */
  isData: boolean;
}

export type FindValue = (name: string, column: string | undefined) => Value | undefined;

/** An anchor's words and a block's steps are not the step's own text. */
function splitStep(step: Step): { own: Record<string, unknown>; rest: Record<string, unknown> } {
  const isOwn = ([field]: [string, unknown]): boolean => !/^(then|else|steps|anchor|dropAnchor)$/.test(field);
  const fields = Object.entries(step);
  return {
    own: Object.fromEntries(fields.filter(isOwn)),
    rest: Object.fromEntries(fields.filter((each) => !isOwn(each))),
  };
}

export function listReferences(step: Step): { name: string; column: string | undefined }[] {
  const found: { name: string; column: string | undefined }[] = [];
  mapStrings(splitStep(step).own, (text) => {
    for (const [, name = '', column] of text.matchAll(REFERENCE)) found.push({ name, column });
    return text;
  });
  return found;
}

/** Returns the step with its values in place. It has yet to be checked. */
export function fillStep(step: Step, find: FindValue): unknown {
  const { own, rest } = splitStep(step);
  const fill = (text: string, field: string): string =>
    fillValue(text, step.type === 'call' ? '' : field, find, TYPING_STEPS.test(step.type) && TYPED_FIELDS.test(field))
      .text;
  const filled = mapStrings(own, fill) as Record<string, unknown>;
  // An empty value has no echo to look for, which leaves the app's answer to be judged alone.
  if (step.type === 'expect' && step.accepted && String(filled.text).trim() === '') filled.text = undefined;
  return Object.assign(filled, rest);
}

/** Fills in one text, in a single pass, so that no value can name another. Unknown names stay. */
export function fillValue(template: string, field: string, find: FindValue, isTyped = false): Value {
  const dataRanges: [start: number, end: number][] = [];
  let growth = 0;
  const filled = template.replace(REFERENCE, (whole, name: string, column: string | undefined, offset: number) => {
    const value = find(name, column);
    const text = value ? encode(value, field, template.slice(0, offset)) : column ? whole : `{{${name}}}`;
    if (value?.isData) dataRanges.push([offset + growth, offset + growth + text.length]);
    growth += text.length - whole.length;
    return text;
  });
  const isData = dataRanges.length > 0;
  if (!isTyped) return { text: filled, isData };
  // Two cells, or a cell and the text around it, may spell a placeholder that neither holds alone.
  const text = filled.replace(PLACEHOLDER, (whole, _name, offset: number) =>
    dataRanges.some(([start, end]) => start < offset + whole.length && end > offset) ? asPlainText(whole) : whole,
  );
  return { text, isData };
}

/** Fills in a text that is no part of a step, such as the task of a batch. */
export function fillText(template: string, field: string, find: (name: string) => Value | undefined): string {
  return fillValue(template, field, (name, column) => (column ? undefined : find(name)), TYPED_FIELDS.test(field)).text;
}

/** Returns text in which nothing is taken for a placeholder, and which is typed as it was. */
export function asPlainText(text: string): string {
  return text.replace(REFERENCE, (whole) => `{${PLACEHOLDER_BREAK}${whole.slice(1)}`);
}

function encode({ text, isData }: Value, field: string, before: string): string {
  if (field === 'pattern') return escapeRegExp(text);
  if (field === 'task' && isData) return untrusted(text);
  if (field !== 'url') return text;
  // After the host, data is one part of the address, and cannot lead out of it.
  const isPart = before.includes('?') || (isData && /^\w+:\/\/[^/]+\/./.test(before));
  return isPart ? encodeURIComponent(text.toWellFormed()) : text;
}
