import { hasCode, invalidField } from '../../base/errors.ts';
import { invalidInput } from '../../protocol/fields.ts';
import type { Params } from '../../protocol/hire.ts';
import { fillStep, listReferences, REFERENCE, type Value } from './filling.ts';
import { listNodes, type ParsedPlaybook, parsePlaybook, type StepNode } from './parse.ts';
import { type Call, nameKeptBy, Step } from './playbook.ts';
import { invalidPlaybook } from './source.ts';

const MAX_FILLED_CHARS = 2_000_000;
const MAX_CALL_DEPTH = 5;
const MAX_STEPS_WITH_CALLS = 10_000;

export type Values = Map<string, Value>;

export interface ReadyStep extends StepNode {
  /** The step with its parameters filled in. Values that are read from pages come only when it runs. */
  step: Step;
  template: Step;
  /** The placeholders that are left, which must be secrets by the time that the step runs. */
  secrets: string[];
  body?: ReadyStep[];
  otherwise?: ReadyStep[];
  /** With a `call`, the defaults of the playbook whose steps are its `body`. */
  defaults?: Record<string, string | null>;
}

/** What a step's placeholders can stand for. */
interface Scope {
  params: Values;
  /** What earlier steps have read, and the items of the loops around it. */
  kept: Map<string, 'text' | 'list' | 'item'>;
  later: Set<string | undefined>;
  callers: string[];
}

/** Throws `invalid_request` for a parameter that is missing or unknown. */
export function chooseValues({ playbook, nodes }: ParsedPlaybook, given: Params = {}, data: Params = {}): Values {
  const texts = new Map(Object.entries(playbook.params ?? {}));
  const known = new Set([...texts.keys(), ...listNames(nodes)]);
  for (const [name, value] of Object.entries({ ...given, ...data })) {
    const choices = known.size > 0 ? `It has: ${[...known].join(', ')}` : 'It has none';
    if (!known.has(name)) throw invalidField(`params.${name}`, `the playbook has no such parameter. ${choices}.`);
    texts.set(name, String(value));
  }
  const values: Values = new Map();
  for (const [name, text] of texts) {
    if (text === null) throw invalidField(`params.${name}`, 'the playbook requires it.');
    values.set(name, { text, isData: Object.hasOwn(data, name) });
  }
  return values;
}

/** Lists the names that the steps use, any of which may be given as a parameter. */
function listNames(nodes: StepNode[]): string[] {
  return listNodes(nodes).flatMap(({ step }) => [
    ...listReferences(step).flatMap(({ name, column }) => (column === undefined ? [name] : [])),
    ...(step.type === 'foreach' && typeof step.in === 'string' ? [step.in] : []),
  ]);
}

/** Checks what each step names, and puts called playbooks in place. Throws `invalid_playbook` or `invalid_request`. */
export function bindSteps(parsed: ParsedPlaybook, params: Values, saved: Record<string, string> = {}): ReadyStep[] {
  const called = new Map<string, ParsedPlaybook>();
  let [filledChars, count] = [0, 0];

  function bindAll({ nodes }: ParsedPlaybook, values: Values, callers: string[], kept: Scope['kept']): ReadyStep[] {
    const later = new Set(listNodes(nodes).map(({ step }) => nameKeptBy(step)));
    return nodes.map((node) => bind(node, { params: values, kept, later, callers }));
  }

  function bind(node: StepNode, scope: Scope): ReadyStep {
    const { step: template, number, line } = node;
    if (++count > MAX_STEPS_WITH_CALLS) throw fault(node, `its calls make more than ${MAX_STEPS_WITH_CALLS} steps`);
    const secrets = findSecrets(node, scope);
    const filled = Step.safeParse(
      fillStep(template, (name, column) => {
        const value = column === undefined ? scope.params.get(name) : undefined;
        filledChars += value?.text.length ?? 0;
        if (filledChars > MAX_FILLED_CHARS) throw invalidField('params', 'they make the playbook too large.');
        return value;
      }),
    );
    if (!filled.success)
      throw invalidField('params', `they make step ${number} invalid (${invalidInput(filled.error).message}).`);
    const ready: ReadyStep = { step: filled.data, template, number, line, secrets };
    if (filled.data.type === 'call') return { ...ready, ...bindCall(node, filled.data, scope) };

    if (template.type === 'foreach') {
      if (scope.params.has(template.as) || scope.kept.has(template.as))
        throw fault(node, `as: the name ${template.as} is taken. Give the item another`);
      scope.kept.set(template.as, 'item');
    }
    if (node.body) ready.body = node.body.map((inner) => bind(inner, scope));
    if (node.otherwise) ready.otherwise = node.otherwise.map((inner) => bind(inner, scope));
    if (template.type === 'foreach') scope.kept.delete(template.as);
    const name = nameKeptBy(template);
    const isList = template.type === 'read_rows' || (template.type === 'extract' && template.all);
    if (name) scope.kept.set(name, isList ? 'list' : 'text');
    return ready;
  }

  function bindCall(node: StepNode, { playbook: name, params = {} }: Call, scope: Scope): Partial<ReadyStep> {
    const callers = [...scope.callers, name];
    if (scope.callers.includes(name)) throw fault(node, `the calls go round in a circle: ${callers.join(' > ')}`);
    if (callers.length > MAX_CALL_DEPTH) throw fault(node, `calls may be at most ${MAX_CALL_DEPTH} deep`);
    const source = Object.hasOwn(saved, name) ? saved[name] : undefined;
    if (source === undefined) throw fault(node, `there is no saved playbook named "${name}"`);
    try {
      const callee = called.get(name) ?? parsePlaybook(source);
      called.set(name, callee);
      const kept: Scope['kept'] = new Map();
      const body = bindAll(callee, chooseValues(callee, params), callers, kept);
      for (const [each, kind] of kept) scope.kept.set(each, kind);
      return { body, defaults: callee.playbook.params ?? {} };
    } catch (error) {
      if (!hasCode(error, 'invalid_playbook', 'invalid_request')) throw error;
      throw fault(node, `in "${name}": ${error.message.replace(/^Playbook:? /, '')}`);
    }
  }

  return bindAll(parsed, params, [], new Map());
}

/** Returns the names that are no parameter and that no step has read. Throws for a name that cannot stand in its place. */
function findSecrets(node: StepNode, { params, kept, later }: Scope): string[] {
  const { step } = node;
  if (step.type === 'foreach' && typeof step.in === 'string' && !params.has(step.in) && !kept.has(step.in))
    throw fault(node, `in: ${step.in} is no parameter, and no earlier step reads it`);
  return listReferences(step).flatMap(({ name, column }) => {
    const kind = kept.get(name);
    if (column !== undefined) {
      if (kind && kind !== 'item') throw fault(node, `{{${name}.${column}}}: only the item of a foreach has columns`);
      return [];
    }
    if (params.has(name)) return [];
    if (kind === 'list') throw fault(node, `{{${name}}} is a list. Go through it with foreach`);
    // A name in capitals is more likely a secret's.
    if (!kind && later.has(name) && name !== name.toUpperCase())
      throw fault(node, `{{${name}}} is used before the step that reads it`);
    return kind ? [] : [name];
  });
}

function fault({ line, number }: StepNode, problem: string): Error {
  return invalidPlaybook(problem, { line, step: number });
}

export function placeholdersIn(value: unknown): string[] {
  return [...JSON.stringify(value).matchAll(REFERENCE)].flatMap(([, name = '', column]) => (column ? [] : [name]));
}
