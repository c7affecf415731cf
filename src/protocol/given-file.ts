import { z } from 'zod';
import { FileName } from './fields.ts';

export const MAX_GIVEN_FILES = 100;
/** This is the most that one JSON request can carry. A larger file is sent as the body of a request of its own. */
export const MAX_GIVEN_BYTES = 20 * 1024 * 1024;
export const MAX_GIVEN_BASE64_CHARS = Math.ceil(MAX_GIVEN_BYTES / 3) * 4 + 4 * MAX_GIVEN_FILES;

const Base64 = z
  .string()
  .refine((text) => text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text), 'must be base64, on one line');

export const GivenFileFields = z.strictObject({
  name: FileName,
  text: z.string().optional(),
  base64: Base64.optional(),
});

/** A file that travels inside JSON. */
const GivenFile = GivenFileFields.refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), {
  path: ['text'],
  error: 'give one of text and base64',
});
export type GivenFile = z.infer<typeof GivenFile>;

function sizeOf({ text, base64 = '' }: GivenFile): number {
  if (text !== undefined) return new TextEncoder().encode(text).length;
  return (base64.length / 4) * 3 - (/=*$/.exec(base64.slice(-2))?.[0].length ?? 0);
}

export const GivenFiles = z
  .array(GivenFile)
  .max(MAX_GIVEN_FILES)
  .refine((files) => new Set(files.map(({ name }) => name.normalize())).size === files.length, 'two have the same name')
  .refine(
    (files) => files.reduce((sum, file) => sum + sizeOf(file), 0) <= MAX_GIVEN_BYTES,
    `may be ${MAX_GIVEN_BYTES / 2 ** 20} MB in all. Put larger ones in once the session is live`,
  );
