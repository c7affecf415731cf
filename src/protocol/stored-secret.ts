import { z } from 'zod';
import { Secret } from './computer-settings.ts';
import { IsoTime } from './fields.ts';

export const StoredSecret = Secret.refine(({ domains }) => domains !== undefined, {
  path: ['domains'],
  error: 'must name the sites where it may be typed, or "*" for anywhere',
});
export type StoredSecret = z.infer<typeof StoredSecret>;

/** All that can be read of a stored secret. */
export const SecretListing = z.object({
  name: z.string(),
  kind: z.enum(['value', 'totp']),
  domains: z.array(z.string()),
  updatedAt: IsoTime,
});
export type SecretListing = z.infer<typeof SecretListing>;
