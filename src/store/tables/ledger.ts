import type { Generated } from 'kysely';
import type { Offer } from '../../protocol/money.ts';
import type { NullableJson } from './columns.ts';

// Amounts are `numeric` in SQL and decimal strings here. Dollar amounts (`usd`, caps) are in millionths.

export interface WalletsTable {
  /** An account or an agent. */
  ownerId: string;
  family: 'evm' | 'solana';
  address: string;
  sealedKey: string;
  /** When it was given its first test tokens. */
  fundedAt: Date | null;
}

export interface CapsTable {
  ownerId: string;
  perPayment: string | null;
  perDay: string | null;
  /** Whether a `perDay` of null was chosen while the money was real. Otherwise real money has the default cap. */
  isDailyCapLifted: Generated<boolean>;
  perSession: string | null;
  frozen: Generated<boolean>;
}

/** One session's terms, fixed by its first minute. */
export interface BillsTable {
  sessionId: string;
  agentId: string;
  accountId: string | null;
  /** Whose caps apply: the paying wallet's owner, or else the hirer's account. */
  spenderId: string | null;
  source: 'free' | 'wallet' | 'x402';
  payer: string | null;
  offer: NullableJson<Offer>;
  minuteUsd: string;
  maxSpendUsd: string | null;
  /** Credit set aside for this session, so that another of the same payer cannot use up its prepaid minutes. */
  balance: Generated<string>;
  nextMinute: Generated<number>;
  /** Set while the computer has run into its next minute, and that minute is not billed. */
  ranOnAt: Date | null;
  testMoney: Generated<boolean>;
  createdAt: Date;
  closedAt: Date | null;
}

/**
 * `held` was never sent. `pending` may have been. `refused` was sent and turned down, but its signature is still good,
 * so it is watched until it expires. `settled` and `released` are final.
 */
export type PaymentState = 'held' | 'pending' | 'refused' | 'settled' | 'released';

/** One x402 transfer: for a session's minutes, or out of a managed wallet. */
export interface PaymentsTable {
  /** Its identity on chain, whatever header or transaction carries it. */
  id: string;
  state: PaymentState;
  sessionId: string | null;
  /** The first minute that it buys. */
  minute: number | null;
  withdrawalKey: string | null;
  spenderId: string | null;
  network: string;
  asset: string;
  payer: string;
  payTo: string;
  amount: string;
  usd: string;
  sealedPayload: string;
  /** A block or slot from before it could have settled. */
  searchFrom: string;
  expiresAt: Date;
  transaction: string | null;
  /** The last transaction that was sent with it and not seen to settle. It only shortens the look-up. */
  sentTransaction: string | null;
  reason: string | null;
  testMoney: Generated<boolean>;
  /** The local chains borrow the ids of the public test networks, so `network` cannot tell them apart. */
  localChain: Generated<boolean>;
  isFeeCounted: Generated<boolean>;
  createdAt: Date;
}

export interface MinutesTable {
  sessionId: string;
  index: number;
  amount: string;
  beganAt: Date;
  refundedAt: Date | null;
}

/** Settled payments less billed minutes, less what open bills have set aside. */
export interface CreditsTable {
  payer: string;
  payTo: string;
  network: string;
  asset: string;
  amount: string;
}

export interface LedgerTables {
  wallets: WalletsTable;
  caps: CapsTable;
  bills: BillsTable;
  payments: PaymentsTable;
  minutes: MinutesTable;
  credits: CreditsTable;
}
