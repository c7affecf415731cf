import { z } from 'zod';
import { IsoTime } from './fields.ts';
import { Delivery, Webhook, WebhookType } from './webhook.ts';

export const ChannelRequest = z
  .strictObject({
    url: Webhook.shape.url.optional().describe('Of a webhook'),
    secret: Webhook.shape.secret.optional().describe('Signs its requests. One is made if you give none'),
    email: z.string().trim().max(254).pipe(z.email('must be one address, such as ops@example.com')).optional(),
    events: z.array(WebhookType).min(1).max(20).optional().describe('All of them by default, also those added later'),
    failuresOnly: z
      .boolean()
      .optional()
      .describe('Leaves out the sessions and runs whose outcome is not `failed`. On by default for e-mail'),
  })
  .refine(({ url, email }) => !url !== !email, { path: ['url'], error: 'give one of url and email' })
  .refine(({ url, secret }) => url || !secret, { path: ['secret'], error: 'is for a webhook, not for e-mail' });
export type ChannelRequest = z.output<typeof ChannelRequest>;

/** A webhook or an e-mail address that is told of all that happens in an account. */
export const Channel = z.object({
  id: z.string(),
  kind: z.enum(['webhook', 'email']),
  target: z.string().describe("The address, or the URL's origin, since its path may be a secret"),
  events: z.array(WebhookType).nullable().describe('Null is all of them'),
  failuresOnly: z.boolean(),
  confirmed: z.boolean().describe('An address is sent nothing until its code is entered'),
  lastDelivery: Delivery.nullable(),
  createdAt: IsoTime,
});
export type Channel = z.infer<typeof Channel>;
