import type { Generated } from 'kysely';
import type { Json, NullableJson } from './columns.ts';

/** One nonce of the operator's EVM key, with the transactions that were signed for it. */
export interface OperatorTransactionsTable {
  network: string;
  sender: string;
  nonce: number;
  purpose: string | null;
  versions: Json<string[]>;
  /** In wei. */
  maxCost: string;
  expiresAt: Date;
  changedAt: Date;
  isLanded: boolean;
  isKept: boolean;
  receipt: NullableJson<unknown>;
  revision: number;
}

export interface ChainTables {
  operatorTransactions: OperatorTransactionsTable;
  /** The operator key's transactions that are no payments: anchors, registrations and new token accounts. */
  errands: { network: string; transaction: string; createdAt: Generated<Date>; isFeeCounted: Generated<boolean> };
}
