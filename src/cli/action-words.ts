import { AgentComputerError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { Action } from '../protocol/action.ts';
import { parseInput } from '../protocol/fields.ts';

const NUMBERS = ['x', 'y', 'dx', 'dy', 'count', 'ms', 'timeoutS', 'nth'];
const LISTS = ['values', 'files'];
const TARGET = ['role', 'name', 'nth'];

/** An action from a command line: one word of JSON, or its type and then FIELD=VALUE words. */
export function actionOf([type = '', ...words]: string[]): Action {
  if (type.trimStart().startsWith('{')) {
    const json = parseJson(type);
    if (json) return parseInput(Action, json);
    throw new AgentComputerError('invalid_request', 'The action is not valid JSON. Put it in single quotes.');
  }
  const fields = new Map<string, unknown>([['type', type]]);
  const target = new Map<string, unknown>();
  for (const word of words) {
    const [, name, text = ''] = /^(\w+)=(.*)$/s.exec(word) ?? [];
    if (!name)
      throw new AgentComputerError('invalid_request', `"${word}" must be FIELD=VALUE, as in ref=e3 or text=hello.`);
    (TARGET.includes(name) ? target : fields).set(name, fieldOf(name, text, fields.get(name)));
  }
  if (target.size > 0) fields.set('target', Object.fromEntries(target));
  return parseInput(Action, Object.fromEntries(fields));
}

function fieldOf(name: string, text: string, earlier: unknown): unknown {
  if (LISTS.includes(name)) return [...(Array.isArray(earlier) ? earlier : []), text];
  if (name === 'from' || name === 'to') return { ref: text };
  if (name === 'accept' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return NUMBERS.includes(name) && text.trim() !== '' ? Number(text) : text;
}
