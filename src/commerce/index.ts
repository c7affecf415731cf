export type { Bill, Billing, Listing, MinuteOutcome, Order, VerifiedOrder } from './billing.ts';
export type { ChainSettings } from './chain-settings.ts';
export type { Chain } from './chains/chain.ts';
export { type Commerce, type CommerceOptions, openCommerce } from './commerce.ts';
export type { Wallets } from './wallets.ts';
