import { z } from 'zod';

// The x402 extensions that a hire's challenge declares. They are written out here because `@x402/extensions` brings a
// sign-in stack with it, and its validator compiles whatever JSON Schema a client sends. Tests hold them to that package.

const JSON_SCHEMA = 'https://json-schema.org/draft/2020-12/schema';
export const MIN_PAYMENT_ID_CHARS = 16;
const MAX_PAYMENT_ID_CHARS = 128;

const PAYMENT_IDENTIFIER = {
  info: { required: false },
  schema: {
    $schema: JSON_SCHEMA,
    type: 'object',
    properties: {
      required: { type: 'boolean' },
      id: { type: 'string', minLength: MIN_PAYMENT_ID_CHARS, maxLength: MAX_PAYMENT_ID_CHARS },
    },
    required: ['required'],
  },
};

/** This is kept short, because it travels in a header and proxies allow a response 4 KB of those. */
const BAZAAR = {
  info: {
    input: { type: 'http', method: 'POST', bodyType: 'json', body: { startUrl: 'https://example.com' } },
    output: { type: 'json', example: { id: 'ses_1', status: 'live', token: 'SECRET' } },
  },
  schema: {
    $schema: JSON_SCHEMA,
    type: 'object',
    properties: {
      input: {
        type: 'object',
        properties: {
          type: { const: 'http' },
          method: { enum: ['POST'] },
          bodyType: { enum: ['json'] },
          body: { type: 'object', description: 'A hire: see /openapi.json' },
        },
        required: ['type', 'method', 'bodyType', 'body'],
      },
    },
    required: ['input'],
  },
};

export const EchoedExtensions = z.object({
  bazaar: z.unknown().optional(),
  'payment-identifier': z.object({ info: z.object({ id: z.unknown().optional() }).optional() }).optional(),
});

export const PaymentId = z
  .string()
  .regex(
    new RegExp(`^[\\w-]{${MIN_PAYMENT_ID_CHARS},${MAX_PAYMENT_ID_CHARS}}$`),
    `must be ${MIN_PAYMENT_ID_CHARS} to ${MAX_PAYMENT_ID_CHARS} letters, digits, hyphens or underscores`,
  );

export function declareHireExtensions(isDiscoverable: boolean): Record<string, unknown> {
  return { 'payment-identifier': PAYMENT_IDENTIFIER, ...(isDiscoverable && { bazaar: BAZAAR }) };
}
