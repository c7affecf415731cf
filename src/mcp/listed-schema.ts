import { z } from 'zod';
import { isRecord, parseJson } from '../base/json.ts';

/**
 * The part of JSON Schema that OpenAI, Gemini and Codex all take. One keyword that a provider refuses fails every
 * request of a chat, so limits and patterns are left to the check of the call.
 */
export interface ListedSchema {
  type: string;
  description?: string;
  enum?: string[];
  properties?: Record<string, ListedSchema>;
  required?: string[];
  items?: ListedSchema;
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

function simplify(schema: JsonSchema): ListedSchema {
  // Of several forms the first is listed. The others are still accepted.
  const { type, items, properties, required, ...rest } = schema.anyOf?.[0] ?? schema.oneOf?.[0] ?? schema;
  const choices = rest.const === undefined ? rest.enum : [rest.const];
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, simplify(field as JsonSchema)]);
  return {
    type: String(type),
    ...(schema.description && { description: schema.description }),
    ...(choices && type === 'string' && { enum: choices.map(String) }),
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(required?.length && { required }),
    ...(items && { items: simplify(items as JsonSchema) }),
  };
}

export const toListedSchema = (schema: z.ZodType): ListedSchema => simplify(z.toJSONSchema(schema, { io: 'input' }));

/** Undoes two habits of hosts: `null` for a field that is left out, and JSON text in place of an object or a list. */
export function normalizeArguments(given: unknown, { type, properties = {}, items }: ListedSchema): unknown {
  const isEncoded = typeof given === 'string' && (type === 'object' || type === 'array');
  const value = isEncoded ? (parseJson(given) ?? given) : given;
  if (Array.isArray(value)) return items ? value.map((item) => normalizeArguments(item, items)) : value;
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const listed = Object.hasOwn(properties, name) ? properties[name] : undefined;
    return field === null ? [] : [[name, listed ? normalizeArguments(field, listed) : field]];
  });
  return Object.fromEntries(fields);
}
