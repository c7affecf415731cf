import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { Action, Pointer, Target } from '../protocol/action.ts';
import { findFieldSchema, parseInput } from '../protocol/fields.ts';

/** Reads an action from a command line: one word of JSON, or its type and then FIELD=VALUE words. */
export function parseActionWords([type = '', ...words]: string[]): Action {
  if (type.trimStart().startsWith('{')) {
    const json = parseJson(type);
    if (json) return parseInput(Action, json);
    throw new AgentComputerError('invalid_request', 'The action is not valid JSON. Put it in single quotes.');
  }
  const schema = Action.options.find(({ shape }) => shape.type.value === type);
  const fields = new Map<string, unknown>([['type', type]]);
  const target = new Map<string, unknown>();
  for (const word of words) {
    const [, name, text = ''] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    if (!name) {
      throw new AgentComputerError('invalid_request', `"${word}" must be FIELD=VALUE, as in ref=e3 or text=hello.`);
    }
    const ownField = findFieldSchema(schema, name);
    const targetField = findFieldSchema(Target, name);
    if (targetField && !ownField) target.set(name, parseValue(targetField, text));
    else fields.set(name, parseValue(ownField, text, fields.get(name)));
  }
  if (target.size > 0) fields.set('target', Object.fromEntries(target));
  return parseInput(Action, Object.fromEntries(fields));
}

/** Gives text the type that its field has. A list grows by one item each time that its field is named. */
function parseValue(field: unknown, text: string, earlier?: unknown): unknown {
  if (field instanceof z.ZodArray) return [...(Array.isArray(earlier) ? earlier : []), parseValue(field.element, text)];
  if (field === Pointer) return { ref: text };
  if (field instanceof z.ZodBoolean && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return field instanceof z.ZodNumber && text.trim() !== '' ? Number(text) : text;
}
