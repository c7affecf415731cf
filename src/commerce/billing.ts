import type { EventBody } from '../protocol/event.ts';
import type { AssetSymbol, Offer, PayTo, Price, ReachedCap, Statement } from '../protocol/money.ts';

/** What is sold: a minute of one agent on one tier. */
export interface Listing {
  agentId: string;
  /** The owner of the managed wallet that is paid. The default is the agent. */
  payeeId?: string;
  price: Price;
  /** On a chain for which this names no address, the managed wallet is paid. */
  payTo: PayTo;
}

export interface Order {
  listing: Listing;
  /** The hirer's account, whose caps apply. */
  accountId: string | null;
  /** A managed wallet (its owner is an account or an agent), or the x402 header that came with the request. */
  source: { kind: 'wallet'; ownerId: string } | { kind: 'x402'; header: string | undefined; resourceUrl: string };
  /** Whether these are the terms under which a facilitator may list the server in its catalogue. */
  isDiscoverable?: boolean;
  asset?: AssetSymbol;
  network?: string;
  prepayMinutes: number;
  maxSpendUsd?: string;
  /** The highest price of a minute that the hirer agrees to, in dollars and in whole $THREE. */
  maxPrice?: { usd?: string | undefined; three?: string | undefined };
  /** How long the session may wait in the queue. An x402 payment is asked to stay valid for that long. */
  queueTimeoutS?: number;
}

/** An order whose payer has been verified. Nothing is in the ledger yet. */
export interface VerifiedOrder {
  /** The paying address; null if the agent is free. */
  payer: string | null;
  /** The order's x402 payment. `used` means that the ledger has it already, so it does not prove who the caller is. */
  payment: { id: string; used: boolean } | null;
  /** Checks the caps and reserves minute 0 in one transaction. Throws `payment_used`, a cap's code, or a 402. */
  reserve(sessionId: string, report: (event: EventBody<'payment'>) => void): Promise<Bill>;
}

/** Why a minute has not begun. Only `unknown` and `delayed` are worth another attempt. */
export type UnpaidMinute =
  /** The payer has no money, or sent none. */
  | { state: 'unpaid'; message: string }
  | { state: 'capped'; cap: ReachedCap; message: string }
  /** A refused payment is watched until it expires, and becomes credit if it settles after all. */
  | { state: 'refused'; message: string; settlement: string }
  /** A payment was sent, and the chain has not confirmed it. */
  | { state: 'unknown' }
  /** The network is in trouble, or a payment is being replaced. */
  | { state: 'delayed'; message: string }
  /** The network's trouble has left no way to pay. */
  | { state: 'unavailable'; message: string };

/** `settlement` is the value of the PAYMENT-RESPONSE header. */
export type MinuteOutcome = { state: 'paid'; settlement?: string } | UnpaidMinute;

export interface Bill {
  /**
   * Pays for a minute from credit, or else by settling its payment. `onMayRunOn` is called as a verified payment is
   * sent, if the computer may run while that confirms.
   */
  beginMinute(index: number, onMayRunOn?: () => void): Promise<MinuteOutcome>;
  /** Reports `near_cap` if a cap will stop one of the few minutes from `index` on. None follows `lastIndex`. */
  warnOfCap(index: number, lastIndex: number): Promise<void>;
  /** Reports `due`, `low_balance` or `near_cap` for a coming minute, where they apply. */
  announce(index: number): Promise<void>;
  /** Makes ready for a minute that is about to begin: a managed wallet signs now. After a failure, `beginMinute` tries again. */
  prepare(index: number): Promise<void>;
  /** Takes an x402 payment for a minute, to be sent at `dueAt`. With no header it throws the challenge. */
  pay(index: number, dueAt: number, header: string | undefined, resourceUrl: string): Promise<'held' | 'settled'>;
  /** Returns the PAYMENT-RESPONSE header of a minute's own transfer, once that has settled. */
  readSettlement(index: number): Promise<string | undefined>;
}

export interface CloseOptions {
  refundLastMinute: boolean;
  /** The newest minutes that were billed and never began. They are credit too, and do not count as the last. */
  unservedMinutes?: number;
  report?: (event: EventBody<'payment'>) => void;
}

export type Totals = Pick<Statement, 'minutesBilled' | 'charged' | 'currency' | 'testMoney'>;

export interface Billing {
  readonly testMoney: boolean;
  /** Lists every way to pay for one minute. A free listing has none. */
  offers(listing: Listing): Promise<Offer[]>;
  /** Throws a 402 whose `detail.challenge` is the x402 challenge, when payment is missing or invalid. */
  verify(order: Order): Promise<VerifiedOrder>;
  /** Changes an open session's `maxSpendUsd`. Null is no cap. */
  setCap(sessionId: string, usd: string | null): Promise<void>;
  /**
   * Releases what was reserved and not spent, and with `refundLastMinute` gives that minute back as credit. Safe to
   * repeat, and works for a session that an earlier process opened.
   */
  closeBill(sessionId: string, options: CloseOptions): Promise<Statement>;
  totals(sessionIds: string[]): Promise<Map<string, Totals>>;
  /** Resolves pending payments by asking the chain. The server calls this at start, and then periodically. */
  recover(): Promise<void>;
}
