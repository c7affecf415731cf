import { z } from 'zod';

export const MAX_PROFILE_BYTES = 10 * 1024 * 1024;

/** A saved login, in the shape of Playwright's storage state. */
export const StorageState = z.object({
  cookies: z
    .array(
      z.looseObject({
        name: z.string(),
        value: z.string(),
        domain: z.string(),
        path: z.string().default('/'),
        expires: z.number().default(-1),
        httpOnly: z.boolean().default(false),
        secure: z.boolean().default(false),
        sameSite: z.enum(['Strict', 'Lax', 'None']).default('Lax'),
      }),
    )
    .max(5000)
    .default([]),
  origins: z
    .array(
      z.looseObject({
        origin: z.url({ protocol: /^https?$/ }),
        localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
      }),
    )
    .max(200)
    .default([]),
});
export type StorageState = z.infer<typeof StorageState>;
