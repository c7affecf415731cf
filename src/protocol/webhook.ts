import { z } from 'zod';
import { WebUrl } from './fields.ts';

export const Webhook = z.strictObject({
  url: WebUrl.refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'must hold no user name or password'),
  secret: z
    .string()
    .regex(
      /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
      'must be "whsec_" and then 24 to 64 random bytes in base64',
    ),
});
export type Webhook = z.infer<typeof Webhook>;

export const WebhookType = z.enum([
  'session.ended',
  'session.needs_human',
  'batch.ended',
  'run.ended',
  'run.missed',
  'job.paused',
]);
export type WebhookType = z.infer<typeof WebhookType>;

export const Delivery = z.object({
  id: z.string(),
  type: WebhookType,
  state: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.int(),
  problem: z.string().nullable().describe('Why the last attempt failed'),
});
export type Delivery = z.infer<typeof Delivery>;
