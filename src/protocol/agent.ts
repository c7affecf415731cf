import { z } from 'zod';
import { Tier } from './computer-settings.ts';
import { storableText, WebUrl } from './fields.ts';
import { Offer, PayTo, Price } from './money.ts';

/** An agent as hirers see it. */
export const AgentListing = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().nullable(),
  avatar: z.string().nullable(),
  hasModel: z.boolean().describe("Whether the caller may use the operator's model with it"),
  model: z.string().nullable(),
  tiers: z.array(Tier),
  prices: z.partialRecord(Tier, Price.extend({ offers: z.array(Offer), modelOffers: z.array(Offer).optional() })),
});
export type AgentListing = z.infer<typeof AgentListing>;

export const AgentProfile = AgentListing.extend({
  address: z.string().describe('The key that signs its diary'),
  feedback: z.object({ count: z.int(), average: z.number().nullable() }),
  instructions: z.string().nullable().optional().describe('Shown to its own account alone'),
  payTo: PayTo.optional().describe('Likewise. Where it names no address, its managed wallet is paid'),
});
export type AgentProfile = z.infer<typeof AgentProfile>;

export const AgentSettings = z.strictObject({
  name: storableText(100),
  description: storableText(2000).nullable().optional(),
  instructions: storableText(20_000).nullable().optional().describe('Given to its model with every task'),
  avatar: WebUrl.nullable().optional().describe('The server never fetches it'),
  prices: z
    .partialRecord(Tier, Price)
    .refine((prices) => Object.keys(prices).length > 0, 'must price at least one tier')
    .optional()
    .describe("The default agent's, if left out"),
  payTo: PayTo.optional(),
});
export type AgentSettings = z.infer<typeof AgentSettings>;
