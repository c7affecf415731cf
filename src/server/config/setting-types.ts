import { z } from 'zod';

// Settings arrive as text from flags and the environment, and as plain values from code.

export function integer(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  const digits = z.string().regex(/^\d+$/).transform(Number);
  return z.union([z.number(), digits], { error }).pipe(z.int({ error }).min(min, error).max(max, error));
}

export const Switch = z.union([z.boolean(), z.stringbool()], { error: 'must be on or off' });

export function oneOf<const Values extends readonly [string, ...string[]]>(values: Values) {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(values, { error: `must be one of: ${values.join(', ')}` }));
}

export const Decimal = z
  .union([z.string(), z.number().transform(String)])
  .transform((text) => text.replace(/^\$/, '').replace(/^\./, '0.'))
  .pipe(z.string().regex(/^\d{1,9}(\.\d{1,6})?$/, 'must be a number such as 0.02, with at most six decimals'));
