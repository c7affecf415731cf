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

/** A verdict on the payment itself. Trouble with a node, a facilitator or the operator's gas is never one. */
export type Refusal = { reason: string; insufficientFunds: boolean };

export type SendOutcome =
  | { state: 'settled'; transaction: string }
  | ({ state: 'refused' } & Refusal)
  /** The payment may or may not have been sent. `transaction` is the one that carries it, where that is known. */
  | { state: 'unknown'; reason: string; transaction?: string };

/** `open` may still settle; `dead` never will. */
export type PaymentStatus = { state: 'settled'; transaction: string } | { state: 'open' } | { state: 'dead' };

/** Why a network cannot settle now. The message is a whole sentence, which anyone may be shown. */
export interface Obstacle {
  cause: 'node_down' | 'facilitator_down' | 'out_of_gas' | 'fee_too_high' | 'token_unusable';
  message: string;
}

/** What the operator's key has left for fees. */
export interface Gas {
  address: string;
  symbol: 'ETH' | 'SOL';
  /** In whole coins, as a decimal. */
  balance: string;
  paymentsLeft: number;
  /** Says how much to send where, once the balance is low. */
  warning: string | null;
}

export interface ChainStatus {
  obstacle: Obstacle | null;
  /** What one settlement costs the operator now, in millionths of a dollar. It is 0 where a facilitator pays. */
  feeUsd: bigint;
  /** Null where a facilitator pays the fees, or the balance has not been read yet. */
  gas: Gas | null;
}

export interface SeenTransfer extends Transfer {
  transaction: string;
  /** When its block was made. */
  at: number;
  /** The `id` of the x402 payment that made the transfer, or null for a plain one, such as a deposit. */
  paymentId: string | null;
}

export interface TransferSearch {
  addresses: string[];
  since: number;
  /** Continues a search for the same addresses and time. */
  cursor?: string | undefined;
}

export interface TransferPage {
  /** May be empty although more pages follow. */
  transfers: SeenTransfer[];
  /** Null on the last page. */
  cursor: string | null;
  /** Set on the last page if the node's history does not reach back to `since`. */
  isCutShort: boolean;
}

/** What a check of the settings found, a sentence each. */
export interface Findings {
  /** The settings are wrong. */
  faults: string[];
  /** These may pass without a change of settings: a service that is down, or too little gas. */
  troubles: string[];
}

/**
 * One network, and the facilitator that settles on it. Whenever a node or the facilitator fails, after a few seconds of
 * retries, a method throws `chain_unavailable`.
 */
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
  /** Returns a recent block or slot, from which a later `lookUp` searches. */
  position(): Promise<string>;
  /** Never throws. Sending one payment again cannot move its money again. */
  send(payload: PaymentPayload): Promise<SendOutcome>;
  /** `transaction` is one that `send` named. It shortens the search, and is not trusted. */
  lookUp(payload: PaymentPayload, searchFrom: string, transaction?: string | null): Promise<PaymentStatus>;
  /**
   * Whether the network can settle now, and at what fee. With `worthUsd`, in millionths of a dollar, a fee above it is
   * an obstacle too. The answer is cached, so this is cheap to call, and it never throws.
   */
  status(worthUsd?: bigint): Promise<ChainStatus>;

  /** Counts the matching transfers in a transaction. One that failed or is unknown has none. */
  countTransfers(transaction: string, transfer: Transfer): Promise<number>;
  /** Lists transfers of this chain's tokens from or to the addresses, each once, with few calls for each page. */
  listTransfers(search: TransferSearch): Promise<TransferPage>;
  /** Whether the address signed the text. On EVM it may be a smart wallet, deployed (ERC-1271) or not (ERC-6492). */
  verifyMessage(address: string, message: string, signature: Uint8Array): Promise<boolean>;
  /** Returns the fee that the operator's key paid, in wei or lamports, or 0 if another key sent the transaction. */
  readFee(transaction: string): Promise<bigint>;
  /** Writes text on chain with the operator's key, and returns the transaction. Null where there is no such key. */
  readonly writeMemo: ((text: string) => Promise<string>) | null;
  /** Broadcasts again, raises or cancels the operator's stuck transactions. Call it every few seconds. */
  upkeep?(): Promise<void>;
  check(): Promise<Findings>;
}
