import { invalidField } from '../../base/errors.ts';
import { mapStrings } from '../../base/json.ts';
import { PLACEHOLDER } from '../../base/text.ts';
import { invalidInput } from '../../protocol/fields.ts';
import type { Params } from '../../protocol/hire.ts';
import { fillText } from './filling.ts';
import type { ParsedPlaybook } from './parse.ts';
import { Step } from './playbook.ts';

const MAX_FILLED_CHARS = 2_000_000;

export interface ReadyStep {
  step: Step;
  /** Steps are numbered from 1. */
  number: number;
  line: number | undefined;
  /** The placeholders that are left, which must be secrets by the time that the step runs. */
  secrets: string[];
}

/** Throws `invalid_request` for a parameter that is missing, unknown, or unfit for its place. */
export function bindParams({ playbook, lines }: ParsedPlaybook, given: Params = {}, data: Params = {}): ReadyStep[] {
  const values = new Map(Object.entries(playbook.params ?? {}));
  const known = new Set([...values.keys(), ...placeholdersIn(playbook.steps)]);
  for (const [name, value] of Object.entries({ ...given, ...data })) {
    const choices = known.size > 0 ? `It has: ${[...known].join(', ')}` : 'It has none';
    if (!known.has(name)) throw invalidField(`params.${name}`, `the playbook has no such parameter. ${choices}.`);
    values.set(name, String(value));
  }
  for (const [name, value] of values) {
    if (value === null) throw invalidField(`params.${name}`, 'the playbook requires it.');
  }

  let filledChars = 0;
  const fill = (text: string, field: string): string => {
    const filled = fillText(text, field, (name) => {
      const value = values.get(name) ?? undefined;
      filledChars += value?.length ?? 0;
      if (filledChars > MAX_FILLED_CHARS) throw invalidField('params', 'they make the playbook too large.');
      return value === undefined ? undefined : { text: value, isData: Object.hasOwn(data, name) };
    });
    return filled;
  };

  return playbook.steps.map((template, index) => {
    const filled = Step.safeParse(mapStrings(template, fill));
    if (!filled.success) {
      throw invalidField('params', `they make step ${index + 1} invalid (${invalidInput(filled.error).message}).`);
    }
    const secrets = placeholdersIn(template).filter((name) => !values.has(name));
    return { step: filled.data, number: index + 1, line: lines[index], secrets };
  });
}

export function placeholdersIn(value: unknown): string[] {
  return [...JSON.stringify(value).matchAll(PLACEHOLDER)].map(([, name = '']) => name);
}
