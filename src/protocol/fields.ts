import { z } from 'zod';
import { AgentComputerError } from '../base/errors.ts';

const NOT_STORABLE = 'must be valid Unicode with no NUL character';
const isStorable = (text: string): boolean => text.isWellFormed() && !text.includes('\0');

/** Text that Postgres can store and RFC 8785 can sign. */
export function storableText(maxLength: number): z.ZodString {
  return z.string().trim().min(1).max(maxLength).refine(isStorable, NOT_STORABLE);
}

export const IsoTime = z.iso.datetime();
export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/);
export const EvmAddress = z.string().regex(/^0x[0-9a-fA-F]{40}$/, 'must be an address: 0x and 40 hex digits');
export const Amount = z.string().regex(/^\d+$/).describe("An integer of the asset's smallest unit");
export const Dollars = z.string().regex(/^\d{1,9}(\.\d{1,6})?$/, 'must be a decimal string of dollars, such as "0.50"');
export const Name = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, 'must be 1 to 64 letters, digits, dots, dashes or underscores');

export const WebUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .max(8192)
  .refine(isStorable, NOT_STORABLE);

/** A host name. It covers its subdomains. */
export const Domain = z
  .string()
  .trim()
  .toLowerCase()
  .max(253)
  // As a `pattern`, this would reach JSON Schemas, where many readers refuse `\p`.
  .refine(
    (name) => /^(\*\.)?[\p{L}\p{N}_.-]+$|^\[[0-9a-f:.]+\]$/u.test(name),
    'must be a host name such as example.com, with no scheme or port',
  );

const MAX_NAME_PART_CHARS = 200;

const isNamePart = (part: string): boolean => part.length <= MAX_NAME_PART_CHARS && !/^\.{0,2}$|[\\\p{Cc}]/u.test(part);

/** A path inside a session's files, which cannot lead out of them. */
export const FileName = storableText(1024).refine(
  (name) => name.split('/').every(isNamePart),
  `must be a name such as notes.txt or reports/may.csv: no part may be empty, "." or "..", or over ${MAX_NAME_PART_CHARS} characters`,
);

/** Returns the schema of an object's field, without its `optional()`, for code that reads values from plain text. */
export function findFieldSchema(object: unknown, name: string): unknown {
  const field = object instanceof z.ZodObject && Object.hasOwn(object.shape, name) ? object.shape[name] : undefined;
  return field instanceof z.ZodOptional ? field.unwrap() : field;
}

/** Turns a schema's complaints into one error that names each field. */
export function invalidInput(error: z.ZodError): AgentComputerError {
  const issues = error.issues.slice(0, 10).map((issue) => {
    const unknownKeys = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
    const field = [...issue.path, ...unknownKeys].map(String).join('.') || 'body';
    const message = issue.message.replace(/^Invalid discriminator value\. Expected/, 'must be one of');
    return { field, message: unknownKeys.length > 0 ? 'is not a known field' : message };
  });
  const message = issues.map((issue) => `${issue.field}: ${issue.message}`).join('; ');
  return new AgentComputerError('invalid_request', message, { detail: { field: issues[0]?.field, issues } });
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw invalidInput(parsed.error);
  return parsed.data;
}
