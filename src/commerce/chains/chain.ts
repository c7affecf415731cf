import type { PaymentPayload, PaymentRequirements } from '@x402/core/types';
import type { AssetSymbol } from '../../protocol/money.ts';

export type Family = 'evm' | 'solana';

export interface Token {
  symbol: AssetSymbol;
  asset: string;
  decimals: number;
}

export interface Transfer {
  asset: string;
  payer: string;
  payTo: string;
  amount: string;
}

/** What a signed payment says of itself. Nothing in it is proved until it has been verified. */
export interface SignedTransfer {
  /** The same for every spelling of one payment, and different for any other. */
  id: string;
  payer: string;
  /** After this it should not be sent. Only `lookUp` can say that it can no longer settle. */
  expiresAt: number;
}

export type Refusal = { reason: string; insufficientFunds: boolean };

export type SendOutcome =
  { state: 'settled'; transaction: string } | ({ state: 'refused' } & Refusal) | { state: 'unknown'; reason: string };

/** `open` may still settle; `dead` never will. */
export type PaymentStatus = { state: 'settled'; transaction: string } | { state: 'open' } | { state: 'dead' };

/** One network, and the facilitator that settles on it. A chain that cannot be reached throws `chain_unavailable`. */
export interface Chain {
  readonly family: Family;
  /** A CAIP-2 id. */
  readonly network: string;
  readonly tokens: Token[];
  /** The address in its one canonical spelling, or null if it is not one of this chain. */
  parseAddress(text: string): string | null;
  newKey(): Promise<{ address: string; secret: string }>;
  balanceOf(address: string, asset: string): Promise<bigint>;
  /** Whether it can be paid in the asset. A `payee` is remembered, and with `open` the operator pays its rent. */
  canReceive(address: string, asset: string, payee?: { open: boolean }): Promise<boolean>;

  /** The `extra` field of x402 requirements. */
  extra(): Promise<Record<string, unknown>>;
  sign(secret: string, requirements: PaymentRequirements): Promise<PaymentPayload>;
  /** Null if the payload is not an `exact` payment on this chain. */
  read(payload: PaymentPayload): SignedTransfer | null;
  /** Checks the payload against its `accepted`, which the caller has set. Null if it is good. */
  verify(payload: PaymentPayload): Promise<Refusal | null>;
  /** The present block or slot, which bounds a later `lookUp`. */
  position(): Promise<string>;
  /** Never throws. Sending one payment again cannot move its money again. */
  send(payload: PaymentPayload): Promise<SendOutcome>;
  lookUp(payload: PaymentPayload, searchFrom: string): Promise<PaymentStatus>;

  /** How many such transfers the transaction made; 0 if it failed or is not known. */
  countTransfers(transaction: string, transfer: Transfer): Promise<number>;
  /** What the operator's own key paid for the transaction, in wei or lamports. 0 if another sent it. */
  feeOf(transaction: string): Promise<bigint>;
  /** Writes text on chain with the operator's key, and returns the transaction. Null where there is no such key. */
  readonly writeMemo: ((text: string) => Promise<string>) | null;
  /** What is wrong with the settings, in sentences. */
  check(): Promise<string[]>;
}
