import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { clip, PLACEHOLDER } from '../../base/text.ts';
import { Target } from '../../protocol/action.ts';
import { findFieldSchema } from '../../protocol/fields.ts';
import type { PlaybookSource } from '../../protocol/hire.ts';
import { MAX_STEPS, Playbook, Step } from './playbook.ts';
import { invalidPlaybook, readSource } from './source.ts';

const FIELDS = new Set([Playbook, Target, ...Step.options].flatMap(({ shape }) => Object.keys(shape)));
const FIELD_BY_LOWER_CASE = new Map([...FIELDS].map((name) => [name.toLowerCase(), name]));
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

export interface ParsedPlaybook {
  playbook: Playbook;
  lines: (number | undefined)[];
}

/** Throws `invalid_playbook`, with the line and the step. */
export function parsePlaybook(input: PlaybookSource): ParsedPlaybook {
  const { data, lineOf } = readSource(input);
  const isList = Array.isArray(data);
  if (!isList && !isRecord(data)) {
    throw invalidPlaybook('must be JSON or YAML: a list of steps, or a map with `steps`', { line: lineOf([]) });
  }
  const locate = (path: PropertyKey[]): { line?: number; step?: number } => ({
    line: lineOf(isList ? path.slice(1) : path),
    step: path[0] === 'steps' && typeof path[1] === 'number' ? path[1] + 1 : undefined,
  });

  const normalized = normalize(isList ? { steps: data } : data, Playbook);
  if (isRecord(normalized) && Array.isArray(normalized.steps) && normalized.steps.length > MAX_STEPS) {
    throw invalidPlaybook(`has more than ${MAX_STEPS} steps`, locate(['steps', MAX_STEPS]));
  }
  const parsed = Playbook.safeParse(normalized, { reportInput: true });
  if (!parsed.success) {
    const { path, problem } = describeMainIssue(parsed.error.issues);
    throw invalidPlaybook(problem, locate(path));
  }

  const playbook = parsed.data;
  const extracted = new Set<string>();
  for (const [index, step] of playbook.steps.entries()) {
    if (step.type !== 'extract') continue;
    if (extracted.has(step.name)) {
      throw invalidPlaybook(`name: an earlier step already extracts ${step.name}`, locate(['steps', index, 'name']));
    }
    extracted.add(step.name);
    try {
      new RegExp(step.pattern?.replace(PLACEHOLDER, 'x') ?? '');
    } catch (error) {
      throw invalidPlaybook(`pattern: ${messageOf(error)}`, locate(['steps', index, 'pattern']));
    }
  }
  return { playbook, lines: playbook.steps.map((_, index) => locate(['steps', index]).line) };
}

/** Gives each value the type that its schema asks for, and forgives letter case in names and keywords. */
function normalize(value: unknown, schema: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => normalize(item, schema instanceof z.ZodArray && schema.element));
  if (isRecord(value)) return normalizeFields(value, schema);
  if (value === null || value === undefined) return value;

  const text = String(value);
  const keyword = toKeyword(text);
  if (schema instanceof z.ZodNumber) return /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/.test(keyword) ? Number(keyword) : text;
  if (schema instanceof z.ZodBoolean) return BOOLEANS.get(keyword) ?? text;
  if (schema instanceof z.ZodArray && schema.element !== Step) return [normalize(text, schema.element)];
  const isKeyword = schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral || schema === Target.shape.role;
  return isKeyword ? keyword : text;
}

function normalizeFields(value: Record<string, unknown>, schema: unknown): unknown {
  const written = Object.entries(value);
  // The keys of a record are the author's own names.
  if (schema instanceof z.ZodRecord)
    return Object.fromEntries(written.map(([name, given]) => [name, normalize(given, null)]));

  const fields = written.map(
    ([name, given]) => [FIELD_BY_LOWER_CASE.get(toKeyword(name)) ?? toKeyword(name), given] as const,
  );
  const type = fields.findLast(([name]) => name === 'type')?.[1];
  const stepType = typeof type === 'string' && toKeyword(type);
  const object = schema === Step ? Step.options.find(({ shape }) => shape.type.value === stepType) : schema;
  // An empty unknown field is kept so that it is reported: {text: Hello, world} would otherwise type only "Hello".
  const kept = fields.filter(([name, given]) => (given ?? null) !== null || !FIELDS.has(name));
  return Object.fromEntries(kept.map(([name, given]) => [name, normalize(given, findFieldSchema(object, name))]));
}

function toKeyword(text: string): string {
  return text.trim().toLowerCase();
}

function describeMainIssue(issues: z.core.$ZodIssue[]): { path: PropertyKey[]; problem: string } {
  const [first] = issues;
  if (!first) return { path: [], problem: 'is not valid' };
  // A misspelt field is also a missing one, and the misspelling is what to point at.
  const parent = first.path.slice(0, -1).join();
  const issue = issues.find(({ code, path }) => code === 'unrecognized_keys' && path.join() === parent) ?? first;
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const field = (path[0] === 'steps' && path.length > 1 ? path.slice(2) : path).join('.');

  if (issue.code === 'unrecognized_keys') {
    const isBare = issue.input?.[issue.keys[0] ?? ''] === null;
    return { path, problem: `${field} is not a known field${isBare ? '. Put text that has a comma in quotes' : ''}` };
  }
  if (field === 'type' || (field === '' && issue.code === 'invalid_type')) {
    const types = Step.options.map((option) => option.shape.type.value).join(', ');
    const written = isRecord(issue.input) && issue.input.type;
    const fault = typeof written === 'string' ? `"${clip(toKeyword(written), 40)}" is not a type: a` : 'a';
    return { path, problem: `${fault} step needs a type, one of ${types}` };
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return { path, problem: `${field} is missing` };
  return { path, problem: field ? `${field}: ${issue.message}` : issue.message };
}
