import { z } from 'zod';

export const MAX_PROFILE_BYTES = 10 * 1024 * 1024;

export const MAX_HTTP_LOGINS = 100;
export const MAX_ORIGINS = 200;

const keyed = { name: z.string(), keyPath: z.string().optional(), keyPathArray: z.array(z.string()).optional() };
const anything = z.unknown().optional();

const StoredDatabase = z.object({
  name: z.string(),
  version: z.int().min(1),
  stores: z.array(
    z.object({
      ...keyed,
      autoIncrement: z.boolean().default(false),
      indexes: z
        .array(z.object({ ...keyed, multiEntry: z.boolean().optional(), unique: z.boolean().optional() }))
        .default([]),
      records: z.array(z.object({ key: anything, keyEncoded: anything, value: anything, valueEncoded: anything })),
    }),
  ),
});
export type StoredDatabase = z.infer<typeof StoredDatabase>;

const HttpLogin = z.object({ origin: z.string(), realm: z.string(), username: z.string(), password: z.string() });
export type HttpLogin = z.infer<typeof HttpLogin>;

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
        sourcePort: z.int().min(-1).max(65_535).optional().describe('The port of the site that set it'),
      }),
    )
    .max(5000)
    .default([]),
  origins: z
    .array(
      z.looseObject({
        origin: z.url({ protocol: /^https?$/ }),
        localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
        indexedDB: z.array(StoredDatabase).max(200).optional(),
      }),
    )
    .max(MAX_ORIGINS)
    .default([]),
  httpLogins: z.array(HttpLogin).max(MAX_HTTP_LOGINS).optional().describe('Answers to HTTP Basic and Digest prompts'),
});
export type StorageState = z.infer<typeof StorageState>;
