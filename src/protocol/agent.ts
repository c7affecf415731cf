import { z } from 'zod';
import { Tier } from './computer-settings.ts';
import { Offer, Price } from './money.ts';

export const DEFAULT_AGENT_ID = 'default';

/** An agent as hirers see it. */
export const AgentListing = z.object({
  id: z.string(),
  name: z.string(),
  hasModel: z.boolean(),
  model: z.string().nullable(),
  tiers: z.array(Tier),
  prices: z.partialRecord(Tier, Price.extend({ offers: z.array(Offer) })),
});
export type AgentListing = z.infer<typeof AgentListing>;
