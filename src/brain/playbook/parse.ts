import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { clip } from '../../base/text.ts';
import { Target } from '../../protocol/action.ts';
import { findFieldSchema } from '../../protocol/fields.ts';
import type { PlaybookSource } from '../../protocol/hire.ts';
import { Anchor } from '../../protocol/trace.ts';
import { REFERENCE } from './filling.ts';
import { MAX_STEPS, NestedSteps, type Playbook, PlaybookFile, STEP_SCHEMAS, Step } from './playbook.ts';
import { invalidPlaybook, readSource } from './source.ts';

const FIELDS = new Set([PlaybookFile, Target, Anchor, ...STEP_SCHEMAS].flatMap(({ shape }) => Object.keys(shape)));
const FIELD_BY_LOWER_CASE = new Map([...FIELDS].map((name) => [name.toLowerCase(), name]));
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));
const STEP_BY_TYPE = new Map(STEP_SCHEMAS.map((schema) => [(schema.shape.type as z.ZodLiteral<string>).value, schema]));
const MAX_BLOCK_DEPTH = 8;

export interface StepNode {
  step: Step;
  /** Steps are numbered from 1 as they are written, those inside blocks included. */
  number: number;
  line: number | undefined;
  /** The steps of a loop, of an `if` whose condition holds, or of a playbook that is called. */
  body?: StepNode[];
  otherwise?: StepNode[];
}

export interface ParsedPlaybook {
  playbook: Playbook;
  nodes: StepNode[];
}

/** Lists steps as they are written, each before those of its blocks. */
export function listNodes<Node extends { body?: Node[]; otherwise?: Node[] }>(
  nodes: Node[],
  isOpened: (node: Node) => boolean = () => true,
): Node[] {
  return nodes.flatMap((node) => [
    node,
    ...(isOpened(node) ? listNodes([...(node.body ?? []), ...(node.otherwise ?? [])], isOpened) : []),
  ]);
}

/** Throws `invalid_playbook`, with the line and the step. */
export function parsePlaybook(input: PlaybookSource): ParsedPlaybook {
  const { data, lineOf } = readSource(input);
  const isList = Array.isArray(data);
  if (!isList && !isRecord(data)) {
    throw invalidPlaybook('must be JSON or YAML: a list of steps, or a map with `steps`', { line: lineOf([]) });
  }
  const lineAt = (path: PropertyKey[]): number | undefined => lineOf(isList ? path.slice(1) : path);
  let count = 0;

  function check<Value>(schema: z.ZodType<Value>, value: unknown, at: PropertyKey[], step?: number): Value {
    const parsed = schema.safeParse(value, { reportInput: true });
    if (parsed.success) return parsed.data;
    const { path, problem } = describeMainIssue(parsed.error.issues);
    throw invalidPlaybook(problem, { line: lineAt([...at, ...path]), step });
  }

  /** `extracted` has the names that are taken. The two sides of an `if` may use the same. */
  function readSteps(written: unknown[], at: PropertyKey[], extracted: Set<string>): StepNode[] {
    return written.map((each, index) => {
      const [path, number] = [[...at, index], ++count];
      const fault = (problem: string, ...field: string[]): Error =>
        invalidPlaybook(problem, { line: lineAt([...path, ...field]), step: number });
      if (number > MAX_STEPS) throw fault(`has more than ${MAX_STEPS} steps`);
      if (path.length > (MAX_BLOCK_DEPTH + 1) * 2) throw fault(`blocks may be at most ${MAX_BLOCK_DEPTH} deep`);
      const step = check(Step, each, path, number);
      const node: StepNode = { step, number, line: lineAt(path) };
      if ('anchor' in step && step.anchor && step.type !== 'drag' && !('target' in step && step.target))
        throw fault('anchor needs a target', 'anchor');
      if (step.type === 'extract') {
        if (extracted.has(step.name)) throw fault(`name: an earlier step already extracts ${step.name}`, 'name');
        extracted.add(step.name);
        try {
          new RegExp(step.pattern?.replace(REFERENCE, 'x') ?? '');
        } catch (error) {
          throw fault(`pattern: ${messageOf(error)}`, 'pattern');
        }
      }
      if (step.type === 'foreach' && typeof step.in === 'string')
        step.in = step.in.replace(REFERENCE, (whole, name: string, column) => (column ? whole : name));
      if ('steps' in step) node.body = readSteps(step.steps, [...path, 'steps'], extracted);
      if (step.type !== 'if') return node;
      const inThen = new Set(extracted);
      node.body = readSteps(step.then, [...path, 'then'], inThen);
      if (step.else) node.otherwise = readSteps(step.else, [...path, 'else'], extracted);
      for (const name of inThen) extracted.add(name);
      return node;
    });
  }

  const file = check(PlaybookFile, normalize(isList ? { steps: data } : data, PlaybookFile), []);
  const nodes = readSteps(file.steps, ['steps'], new Set());
  return { playbook: { ...file, steps: nodes.map(({ step }) => step) }, nodes };
}

/** Gives each value the type that its schema asks for, and forgives letter case in names and keywords. */
function normalize(value: unknown, schema: unknown): unknown {
  const element = schema === NestedSteps ? Step : schema instanceof z.ZodArray && schema.element;
  if (Array.isArray(value)) return value.map((item) => normalize(item, element));
  if (isRecord(value)) return normalizeFields(value, schema);
  if (value === null || value === undefined) return value;

  const text = String(value);
  const keyword = toKeyword(text);
  if (schema instanceof z.ZodNumber) return /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/.test(keyword) ? Number(keyword) : text;
  if (schema instanceof z.ZodBoolean) return BOOLEANS.get(keyword) ?? text;
  if (schema instanceof z.ZodArray && schema !== NestedSteps) return [normalize(text, schema.element)];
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
  const object = schema === Step ? STEP_BY_TYPE.get(stepType || '') : schema;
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
  const field = path.join('.');

  if (issue.code === 'unrecognized_keys') {
    const isBare = issue.input?.[issue.keys[0] ?? ''] === null;
    return { path, problem: `${field} is not a known field${isBare ? '. Put text that has a comma in quotes' : ''}` };
  }
  if (field === 'type' || (field === '' && issue.code === 'invalid_type')) {
    const types = [...STEP_BY_TYPE.keys()].join(', ');
    const written = isRecord(issue.input) && issue.input.type;
    const fault = typeof written === 'string' ? `"${clip(toKeyword(written), 40)}" is not a type: a` : 'a';
    return { path, problem: `${fault} step needs a type, one of ${types}` };
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return { path, problem: `${field} is missing` };
  return { path, problem: field ? `${field}: ${issue.message}` : issue.message };
}
