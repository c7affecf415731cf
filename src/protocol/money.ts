import { z } from 'zod';
import { Amount, Dollars, IsoTime } from './fields.ts';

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
export const Price = z.strictObject({
  usd: Dollars,
  three: Dollars.optional().describe('In whole $THREE'),
  modelUsd: Dollars.optional().describe("In place of `usd`, for a hire that uses the operator's model"),
});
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

const Currency = Offer.pick({ network: true, asset: true, symbol: true, decimals: true });

/** A managed wallet. To deposit, send a balance's token to its `address`. */
export const WalletView = z.object({
  testMoney: z.boolean(),
  balances: z.array(Currency.extend({ address: z.string(), amount: Amount })),
});
export type WalletView = z.infer<typeof WalletView>;

export const OwnWallet = WalletView.extend({
  balances: z.array(WalletView.shape.balances.element.extend({ minWithdrawal: Amount })),
  unavailable: z
    .array(Currency.extend({ address: z.string(), message: z.string() }))
    .describe('The balances that are left out, because their network does not answer'),
  credits: z
    .array(Currency.extend({ payer: z.string(), payTo: z.string(), amount: Amount }))
    .describe('Paid and not used. The next minutes that are paid to `payTo` use it first'),
});
export type OwnWallet = z.infer<typeof OwnWallet>;

/** What an agent earned at one address, in one asset. */
export const Earning = Currency.extend({
  payTo: z.string(),
  walletOf: z.string().nullable().describe('The agent or account whose managed wallet `payTo` is'),
  sessions: z.int(),
  minutes: z.int(),
  earned: Amount.describe('The price of those minutes'),
  received: Amount.describe('Its settled payments. They differ from `earned` by the credit that was left or used'),
});
export type Earning = z.infer<typeof Earning>;

export const Earnings = z.object({ testMoney: z.boolean(), earnings: z.array(Earning) });
export type Earnings = z.infer<typeof Earnings>;

/** Limits on what an account or an agent spends. Null is no limit. */
export const Caps = z.strictObject({
  perPaymentUsd: Dollars.nullable(),
  perDayUsd: Dollars.nullable().describe('Over any 24 hours. Unresolved payments count. Real money starts with 10'),
  perSessionUsd: Dollars.nullable(),
  frozen: z.boolean().describe('Blocks new sessions, and ends running ones when their minute does'),
});
export type Caps = z.infer<typeof Caps>;

/** The cap that stopped a session, by the code with which it refuses a hire. */
export const ReachedCap = z.enum(['session_cap_exceeded', 'daily_exceeded', 'per_tx_exceeded', 'wallet_frozen']);
export type ReachedCap = z.infer<typeof ReachedCap>;

export const CapsView = Caps.extend({ spentTodayUsd: z.string().describe('Over the last 24 hours') });
export type CapsView = z.infer<typeof CapsView>;

export const WithdrawalRequest = z.strictObject({
  to: z.string().trim().max(64).describe('An EVM or Solana address, which also picks the network'),
  asset: z.preprocess((text) => String(text).trim().toUpperCase().replace(/^\$/, ''), AssetSymbol).default('USDC'),
  amount: Amount.max(30).regex(/[1-9]/, 'must be more than 0'),
});
export type WithdrawalRequest = z.infer<typeof WithdrawalRequest>;

export const Withdrawal = Payment.extend({
  state: z.enum(['pending', 'settled', 'failed']).describe('Only `failed` is sure never to arrive'),
  key: z.string().describe('Its Idempotency-Key'),
  createdAt: IsoTime,
  reason: z.string().nullable(),
});
export type Withdrawal = z.infer<typeof Withdrawal>;

export const LedgerQuery = z.object({
  days: z.coerce.number().int().min(1).max(3660).optional().describe('Look back only this far'),
  rate: z.coerce.number().min(0.1).max(1000).default(5).describe('Calls a second to each public node'),
});
export type LedgerQuery = z.infer<typeof LedgerQuery>;

export const LedgerReport = z.object({
  ok: z.boolean(),
  payments: z.int().describe('Settled payments and withdrawals, each looked up on chain'),
  earlierTestPayments: z
    .int()
    .describe('Test payments on chains that this server no longer uses, which are not looked up'),
  minutes: z.int(),
  unresolved: z.array(z.string()).describe('Payments that may still settle'),
  problems: z.array(z.string()),
  searchedDays: z.int().describe('How far back the chains were searched for transfers that the ledger lacks'),
});
export type LedgerReport = z.infer<typeof LedgerReport>;

export const TrialPayment = z.object({
  network: z.string(),
  steps: z.array(z.object({ name: z.string(), state: z.enum(['ok', 'warning', 'failed']), note: z.string() })),
});
export type TrialPayment = z.infer<typeof TrialPayment>;
