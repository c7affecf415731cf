import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { Action, Pointer, Target } from '../protocol/action.ts';
import { Batch } from '../protocol/batch.ts';
import { findFieldSchema, parseInput } from '../protocol/fields.ts';

/** Reads the actions of a command line: a JSON list, or actions with the word "then" between them. */
export function parseActionList(words: string[]): Action[] {
  const [first = ''] = words;
  if (first.trimStart().startsWith('[')) return parseInput(Batch, { actions: parseJsonWord(words) }).actions;
  const groups: string[][] = [[]];
  for (const word of words) {
    if (word === 'then') groups.push([]);
    else groups.at(-1)?.push(word);
  }
  return groups.map(parseActionWords);
}

function parseJsonWord([word = '', extra]: string[]): unknown {
  const json = parseJson(word);
  if (!json) throw new AgentComputerError('invalid_request', 'The action is not valid JSON. Put it in single quotes.');
  if (extra === undefined) return json;
  throw new AgentComputerError('invalid_request', `"${extra}" follows the JSON. Put the word "then" between actions.`);
}

/** Reads an action from a command line: one word of JSON, or its type and then FIELD=VALUE words. */
export function parseActionWords([type = '', ...words]: string[]): Action {
  if (type.trimStart().startsWith('{')) return parseInput(Action, parseJsonWord([type, ...words]));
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
