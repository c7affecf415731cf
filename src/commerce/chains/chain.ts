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

/** The facts that a signed payment states. None can be trusted until the payment has been verified. */
export interface SignedTransfer {
  /** Every encoding of one payment has the same id, and no other payment has it. */
  id: string;
  payer: string;
  /** The payment should not be sent after this time. Only `lookUp` can tell that it can no longer settle. */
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
  /** Returns the address in its canonical spelling, or null if it is not an address on this chain. */
  parseAddress(text: string): string | null;
  newKey(): Promise<{ address: string; secret: string }>;
  balanceOf(address: string, asset: string): Promise<bigint>;
  /**
   * Whether the address can receive the asset. For a `payee` the answer is cached, and with `open` the operator pays to
   * open a missing token account.
   */
  canReceive(address: string, asset: string, payee?: { open: boolean }): Promise<boolean>;

  extra(): Promise<Record<string, unknown>>;
  sign(secret: string, requirements: PaymentRequirements): Promise<PaymentPayload>;
  /** Returns null if the payload is not an `exact` payment on this chain. */
  read(payload: PaymentPayload): SignedTransfer | null;
  /** Checks the payload against its `accepted` terms, which the caller must have set. Returns null if it is valid. */
  verify(payload: PaymentPayload): Promise<Refusal | null>;
  /** Returns the current block or slot, from which a later `lookUp` searches. */
  position(): Promise<string>;
  /** Never throws. Sending one payment again cannot move its money again. */
  send(payload: PaymentPayload): Promise<SendOutcome>;
  lookUp(payload: PaymentPayload, searchFrom: string): Promise<PaymentStatus>;

  /** Counts the matching transfers in a transaction. One that failed or is unknown has none. */
  countTransfers(transaction: string, transfer: Transfer): Promise<number>;
  /** Returns the fee that the operator's key paid, in wei or lamports, or 0 if another key sent the transaction. */
  readFee(transaction: string): Promise<bigint>;
  /** Writes text on chain with the operator's key, and returns the transaction. Null where there is no such key. */
  readonly writeMemo: ((text: string) => Promise<string>) | null;
  /** Returns a sentence for each problem with the settings. */
  check(): Promise<string[]>;
}
