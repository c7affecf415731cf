import { z } from 'zod';
import { ACTIONS, Target } from '../protocol/action.ts';
import { type ListedSchema, toListedSchema } from './listed-schema.ts';

const POINTER_FIELDS = ['ref', 'target', 'x', 'y'];
/** A second copy of every field would be a fifth of the tool list, so a list of actions names only the usual ones. */
const FIELDS_IN_A_LIST = ['ref', 'target', 'url', 'text', 'keys', 'values'];

const ROWS = ACTIONS.map(({ schema }) => {
  const { type: _, ...fields } = toListedSchema(schema).properties ?? {};
  return { name: schema.shape.type.value, fields };
});

/** Gives an action as `click(@,button,count)`, where `@` stands for the ways to point. */
function signatureOf({ name, fields }: (typeof ROWS)[number]): string {
  const names = new Set(Object.keys(fields).map((field) => (POINTER_FIELDS.includes(field) ? '@' : field)));
  return names.size > 0 ? `${name}(${[...names].join(',')})` : name;
}

const POINT = toListedSchema(z.object({ ref: z.string(), x: z.number(), y: z.number() }).partial());
const TARGET = toListedSchema(z.object({ role: z.string().optional(), name: z.string() }));

/** Some providers refuse a union, so the fields of all actions stand side by side. */
const FIELDS: Record<string, ListedSchema> = Object.fromEntries(
  ROWS.flatMap(({ fields }) => Object.entries(fields)).map(([name, { description: _, ...field }]) => [
    name,
    field.properties?.target ? POINT : field,
  ]),
);

export const LISTED_ACTION: ListedSchema = {
  type: 'object',
  properties: {
    type: { type: 'string', description: `${ROWS.map(signatureOf).join(' ')}. @ is ref, or target, or x and y` },
    ...FIELDS,
    target: toListedSchema(Target),
  },
  required: ['type'],
};

export const LISTED_ACTIONS: ListedSchema = {
  type: 'array',
  description: 'In place of action: up to 50, each with any of its fields',
  items: {
    type: 'object',
    properties: {
      type: { type: 'string' },
      ...Object.fromEntries(Object.entries(FIELDS).filter(([name]) => FIELDS_IN_A_LIST.includes(name))),
      target: TARGET,
    },
    required: ['type'],
  },
};
