import { z } from 'zod';
import { Amount, Dollars } from './fields.ts';

export const AssetSymbol = z.enum(['USDC', 'THREE']);
export type AssetSymbol = z.infer<typeof AssetSymbol>;

/** One way to pay for a minute. */
export const Offer = z.object({
  network: z.string().describe('A CAIP-2 id'),
  asset: z.string().describe("The token's address"),
  symbol: AssetSymbol,
  decimals: z.int(),
  amount: Amount,
  payTo: z.string(),
});
export type Offer = z.infer<typeof Offer>;

/** An agent's price for a minute of one tier. A `usd` of 0 is free. */
export const Price = z.strictObject({ usd: Dollars, three: Dollars.optional().describe('In whole $THREE') });
export type Price = z.infer<typeof Price>;

/** Where an agent is paid. */
export const PayTo = z.strictObject({ evm: z.string().max(64).optional(), solana: z.string().max(64).optional() });
export type PayTo = z.infer<typeof PayTo>;

export const Payment = z.object({
  state: z.enum(['pending', 'settled']),
  network: z.string(),
  asset: z.string(),
  amount: Amount,
  payer: z.string(),
  payTo: z.string(),
  transaction: z.string().nullable(),
});
export type Payment = z.infer<typeof Payment>;

/** What a session cost. It pays in one asset on one network, so the amounts add up. */
export const Statement = z.object({
  minutesBilled: z.int(),
  testMoney: z.boolean(),
  currency: Offer.pick({ network: true, asset: true, symbol: true, decimals: true }).nullable(),
  charged: Amount.describe('The price of the billed minutes'),
  creditUsed: Amount.describe('The part of that which earlier payments covered'),
  creditLeft: Amount,
  payments: z.array(Payment),
});
export type Statement = z.infer<typeof Statement>;
