import type { Selectable } from 'kysely';
import type { Hex, RpcLog } from 'viem';
import type { Database } from '../../store/database.ts';
import type { OperatorTransactionsTable } from '../../store/tables/chains.ts';

export interface KeptReceipt {
  hash: Hex;
  logs: RpcLog[];
}

/** One nonce of the operator's EVM key. */
export interface Outgoing {
  nonce: number;
  /** What the transaction is for, such as a payment's id. No two have the same. */
  purpose: string | null;
  /** Every transaction that was signed with this nonce, the newest last. Any one of them may land. */
  versions: Hex[];
  /** The most that it may cost, in wei. */
  maxCost: bigint;
  /** After this time it is cancelled. */
  expiresAt: number;
  /** When the newest version was signed, or when one was seen in a block. */
  changedAt: number;
  isLanded: boolean;
  /** Whether it is kept for good. It then keeps its receipt too, which a node may prune. */
  isKept: boolean;
  receipt: KeptReceipt | null;
  revision: number;
}

/** The operator's recent transactions. Each is written here before it is broadcast. */
export interface Outbox {
  find(purpose: string): Promise<Outgoing | undefined>;
  newest(): Promise<Outgoing | undefined>;
  listFrom(nonce: number, limit: number): Promise<Outgoing[]>;
  /** Returns false if its nonce or its purpose is taken. */
  add(outgoing: Outgoing): Promise<boolean>;
  /** Returns false if someone else has changed it since it was read. */
  change(outgoing: Outgoing, changes: Partial<Outgoing>): Promise<boolean>;
  prune(belowNonce: number, changedBefore: number): Promise<void>;
}

function fromRow(row: Selectable<OperatorTransactionsTable>): Outgoing {
  const { nonce, purpose, isLanded, isKept, revision } = row;
  const parsed = {
    versions: row.versions as Hex[],
    maxCost: BigInt(row.maxCost),
    receipt: row.receipt as KeptReceipt | null,
  };
  const times = { expiresAt: row.expiresAt.getTime(), changedAt: row.changedAt.getTime() };
  return { nonce, purpose, isLanded, isKept, revision, ...parsed, ...times };
}

function toRow({ versions, receipt, maxCost, expiresAt, changedAt, ...rest }: Outgoing) {
  const times = { expiresAt: new Date(expiresAt), changedAt: new Date(changedAt) };
  return {
    ...rest,
    versions: JSON.stringify(versions),
    receipt: receipt && JSON.stringify(receipt),
    maxCost: String(maxCost),
    ...times,
  };
}

/** Nodes that share the key share this, and it outlasts a restart. Its unique keys take the place of a lock. */
export function outboxInDatabase(db: Database, network: string, sender: string): Outbox {
  const table = 'operatorTransactions';
  const select = db.selectFrom(table).selectAll().where('network', '=', network).where('sender', '=', sender);
  const update = db.updateTable(table).where('network', '=', network).where('sender', '=', sender);
  const remove = db.deleteFrom(table).where('network', '=', network).where('sender', '=', sender);
  return {
    find: async (purpose) => (await select.where('purpose', '=', purpose).execute()).map(fromRow)[0],
    newest: async () => (await select.orderBy('nonce', 'desc').limit(1).execute()).map(fromRow)[0],
    listFrom: async (nonce, limit) =>
      (await select.where('nonce', '>=', nonce).orderBy('nonce').limit(limit).execute()).map(fromRow),
    async add(outgoing) {
      const insert = db.insertInto(table).values({ network, sender, ...toRow(outgoing) });
      return (
        (
          await insert
            .onConflict((conflict) => conflict.doNothing())
            .returning('nonce')
            .execute()
        ).length > 0
      );
    },
    async change(outgoing, changes) {
      const { nonce, revision } = outgoing;
      const changing = update
        .set(toRow({ ...outgoing, ...changes, revision: revision + 1 }))
        .where('nonce', '=', nonce);
      return (await changing.where('revision', '=', revision).returning('nonce').execute()).length > 0;
    },
    async prune(belowNonce, changedBefore) {
      const old = remove.where('nonce', '<', belowNonce).where('changedAt', '<', new Date(changedBefore));
      await old.where('isKept', '=', false).execute();
    },
  };
}

/** For a local chain, which lives in one process and mines each transaction at once. */
export function outboxInMemory(): Outbox {
  const all = new Map<number, Outgoing>();
  const sorted = (): Outgoing[] => [...all.values()].sort((one, other) => one.nonce - other.nonce);
  const find = (purpose: string | null) => sorted().find((entry) => purpose !== null && entry.purpose === purpose);
  return {
    find: async (purpose) => find(purpose),
    newest: async () => sorted().at(-1),
    listFrom: async (nonce, limit) =>
      sorted()
        .filter((entry) => entry.nonce >= nonce)
        .slice(0, limit),
    async add(outgoing) {
      if (all.has(outgoing.nonce) || find(outgoing.purpose)) return false;
      all.set(outgoing.nonce, outgoing);
      return true;
    },
    async change(outgoing, changes) {
      if (all.get(outgoing.nonce)?.revision !== outgoing.revision) return false;
      all.set(outgoing.nonce, { ...outgoing, ...changes, revision: outgoing.revision + 1 });
      return true;
    },
    async prune(belowNonce, changedBefore) {
      for (const { nonce, changedAt, isKept } of sorted()) {
        if (!isKept && nonce < belowNonce && changedAt < changedBefore) all.delete(nonce);
      }
    },
  };
}
